package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Reader tells which redacted fields a policy may read. It goes by the field names in the policy's text,
// so it errs towards "may".
type Reader struct {
	words      map[string]bool
	everything bool
}

var (
	word = regexp.MustCompile(`\w+`)
	// Rego's own data document, as in data.inventory, is no object's field.
	dataField    = regexp.MustCompile(`[."']\??data\b`)
	wholeObjects = regexp.MustCompile(`\bwalk\s*\(|\.marshal`)
	// In JSON, an escaped line break would run into the word after it.
	escapes = strings.NewReplacer(`\n`, " ", `\t`, " ", `\"`, `"`)
)

// Reads analyses a policy's code and parameters, as plain text or as JSON.
func Reads(texts ...string) Reader {
	text := escapes.Replace(strings.Join(texts, " "))
	reader := Reader{words: map[string]bool{}, everything: wholeObjects.MatchString(text)}
	for _, found := range word.FindAllString(text, -1) {
		reader.words[found] = true
	}
	reader.words["data"] = dataField.MatchString(text)
	return reader
}

// In reports whether anything in a document was redacted.
func In(document []byte) bool {
	return bytes.Contains(document, []byte(Marker)) || bytes.Contains(document, []byte(encodedMarker))
}

// Explain is the reason of a gap for a policy that needs a field.
func Explain(field string) string {
	return "it may read " + field + ", which a snapshot does not keep; run this on the live cluster"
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
	visitStrings(nil, content, func(path []string, value string) string {
		if Is(value) && len(path) > 0 {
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

// reaches returns the path, less any key that a user chose, if the policy may read the value there.
func (r Reader) reaches(path []string) []string {
	last, parent := path[len(path)-1], path[max(len(path)-2, 0)]
	read := r.words[last]
	if slices.Contains(freeFormMaps, parent) || len(path) == 2 && (parent == "data" || parent == "binaryData") {
		path, read = path[:len(path)-1], r.words[parent]
	} else if last == "value" {
		read = read && r.words[parent]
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
