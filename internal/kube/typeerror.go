package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// TypeError is a value that does not fit its field's type. It never holds the value, which may be secret.
type TypeError struct {
	Field string
	Got   string
	Want  string
}

func (e *TypeError) Error() string {
	return fmt.Sprintf("%s is %s, but must be %s", e.Field, e.Got, e.Want)
}

// TypeErrors lists each TypeError in an error of Decode.
func TypeErrors(err error) []*TypeError {
	var found []*TypeError
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			if typeError := (*TypeError)(nil); errors.As(one, &typeError) {
				found = append(found, typeError)
			}
		}
	}
	return found
}

// explainDecoding finds every value at fault. The decoder names only the first, and without its index or key.
func explainDecoding(kind schema.GroupVersionKind, data []byte, err error) error {
	var found []error
	WalkFields(kind, data, func(visit FieldVisit) {
		if typeError := visit.typeError(); typeError != nil {
			found = append(found, typeError)
		}
	})
	if len(found) == 0 {
		return err
	}
	return errors.Join(found...)
}

// FieldVisit is one written value of a built-in object, beside the Go type that is to hold it.
type FieldVisit struct {
	Path  *field.Path
	Type  reflect.Type
	Value any
	// Owner and Name are the struct and the JSON name of the field. They are empty for an item of a list or map.
	Owner reflect.Type
	Name  string
}

// WalkFields visits every known field that an object's JSON sets, parents first.
func WalkFields(kind schema.GroupVersionKind, data []byte, visit func(FieldVisit)) {
	var content any
	if goType, known := Scheme.AllKnownTypes()[kind]; known && json.Unmarshal(data, &content) == nil {
		walk(FieldVisit{Type: goType, Value: content}, visit)
	}
}

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

func walk(at FieldVisit, visit func(FieldVisit)) {
	for at.Type.Kind() == reflect.Pointer {
		at.Type = at.Type.Elem()
	}
	if at.Value == nil {
		return
	}
	visit(at)
	if at.isLeaf() {
		return
	}
	if items, ok := at.Value.([]any); ok && at.Type.Kind() == reflect.Slice {
		for index, item := range items {
			walk(FieldVisit{Path: at.Path.Index(index), Type: at.Type.Elem(), Value: item}, visit)
		}
	}
	entries, _ := at.Value.(map[string]any)
	switch at.Type.Kind() {
	case reflect.Map:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			walk(FieldVisit{Path: at.Path.Key(key), Type: at.Type.Elem(), Value: entries[key]}, visit)
		}
	case reflect.Struct:
		walkStruct(at.Path, at.Type, entries, visit)
	}
}

func walkStruct(path *field.Path, owner reflect.Type, entries map[string]any, visit func(FieldVisit)) {
	for member := range owner.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" && member.Anonymous && member.Type.Kind() == reflect.Struct {
			walkStruct(path, member.Type, entries, visit)
		} else if value, set := entries[name]; set {
			walk(FieldVisit{Path: path.Child(name), Type: member.Type, Value: value, Owner: owner, Name: name}, visit)
		}
	}
}

func (v FieldVisit) isLeaf() bool {
	switch v.Type.Kind() {
	case reflect.Struct, reflect.Map:
		return reflect.PointerTo(v.Type).Implements(unmarshaler)
	case reflect.Slice:
		return v.Type.Elem().Kind() == reflect.Uint8
	default:
		return true
	}
}

func (v FieldVisit) typeError() *TypeError {
	got, want := describeValue(v.Value), describeType(v.Type)
	if v.isLeaf() {
		if decodesAs(v.Value, v.Type) {
			return nil
		}
	} else if got == want {
		return nil
	}
	return &TypeError{Field: v.Path.String(), Got: got, Want: want}
}

func describeValue(value any) string {
	switch value.(type) {
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	default:
		return "a number"
	}
}

func describeType(goType reflect.Type) string {
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[resource.Quantity]():
		return "a quantity such as 500m or 128Mi"
	case goType.Name() == "IntOrString":
		return "a whole number or a string"
	case goType.Name() == "Time" || goType.Name() == "MicroTime":
		return "a time such as 2006-01-02T15:04:05Z"
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		return "valid base64"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct || kind == reflect.Map:
		return "a mapping"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Float64:
		return "a number"
	default:
		return fmt.Sprintf("a whole number of at most %d bits", goType.Bits())
	}
}

func decodesAs(value any, target reflect.Type) bool {
	data, err := json.Marshal(value)
	return err == nil && json.Unmarshal(data, reflect.New(target).Interface()) == nil
}
