package profile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// subject is something that a plain rule reads, such as `flag port` or `spec.replicas`.
type subject struct {
	text string
	// word is the first, or one of field, file, objects and related where that is a path or a name of the profile's.
	word string
	// name is that of a flag, a variable, a file, a fact or an add-on.
	name string
	keys []string
	// inner is what count, installed and the like are of, and the list of an item.
	inner *subject

	// The rest is for objects. Without an objectName, those of every namespace are meant.
	kind                  schema.GroupKind
	namespace, objectName phrase
	related               *Related
	image                 *regexp.Regexp
}

var (
	bareSubjects = []string{"args", "version", "chart", "kubernetes", "minors", "nodes", "zones", "platform", "home", "setting"}
	pathSubjects = []string{"field", "helm", "pod", "container", "containers", "item", "node", "namespace", "account"}
	nameSubjects = []string{"flag", "env", "path", "api", "addon", "image"}
	wrappers     = []string{"installed", "count", "length", "sum", "keys"}

	nodeFacts = map[string]Path{
		"kernel": "status.nodeInfo.kernelVersion", "kubelet": "status.nodeInfo.kubeletVersion", "os": "status.nodeInfo.osImage",
		"runtime": "status.nodeInfo.containerRuntimeVersion", "arch": "status.nodeInfo.architecture",
	}

	plainPath = regexp.MustCompile(`^([\w*$@/:-]+|\[[^\[\]]+\])(\.[\w*$@/:-]+|\.?\[[^\[\]]+\])*$`)
	fieldPath = regexp.MustCompile(`^(spec|metadata|status)($|[.\[])`)
	// objectsWord leaves a word in capitals, as in <NAME>, to the text. A kind in lower case needs its group and a slash.
	objectsWord = regexp.MustCompile(`^([A-Z]\w*[a-z]\w*(\.[a-z0-9.-]+)?(/.+)?|\w+\.[a-z0-9.-]+/.+)$`)
)

func isSubjectWord(word string) bool {
	return slices.Contains(slices.Concat(bareSubjects, pathSubjects, nameSubjects, wrappers), word) || fieldPath.MatchString(word)
}

// use is a subject where it stands, for what a snapshot must keep.
type use struct {
	*subject
	about *Circumstances
	need  need
	// words are all that it is compared with, if they are known.
	words []string
}

// need is how much of a subject is looked at.
type need int

const (
	itsPresence need = iota
	itsKeys
	itsValue
	// asPartOfPod is a value that is copied into a pod.
	asPartOfPod
)

// parser reads the subjects of one item of a profile.
type parser struct {
	operator *Operator
	about    *Circumstances
}

var errNoSubject = errors.New("it is no subject")

// subject parses one, and records its use.
func (p parser) subject(text string, need need, words ...string) (*subject, error) {
	s, err := p.parse(strings.TrimSpace(text))
	if errors.Is(err, errNoSubject) {
		return nil, fmt.Errorf("%q: %w, such as flag NAME, env NAME, spec.a.b, or a name from files with a path", text, err)
	} else if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	p.operator.uses = append(p.operator.uses, use{s, p.about, need, words})
	return s, nil
}

func (p parser) parse(text string) (s *subject, err error) {
	word, rest := cutOutside(text, ' ')
	s, rest = &subject{text: text, word: word}, strings.TrimSpace(rest)
	switch {
	case slices.Contains(bareSubjects, word) && rest == "":
		return s, nil
	case slices.Contains(wrappers, word) && rest != "":
		s.inner, err = p.parse(rest)
		return s, err
	case slices.Contains(nameSubjects, word) && rest != "" && !strings.Contains(rest, " "):
		return s, s.setName(rest)
	case word == "item":
		if s.inner = p.about.each; s.inner == nil {
			return nil, errors.New("item needs each")
		}
	case word == "containers":
	case word == "node" && nodeFacts[rest] != "":
		s.name, rest = rest, string(nodeFacts[rest])
	case word == "namespace" && rest == "":
		s.word, rest = "field", "metadata.namespace"
	case slices.Contains(pathSubjects, word) && rest != "":
	case fieldPath.MatchString(word) && rest == "":
		s.word, rest = "field", word
	case p.about.With[word] != nil:
		s.word, s.name, s.related = "related", word, p.about.With[word]
	case p.operator.Files[word] != nil:
		s.word, s.name = "file", word
	case objectsWord.MatchString(word) || slices.Contains(p.about.For, word):
		if err := p.parseObjects(s); err != nil {
			return nil, err
		} else if holdsData(s.kind) && rest != "" && !fieldPath.MatchString(rest) {
			s.keys = []string{"data", rest}
			return s, nil
		}
	default:
		return nil, errNoSubject
	}
	s.keys, err = keysOf(rest)
	return s, err
}

func keysOf(path string) ([]string, error) {
	if path != "" && !plainPath.MatchString(path) {
		return nil, fmt.Errorf("%s is no path; write it as in spec.a.b or metadata.labels[example.com/key]", path)
	}
	return Path(path).Keys(), nil
}

func holdsData(kind schema.GroupKind) bool { return kind == configMapKind || kind == secretKind }

func (s *subject) setName(name string) (err error) {
	switch s.name = name; s.word {
	case "flag":
		s.name = strings.TrimLeft(name, "-")
	case "image":
		s.image, err = regexp.Compile("^(" + name + ")$")
	case "path":
		if usualPaths[name] == "" {
			err = errors.New("the paths are kubelet, containerd, cniBin and cniConf")
		}
	}
	return err
}

func (p parser) parseObjects(s *subject) error {
	kind, name := cutOutside(s.word, '/')
	kinds, err := p.operator.kindsNamed("objects", kind)
	if err != nil {
		return err
	}
	s.word, s.kind = "objects", kinds[0]
	if namespace, rest := cutOutside(name, '/'); rest != "" {
		if s.namespace, err = p.phrase(namespace, itsValue); err != nil {
			return err
		}
		name = rest
	}
	if name != "" {
		s.objectName, err = p.phrase(name, itsValue)
	}
	return err
}

// cutOutside cuts at the first separator that stands in no brackets.
func cutOutside(text string, separator byte) (before, after string) {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == separator && depth == 0:
			return text[:i], text[i+1:]
		case c == '<' || c == '[':
			depth++
		case c == '>' || c == ']':
			depth--
		}
	}
	return text, ""
}

// core returns the subject without count, installed and the like.
func (s *subject) core() *subject {
	if slices.Contains(wrappers, s.word) {
		return s.inner.core()
	}
	return s
}

// isVersion reports whether the words of its test are ranges.
func (s *subject) isVersion() bool {
	if s.word == "installed" {
		return s.inner.isVersion()
	}
	return slices.Contains([]string{"version", "chart", "kubernetes", "addon"}, s.word) ||
		s.word == "node" && (s.name == "kernel" || s.name == "kubelet")
}

// phrase is text with <subjects> in it.
type phrase []piece

// piece is text, or else a choice.
type piece struct {
	text   string
	choice choice
}

// choice is <a|b|text>: the first subject that is set, or else the text.
type choice struct {
	subjects  []*subject
	otherwise *string
}

// phrase leaves brackets that hold no subject as they are.
func (p parser) phrase(text string, need need) (parsed phrase, err error) {
	literal := ""
	for {
		before, rest, opens := strings.Cut(text, "<")
		if literal += before; !opens {
			break
		}
		inside, after := cutOutside(rest, '>')
		c, err := choice{}, errNoSubject
		if len(inside) < len(rest) {
			c, err = p.choice(inside, need)
		}
		switch {
		case errors.Is(err, errNoSubject):
			literal, text = literal+"<", rest
			continue
		case err != nil:
			return nil, err
		case literal != "":
			parsed = append(parsed, piece{text: literal})
		}
		parsed, literal, text = append(parsed, piece{choice: c}), "", after
	}
	if literal != "" || parsed == nil {
		parsed = append(parsed, piece{text: literal})
	}
	return parsed, nil
}

func (p parser) choice(text string, need need) (c choice, err error) {
	for {
		first, rest := cutOutside(text, '|')
		isLast := len(first) == len(text)
		// What follows a subject is often a word that could be a kind or a fact, as in <spec.policy|Always>.
		isText := isLast && c.subjects != nil && !strings.Contains(first, " ") && !fieldPath.MatchString(first) &&
			!slices.Contains([]string{"version", "home", "item", "nodes"}, first)
		if !isText {
			s, err := p.subject(first, need)
			if isText = errors.Is(err, errNoSubject) && isLast && c.subjects != nil; err != nil && !isText {
				return c, err
			} else if err == nil {
				c.subjects = append(c.subjects, s)
			}
		}
		if isText {
			c.otherwise = &first
		}
		if text = rest; isLast {
			return c, nil
		}
	}
}

// only returns the choice of a phrase that is nothing else.
func (p phrase) only() (choice, bool) {
	if len(p) != 1 {
		return choice{}, false
	}
	return p[0].choice, p[0].choice.subjects != nil
}

// pattern gives the text with a * for each subject.
func (p phrase) pattern() (text string) {
	for _, piece := range p {
		if text += piece.text; piece.choice.subjects != nil {
			text += "*"
		}
	}
	return text
}

// fits matches a whole text against a pattern in which * is any text.
func fits(pattern, text string) bool {
	head, rest, isWild := strings.Cut(pattern, "*")
	if !isWild || !strings.HasPrefix(text, head) {
		return !isWild && pattern == text
	}
	text, parts := text[len(head):], strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
