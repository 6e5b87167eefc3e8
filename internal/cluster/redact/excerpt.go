package redact

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/credential"
)

// ExcerptAnnotation, with a key of a ConfigMap after it, names the annotation in which a snapshot keeps
// some fields of a document that it redacts as a whole.
const ExcerptAnnotation = "excerpt.snapshot.willrun/"

// Excerpt returns the fields of a YAML or JSON document at some dotted paths, as JSON.
// It is "" if the text is no such document, or if those fields seem to hold a credential.
func Excerpt(document string, paths []string) string {
	var whole map[string]any
	if yaml.Unmarshal([]byte(document), &whole) != nil {
		return ""
	}
	kept := map[string]any{}
	for _, path := range paths {
		fields := strings.Split(path, ".")
		value, found, _ := unstructured.NestedFieldNoCopy(whole, fields...)
		if found && unstructured.SetNestedField(kept, value, fields...) != nil {
			return ""
		}
	}
	text, err := json.Marshal(kept)
	if err != nil || credential.Hide(string(text)) != string(text) {
		return ""
	}
	return string(text)
}
