package installers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Object is a manifest of a scenario.
type Object struct{ *unstructured.Unstructured }

// Objects are in the order in which they are written.
type Objects []Object

func parseValue(format string, args ...any) (value any) {
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &value); err != nil {
		panic(fmt.Sprintf("%s: %v", format, err))
	}
	return value
}

// Parse reads YAML, after fmt.Sprintf. It panics if the text is wrong.
func Parse(format string, args ...any) Object {
	return Object{&unstructured.Unstructured{Object: parseValue(format, args...).(map[string]any)}}
}

func (o Object) Copy() Object { return Object{o.DeepCopy()} }

// Set puts YAML at a dotted path, in which a number is an index and + is the end of a list. The value null removes a key.
func (o Object) Set(path, format string, args ...any) Object {
	set(o.Object, strings.Split(path, "."), parseValue(format, args...))
	return o
}

func set(in any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	list, _ := in.([]any)
	if path[0] == "+" {
		return append(list, value)
	}
	if index, err := strconv.Atoi(path[0]); err == nil {
		list[index] = set(list[index], path[1:], value)
		return list
	}
	mapping, _ := in.(map[string]any)
	if mapping == nil {
		mapping = map[string]any{}
	}
	if mapping[path[0]] = set(mapping[path[0]], path[1:], value); mapping[path[0]] == nil {
		delete(mapping, path[0])
	}
	return mapping
}

// Annotate sets an annotation, whose key may hold dots.
func (o Object) Annotate(key, value string) Object {
	set(o.Object, []string{"metadata", "annotations", key}, value)
	return o
}

// Find returns an object. If there is none, Unstructured is nil.
func (all Objects) Find(kind, name string) Object {
	for _, object := range all {
		if object.GetKind() == kind && object.GetName() == name {
			return object
		}
	}
	return Object{}
}

// Without leaves an object out.
func (all Objects) Without(kind, name string) Objects {
	return slices.DeleteFunc(slices.Clone(all), func(object Object) bool { return object.GetKind() == kind && object.GetName() == name })
}

// YAML is a stream of documents.
func (all Objects) YAML() string {
	var text strings.Builder
	for _, object := range all {
		data, _ := yaml.Marshal(object.Object) // It was read from YAML.
		text.WriteString("---\n" + string(data))
	}
	return text.String()
}
