// Package arm evaluates Azure Resource Manager templates, and the expressions that Azure Policy shares
// with them, as far as that can be done without Azure.
//
// Values are those of decoded JSON, with whole numbers as int64. What cannot be worked out becomes an
// Unknown in its place, so that it spoils only the values that depend on it.
package arm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Unknown stands in the place of a value that could not be evaluated.
type Unknown struct{ Why string }

func (u Unknown) Error() string { return u.Why }

// A placeholder is a piece of a string that only Azure knows, such as the subscription's id. Names and ids
// may be built from one, but nothing may be decided by it.
const placeholderStart, placeholderEnd = "‹", "›"

func placeholder(what string) string { return placeholderStart + what + placeholderEnd }

// derivedPlaceholder is equal for equal calls, so that an id made twice still finds its resource.
func derivedPlaceholder(function string, args []any) string {
	sum := sha256.Sum256(fmt.Append(nil, args...))
	return placeholder(fmt.Sprintf("%s-%x", function, sum[:4]))
}

// HasPlaceholder reports whether a part of the text is known only once the template is deployed.
func HasPlaceholder(text string) bool { return strings.Contains(text, placeholderStart) }

// Known returns nil, or why a part of the value, at any depth, is not known.
func Known(value any) error {
	switch value := value.(type) {
	case Unknown:
		return value
	case string:
		if _, rest, found := strings.Cut(value, placeholderStart); found {
			what, _, _ := strings.Cut(rest, placeholderEnd)
			return fmt.Errorf("it depends on %s, which is known only when the template is deployed", placeholder(what))
		}
	case []any:
		for _, item := range value {
			if err := Known(item); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range sortedKeys(value) {
			if err := Known(value[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Lookup finds an object's property in any letter case, as Azure does.
func Lookup(object map[string]any, name string) (any, bool) {
	if value, found := object[name]; found {
		return value, true
	}
	for _, key := range sortedKeys(object) {
		if strings.EqualFold(key, name) {
			return object[key], true
		}
	}
	return nil, false
}

// Field follows property names in any letter case. It is nil where one is absent, and an Unknown where the
// way leads through one.
func Field(value any, names ...string) any {
	for _, name := range names {
		if unknown, is := value.(Unknown); is {
			return unknown
		}
		object, _ := value.(map[string]any)
		value, _ = Lookup(object, name)
	}
	return value
}

// Text is Field for a string. Anything else is "".
func Text(value any, names ...string) string {
	text, _ := Field(value, names...).(string)
	return text
}

// Object is Field for an object. Anything else is nil.
func Object(value any, names ...string) map[string]any {
	object, _ := Field(value, names...).(map[string]any)
	return object
}

// List is Field for an array. Anything else is nil.
func List(value any, names ...string) []any {
	list, _ := Field(value, names...).([]any)
	return list
}

// TypeOf names a value's type as a template's parameters do.
func TypeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case int64:
		return "int"
	case float64:
		return "float"
	case bool:
		return "bool"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case nil:
		return "null"
	}
	return "unknown"
}

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

// settled turns an Unknown into an error.
func settled(value any) (any, error) {
	if unknown, is := value.(Unknown); is {
		return nil, unknown
	}
	return value, nil
}

// toText is ARM's string(), which spells booleans as .NET does.
func toText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case nil:
		return ""
	case bool:
		if value {
			return "True"
		}
		return "False"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Decoded JSON always encodes.
	return strings.TrimSpace(text.String())
}
