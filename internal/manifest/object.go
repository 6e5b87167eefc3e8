// Package manifest reads Kubernetes objects from YAML and JSON, and remembers where each was written.
package manifest

import (
	"encoding/json"
	"fmt"
	"unsafe"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Source is a place in a user's file or in a chart's template. Line is 0 where no line is known.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Document is one YAML or JSON value, which may or may not be a Kubernetes object.
type Document struct {
	// JSON is the value as kubectl would send it. It is valid, and is never changed.
	JSON   []byte
	Source Source

	written *writtenText
	patches []Document
}

// Object is a Kubernetes object, decoded no further than its identity.
type Object struct {
	Document
	GVK       schema.GroupVersionKind
	Namespace string
	Name      string
}

// FromContent makes an object of generated content, attributed to source.
func FromContent(content map[string]any, source Source) (*Object, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return Document{JSON: data, Source: source}.Object()
}

// Object identifies the document as a Kubernetes object, or says why it is none.
func (d Document) Object() (*Object, error) {
	var apiVersion, kind, metadata gjson.Result
	// The document never changes, so it need not be copied, as gjson.ParseBytes would.
	root := gjson.Parse(unsafe.String(unsafe.SliceData(d.JSON), len(d.JSON)))
	if !root.IsObject() {
		return nil, &ForeignError{Source: d.Source, Why: "it is not a mapping with apiVersion and kind"}
	}
	root.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "apiVersion":
			apiVersion = value
		case "kind":
			kind = value
		case "metadata":
			metadata = value
		}
		return !apiVersion.Exists() || !kind.Exists() || !metadata.Exists()
	})
	return d.identify(apiVersion, kind, metadata)
}

// Unstructured decodes the object into a map that the caller owns. Whole numbers are int64.
func (o *Object) Unstructured() (*unstructured.Unstructured, error) {
	var content map[string]any
	if err := utiljson.Unmarshal(o.JSON, &content); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Source, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

// WithContent returns the object with other content, still attributed to the same text.
func (o *Object) WithContent(content map[string]any) (*Object, error) {
	changed, err := FromContent(content, o.Source)
	if err != nil {
		return nil, err
	}
	changed.written, changed.patches = o.written, o.patches
	return changed, nil
}

// Annotation returns the value of one annotation, or "".
func (o *Object) Annotation(key string) string {
	return gjson.GetBytes(o.JSON, "metadata.annotations."+gjson.Escape(key)).String()
}

func (o *Object) String() string {
	if o.Namespace == "" {
		return o.GVK.Kind + " " + o.Name
	}
	return o.GVK.Kind + " " + o.Namespace + "/" + o.Name
}

// ForeignError is a well-formed document that is no Kubernetes object.
type ForeignError struct {
	Source Source
	Why    string
}

func (e *ForeignError) Error() string {
	return fmt.Sprintf("%s: not a Kubernetes object: %s", e.Source, e.Why)
}

// Note tells a user that the document was left out.
func (e *ForeignError) Note() string { return fmt.Sprintf("Skipped %s: %s.", e.Source, e.Why) }
