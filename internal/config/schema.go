package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/prose"
)

// shape is the part of JSON Schema that the format needs. The published schema and the reader's checks are both
// made from it, and it from the tags json, doc, required and enum.
type shape struct {
	Schema      string            `json:"$schema,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type"`
	Const       any               `json:"const,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *shape            `json:"items,omitempty"`
	Properties  map[string]*shape `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	// Additional is false, or the shape of a map's values.
	Additional any `json:"additionalProperties,omitempty"`

	keys       []string
	isQuantity bool
}

// Schema returns the JSON schema of the file.
func Schema() []byte {
	root := shapeOf(reflect.TypeFor[Config](), "")
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "willrun's configuration, "+FileName
	root.Properties["version"].Const = Version
	text, _ := json.MarshalIndent(root, "", "  ") // A shape always encodes.
	return append(text, '\n')
}

func shapeOf(t reflect.Type, enum string) *shape {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return &shape{Type: []string{"string", "number"}, isQuantity: true}
	case kind == reflect.Pointer:
		return shapeOf(t.Elem(), enum)
	case kind == reflect.Slice:
		// A key whose entries are all commented out is null.
		return &shape{Type: []string{"array", "null"}, Items: shapeOf(t.Elem(), enum)}
	case kind == reflect.Map:
		return &shape{Type: []string{"object"}, Additional: shapeOf(t.Elem(), "")}
	case kind == reflect.Bool:
		return &shape{Type: []string{"boolean"}}
	case kind == reflect.Int:
		return &shape{Type: []string{"integer"}}
	case kind == reflect.String:
		return &shape{Type: []string{"string"}, Enum: strings.FieldsFunc(enum, func(r rune) bool { return r == ',' })}
	}
	object := &shape{Type: []string{"object"}, Properties: map[string]*shape{}, Additional: false}
	for _, field := range reflect.VisibleFields(t) {
		key := field.Tag.Get("json")
		if key == "" || key == "-" {
			continue
		}
		property := shapeOf(field.Type, field.Tag.Get("enum"))
		property.Description = field.Tag.Get("doc")
		object.Properties[key] = property
		object.keys = append(object.keys, key)
		if _, required := field.Tag.Lookup("required"); required {
			object.Required = append(object.Required, key)
		}
	}
	return object
}

var typeNames = map[string]string{
	"string": "a string", "number": "a number", "integer": "a whole number", "boolean": "true or false",
	"array": "a list", "object": "a mapping", "null": "empty",
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// check reports everything in which a value is not of the shape.
func (s *shape) check(value gjson.Result, path string, faults *faults) {
	got := typeOf(value)
	whole := got == "number" && s.Type[0] == "integer" && value.Raw == fmt.Sprint(int32(value.Int()))
	switch {
	case s.Type[0] == "string" && !s.isQuantity && (got == "number" || got == "boolean"):
		faults.add(path, "YAML reads this as a %s: put it in quotes", got)
	case !slices.Contains(s.Type, got) && !whole:
		faults.add(path, "it must be %s, and is %s", typeNames[s.Type[0]], typeNames[got])
	case s.isQuantity:
		if _, err := resource.ParseQuantity(value.String()); err != nil {
			faults.add(path, "%q is not a quantity such as 4, 500m or 16Gi", value.String())
		}
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, value.Str):
		faults.add(path, "%q is not one of %s", value.Str, strings.Join(s.Enum, ", "))
	case got == "array":
		for i, item := range value.Array() {
			s.Items.check(item, fmt.Sprintf("%s[%d]", path, i), faults)
		}
	case got == "object":
		s.checkKeys(value, path, faults)
	}
}

func (s *shape) checkKeys(object gjson.Result, path string, faults *faults) {
	var misspelt []string
	object.ForEach(func(key, value gjson.Result) bool {
		at := strings.TrimPrefix(path+"."+key.Str, ".")
		if values, isMap := s.Additional.(*shape); isMap {
			values.check(value, at, faults)
		} else if property := s.Properties[key.Str]; property != nil {
			property.check(value, at, faults)
		} else if meant := prose.Nearest(key.Str, s.keys); meant != "" {
			faults.add(at, "there is no such key; did you mean %s?", meant)
			misspelt = append(misspelt, meant)
		} else {
			faults.add(at, "there is no such key; the keys here are %s", strings.Join(s.keys, ", "))
		}
		return true
	})
	for _, key := range s.Required {
		value := object.Get(key)
		blank := !value.Exists() || value.Type == gjson.String && strings.TrimSpace(value.Str) == ""
		if blank && !slices.Contains(misspelt, key) {
			faults.add(path, "it needs %s", key)
		}
	}
}
