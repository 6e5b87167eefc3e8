package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Reader tells which fields a policy reads. It goes by the policy's text: what a snapshot keeps errs towards
// "does not", and what gives a gap errs towards "may".
type Reader struct {
	text string
	// words are all of the text, accessed those that are written as fields, and iterated the fields whose keys it ranges over.
	words, accessed, iterated map[string]bool
	// anyAnnotation means that it takes an annotation's key from a variable.
	anyAnnotation, everything bool
}

var (
	word      = regexp.MustCompile(`(\w+)`)
	access    = regexp.MustCompile(`\.\??(\w+)|["'(](\w+)\)?["']`)
	iteration = regexp.MustCompile(`(\w+)(?:\[[^"'?]|\.(?:all|exists|exists_one|map|filter)\()|\bin \S*\.(\w+)`)
	// Rego's own data document, as in data.inventory, is no object's field.
	dataField    = regexp.MustCompile(`[."']\??data\b`)
	wholeObjects = regexp.MustCompile(`\bwalk\s*\(|\.marshal`)
	// In JSON, an escaped line break would run into the word after it.
	escapes = strings.NewReplacer(`\n`, " ", `\t`, " ", `\"`, `"`)

	// oneAnnotation matches the uses of annotations that spell out the key, or read no value.
	oneAnnotation = regexp.MustCompile(`annotations(?:\[\??["'][^"']*["']\]|\.\??"[^"]*"|\.\??\w+(?:$|[^\w(])|` +
		`":\{(?:"[^"*]*":"[^"]*",?)*\})|` +
		`has\(\S*annotations\)|["'] in \S*annotations`)
	annotationKey = regexp.MustCompile(`annotations(?:\.\??([\w./-]*\w)|(?:\[\??|\.\??|"? |":\{)["'](?:=\()?([\w./-]+))|` +
		`"key":"([\w./-]+)"|["'(]([a-z0-9.-]+\.[a-z]+/[\w.-]*)`)
)

// Reads analyses a policy's code and parameters, as plain text or as JSON.
func Reads(texts ...string) Reader {
	text := escapes.Replace(strings.Join(texts, " "))
	reader := Reader{
		text: text, words: groups(word, text), accessed: groups(access, text), iterated: groups(iteration, text),
		anyAnnotation: strings.Contains(oneAnnotation.ReplaceAllString(text, ""), "annotations"),
		everything:    wholeObjects.MatchString(text),
	}
	reader.words["data"] = dataField.MatchString(text)
	return reader
}

// groups returns what the groups of a pattern match in a text.
func groups(pattern *regexp.Regexp, text string) map[string]bool {
	found := map[string]bool{}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found[strings.Join(match[1:], "")] = true
	}
	return found
}

// AnnotationsNamed returns patterns of the keys of the annotations that a policy names.
func AnnotationsNamed(text string) (keys []string) {
	if !strings.Contains(text, "annotations") {
		return nil
	}
	for key := range groups(annotationKey, escapes.Replace(text)) {
		if strings.HasSuffix(key, "/") {
			key += "*"
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// In reports whether anything in a document was redacted.
func In(document []byte) bool {
	return bytes.Contains(document, []byte(Marker)) || bytes.Contains(document, []byte(encodedMarker))
}

// Explain is the reason of a gap for a policy that needs a field.
func Explain(field string) string {
	return "it may read " + field + ", which a snapshot does not keep; run this on the live cluster"
}

// InPolicy is the reason of a gap for a policy that is itself redacted.
const InPolicy = "a part of it looks like a credential, which a snapshot does not keep; run this on the live cluster"

// Redacted reports whether a part of the policy's own text was redacted.
func (r Reader) Redacted() bool { return Is(r.text) }

// names reports whether the policy spells out a field and its parent. Variables and a ConfigMap's data are kept for no such reason.
func (r Reader) names(path []string) bool {
	last, parent := path[len(path)-1], path[max(len(path)-2, 0)]
	return r.accessed[last] && r.accessed[parent] && parent != "env" && parent != "annotations" && path[0] != "data"
}

// Needs returns the path of a redacted field of the object that the policy may read, or "".
func (r Reader) Needs(object []byte) string {
	if !In(object) {
		return ""
	}
	var content any
	if json.Unmarshal(object, &content) != nil {
		return ""
	}
	var needed []string
	visit(nil, content, func(path []string, value any) any {
		if text, _ := value.(string); Is(text) && len(path) > 0 {
			if field := r.reaches(path); field != nil {
				needed = append(needed, strings.Join(field, "."))
			}
		}
		return value
	})
	if len(needed) == 0 {
		return ""
	}
	return slices.Min(needed)
}

var (
	// freeFormMaps are the fields of built-in kinds whose keys a user or a driver chooses.
	freeFormMaps = []string{"parameters", "options", "volumeAttributes"}
	// commonFields are in so many places that only their parent tells which is meant.
	commonFields = []string{"value", "name", "path", "host", "command", "kind", "type"}
	// podLists are ranged over for their items, and not for those items' keys.
	podLists = []string{"spec", "containers", "initContainers", "ephemeralContainers", "env", "volumes", "webhooks"}
)

// reaches returns the path, less any key that a user chose, if the policy may read the value there.
func (r Reader) reaches(path []string) []string {
	last, parent, above := path[len(path)-1], path[max(len(path)-2, 0)], path[max(len(path)-3, 0)]
	rangesOver := func(field string) bool { return r.iterated[field] && !slices.Contains(podLists, field) }
	read := r.words[last] || rangesOver(parent)
	switch {
	case parent == "annotations":
		path, read = path[:len(path)-1], r.anyAnnotation || r.words[parent] && strings.Contains(r.text, last)
	case slices.Contains(freeFormMaps, parent) || len(path) == 2 && (parent == "data" || parent == "binaryData"):
		path, read = path[:len(path)-1], r.words[parent]
	case slices.Contains(commonFields, last):
		read = read && (r.words[parent] || rangesOver(above))
	}
	if read || r.everything {
		return path
	}
	return nil
}

// ReadsOld reports whether the policy may look at the object that an update replaces.
func (r Reader) ReadsOld() bool { return r.words["oldObject"] || r.everything }

// Dropped returns the field that redaction removes without a trace and the policy may read, or "".
func (r Reader) Dropped() string {
	switch {
	case r.words["managedFields"]:
		return "metadata.managedFields"
	case r.words["last"] && r.words["applied"] && r.words["configuration"]:
		return "the last-applied annotation"
	}
	return ""
}
