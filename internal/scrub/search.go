package scrub

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// search finds the secrets of a document.
type search struct {
	*recognizer
	// found is given each secret, with the key that it is written under.
	found func(key, secret string)
	// nesting counts the strings that the present document lies in.
	nesting int
}

const deepestNesting = 4

// field is where a value is.
type field struct {
	key string
	role
}

func (s *search) value(at field, value gjson.Result) {
	switch {
	case unread[at.key]:
	case value.IsObject():
		s.mapping(at, value)
	case value.IsArray():
		s.list(at, value)
	case at.name && !at.credential && plainName.MatchString(value.Str):
	case isScalar(value):
		text := value.String()
		if at.credential && !isReference(text) {
			s.credential(at.key, text)
		}
		s.text(at.key, text)
	}
}

func (s *search) mapping(at field, mapping gjson.Result) {
	var name, kind string
	var assigned gjson.Result
	var command, args []gjson.Result
	mapping.ForEach(func(key, child gjson.Result) bool {
		below := field{key.Str, s.roles.of(key.Str)}
		switch key.Str {
		case "name":
			name = child.Str
		case "path":
			// An operation of a JSON patch.
			name = cmp.Or(name, path.Base(child.Str))
		case "kind":
			kind = child.Str
		case "value":
			assigned = child
		case "command":
			command = child.Array()
		case "args":
			args = child.Array()
		case "data", "stringData":
			below.container = at.container
		}
		below.credential = below.credential || at.container && !below.setting
		s.value(below, child)
		return true
	})
	// An environment variable, a header, or a parameter of an Application.
	if name != "" && isScalar(assigned) && s.roles.of(name).credential && !isReference(assigned.String()) {
		s.credential("value", assigned.String())
	}
	if len(command) > 0 && len(args) > 0 {
		s.command(append(command, args...))
	}
	if kind == "Secret" {
		s.secret(mapping)
	}
}

func (s *search) list(at field, list gjson.Result) {
	items := list.Array()
	if at.arguments {
		s.command(items)
	}
	at.credential = at.container
	for _, item := range items {
		s.value(at, item)
	}
}

func (s *search) command(items []gjson.Result) {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = item.String()
	}
	for i, found := range s.arguments.of(strings.Join(words, wordEnd)) {
		if found == "" || i >= len(words) || s.refersTo(words[max(i-1, 0)]+" "+words[i], found) {
			continue
		}
		// A script is given whole, and is searched as a text.
		if len(s.values.of(found)) == 0 {
			s.credential("", found)
		}
	}
}

// secret takes all values of a Secret, but for a port. Argo CD keeps its clusters and repositories in Secrets, by public names.
func (s *search) secret(secret gjson.Result) {
	ofArgoCD := secret.Get(`metadata.labels.argocd\.argoproj\.io/secret-type`).Exists()
	for _, section := range []string{"data", "stringData"} {
		secret.Get(section).ForEach(func(key, value gjson.Result) bool {
			written := value.String()
			text := written
			if decoded, err := base64.StdEncoding.DecodeString(written); err == nil && section == "data" && value.Type == gjson.String {
				text = string(decoded)
			}
			role := s.roles.of(key.Str)
			isPort := strings.HasSuffix(strings.ToLower(key.Str), "port") && len(text) <= len("65535")
			if isPlaceholder(text) || isPort {
				return true
			}
			if !ofArgoCD || role.credential || !role.setting && !argoCDFields[key.Str] {
				s.found(key.Str, text)
				// It may be a password that was pasted without its encoding.
				if !isPrintable(text) && len(written) <= longestSpelledOut {
					s.found(key.Str, written)
				}
			}
			if len(text) <= longestSpelledOut {
				s.text(key.Str, text)
			}
			if !ofArgoCD && len(text) <= longestSpelledOut {
				s.settings(key.Str, text)
			}
			return true
		})
	}
}

var setting = regexp.MustCompile(`\w["']?(?::[ \t]+["']?|:["']|[ \t]*=[ \t]*["']?)([^\s"',;{}\[\]]{8,})`)

// settings takes the values in a Secret's file of JSON, YAML, INI or variables, whatever their keys, but for those of plain words.
func (s *search) settings(key, file string) {
	for _, match := range setting.FindAllStringSubmatch(file, -1) {
		if value := match[1]; strings.ContainsAny(value, "0123456789") && !isReference(value) {
			s.found(key, value)
		}
	}
}

var argoCDFields = map[string]bool{"server": true, "project": true, "config": true, "shard": true}

// credential also takes what the value encodes, as does the auth of a registry's login.
func (s *search) credential(key, text string) {
	s.found(key, text)
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err == nil && len(decoded) >= shortestWithinWords && isPrintable(string(decoded)) {
		s.found(key, string(decoded))
		if _, password, isLogin := strings.Cut(string(decoded), ":"); isLogin {
			s.found(key, password)
		}
	}
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// text searches a string, which may be a URL, a script, a file or another document.
func (s *search) text(key, text string) {
	const shortestToken = 16
	if len(text) < shortestToken && !strings.ContainsAny(text, "=: ") {
		return
	}
	trimmed := strings.TrimSpace(text)
	if (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) && gjson.Valid(trimmed) {
		s.nested(trimmed)
		return
	}
	for _, found := range s.values.of(text) {
		if !s.refersTo(text, found) {
			s.found(key, found)
			s.unescaped(key, found)
		}
	}
	// A pattern does not join a name to the value on the next line.
	if strings.Contains(text, "value:") || strings.Contains(text, "kind: Secret") || strings.Contains(text, ": |") {
		s.documents(text)
	}
}

// refersTo reports whether what a pattern has found in a text is only a name, as in --tls-secret=web and the image auth:1.2.
func (s *search) refersTo(text, found string) bool {
	const longestSearched = 1 << 10
	at := strings.LastIndex(text[:min(len(text), longestSearched)], found)
	if isReference(found) || at < 0 {
		return isReference(found)
	}
	before := strings.TrimRight(text[:at], `=: "'`)
	role := s.roles.of(before[strings.LastIndexAny(before, " \n")+1:])
	isQualifiedName := text[len(before):at] == ":" && plainName.MatchString(text)
	return role.refers || isQualifiedName && (role.mayRefer || strings.Contains(before, "/"))
}

// unescaped takes a URL's password as the server gets it.
func (s *search) unescaped(key, found string) {
	if plain, err := url.PathUnescape(found); err == nil && plain != found {
		s.found(key, plain)
	}
}

// documents searches a text of YAML, and reports whether all of it was that.
func (s *search) documents(text string) (parsed bool) {
	parsed = true
	for document := range strings.SplitSeq(text, "\n---") {
		converted, err := yaml.YAMLToJSON([]byte(document))
		if parsed = parsed && err == nil; gjson.ParseBytes(converted).Type == gjson.JSON {
			s.nested(string(converted))
		}
	}
	return parsed
}

func (s *search) nested(document string) {
	if s.nesting < deepestNesting {
		s.nesting++
		s.value(field{}, gjson.Parse(document))
		s.nesting--
	}
}
