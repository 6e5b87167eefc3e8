package podgroup

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/yamledit"
)

// node is a field of a resource, which need not be set.
type node struct {
	path yamledit.Path
	// value is what is written, or else the schema's default.
	value     any
	isDefault bool
	// schema is nil where the CRD is open or not known.
	schema *apiextensionsv1.JSONSchemaProps
}

func (n node) isSet() bool { return n.value != nil }

func (n node) isWritten() bool { return n.isSet() && !n.isDefault }

// key is the name of the field, or of the list that it is an item of.
func (n node) key() string {
	for _, step := range slices.Backward(n.path) {
		if key, isKey := step.(string); isKey {
			return key
		}
	}
	return ""
}

func (n node) entries() map[string]any {
	entries, _ := n.value.(map[string]any)
	return entries
}

func (n node) text() string {
	text, _ := n.value.(string)
	return text
}

// declares reports whether the schema has one of the keys.
func (n node) declares(keys ...string) bool {
	return n.schema != nil && slices.ContainsFunc(keys, func(key string) bool { _, has := n.schema.Properties[key]; return has })
}

// sets reports whether the value has one of the keys.
func (n node) sets(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.entries()[key] != nil })
}

func (n node) has(keys ...string) bool { return n.sets(keys...) || n.declares(keys...) }

// keys returns those that are set, and then the others of the schema.
func (n node) keys() []string {
	keys := slices.Sorted(maps.Keys(n.entries()))
	if n.schema != nil {
		for _, key := range slices.Sorted(maps.Keys(n.schema.Properties)) {
			if _, listed := n.entries()[key]; !listed {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (n node) child(keys ...string) node {
	for _, key := range keys {
		n = n.step(key)
	}
	return n
}

func (n node) step(key string) node {
	child := node{path: n.path.To(key), value: n.entries()[key], isDefault: n.isDefault}
	if n.schema == nil {
		return child
	}
	property, isDeclared := n.schema.Properties[key]
	switch others := n.schema.AdditionalProperties; {
	case isDeclared:
		child.schema = unlessOpen(&property)
		if child.value == nil && n.isSet() && property.Default != nil {
			child.isDefault = utiljson.Unmarshal(property.Default.Raw, &child.value) == nil
		}
	case others != nil:
		child.schema = unlessOpen(others.Schema)
	case n.schema.XPreserveUnknownFields == nil || !*n.schema.XPreserveUnknownFields:
		child.value = nil // The API server prunes it.
	}
	return child
}

func (n node) items() (items []node) {
	values, _ := n.value.([]any)
	var schema *apiextensionsv1.JSONSchemaProps
	if n.schema != nil && n.schema.Items != nil {
		schema = unlessOpen(n.schema.Items.Schema)
	}
	for i, value := range values {
		items = append(items, node{path: n.path.To(i), value: value, isDefault: n.isDefault, schema: schema})
	}
	return items
}

func unlessOpen(schema *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	if schema == nil || len(schema.Properties) == 0 && schema.Items == nil && schema.AdditionalProperties == nil &&
		(schema.Type == "" || schema.Type == "object") && !schema.XIntOrString {
		return nil
	}
	return schema
}

// isA reports whether the value, or else the schema, is of one of JSON Schema's types. An open field that is not set may be any.
func (n node) isA(kind string) bool {
	switch n.value.(type) {
	case map[string]any:
		return kind == "object"
	case []any:
		return kind == "array"
	case string:
		return kind == "string"
	case int64, float64:
		return kind == "integer"
	case bool:
		return kind == "boolean"
	}
	return n.schema == nil || n.schema.Type == kind || n.schema.XIntOrString && kind == "integer"
}

// isOff reports whether a part of a resource is switched off.
func (n node) isOff() bool {
	is := func(state bool, keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return n.has(key) && n.child(key).value == state })
	}
	return is(false, "enabled", "enable", "deploy", "running") || is(true, "disabled", "suspend", "suspended", "pause", "stopped")
}

// decodes reports whether a value has one of Kubernetes' types.
func decodes(value any, goType reflect.Type) bool {
	text, err := json.Marshal(value)
	return err == nil && json.Unmarshal(text, reflect.New(goType).Interface()) == nil
}

// hasVariable finds the placeholders that workflow engines and other operators fill in.
func hasVariable(value any) bool {
	text, _ := json.Marshal(value) // It is plain content.
	return strings.Contains(string(text), "{{") || strings.Contains(string(text), "$(") || strings.Contains(string(text), "${")
}

// convert copies a value into one of another type, as far as it fits.
func convert[T any](value any) (converted T) {
	text, _ := json.Marshal(value)           // It is plain content, or one of Kubernetes' types.
	_ = utiljson.Unmarshal(text, &converted) // Callers have asked decodes, or take what fits.
	return converted
}
