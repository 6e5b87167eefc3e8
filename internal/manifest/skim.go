package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Skimmer is offered a YAML document whose kind can be seen without parsing it, which takes most of the time of
// reading. If it takes the document, the reader moves on. It may call parse later, on any goroutine, or never.
type Skimmer func(kind schema.GroupKind, parse func() ([]*Object, error)) (taken bool, err error)

func (s *stream) skim(text []byte, line int) (taken bool, err error) {
	apiVersion, kind := topLevelWord(text, "apiVersion"), topLevelWord(text, "kind")
	if apiVersion == "" || kind == "" || strings.HasSuffix(kind, "List") || strings.Count(apiVersion, "/") > 1 {
		return false, nil
	}
	return s.Skim(schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), func() (objects []*Object, err error) {
		later := &stream{Reader: Reader{Generated: s.Generated}, name: s.name, yield: func(object *Object) error {
			objects = append(objects, object)
			return nil
		}}
		err = later.whole(text, line)
		return objects, err
	})
}

var plainWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9./-]+$`)

// topLevelWord returns the value of a key of a block mapping, if it is a plain word and the key is written once.
func topLevelWord(text []byte, key string) string {
	indent := text[:len(text)-len(bytes.TrimLeft(text, " "))]
	marker := []byte("\n" + string(indent) + key + ":")
	rest, found := bytes.CutPrefix(text, marker[1:])
	if !found {
		_, rest, _ = bytes.Cut(text, marker)
	}
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	if value = bytes.TrimSpace(value); !plainWord.Match(value) || bytes.Contains(rest, marker) {
		return ""
	}
	return string(value)
}
