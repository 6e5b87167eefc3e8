package conformance

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// tree is an object or a part of one. It is untyped, so that it can also be an invalid one.
type tree map[string]any

// parse reads YAML that this package wrote, so a failure is a bug.
func parse(format string, args ...any) (value any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", " ")
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return value
}

func newTree(format string, args ...any) tree { return parse(format, args...).(map[string]any) }

// newObject takes the fields beside metadata as the inside of a YAML flow mapping.
func newObject(kind, namespace, name, format string, args ...any) tree {
	cut := strings.LastIndex(kind, "/")
	object := newTree("{"+format+"}", args...)
	object["apiVersion"], object["kind"] = kind[:cut], kind[cut+1:]
	object.at("metadata")["name"] = name
	if namespace != "" {
		object.at("metadata")["namespace"] = namespace
	}
	return object
}

// at returns the mapping at a dotted path, and makes it if need be. A number picks an item of a list.
func (t tree) at(path string) tree {
	var here any = map[string]any(t)
	for step := range strings.SplitSeq(path, ".") {
		if list, isList := here.([]any); isList {
			index, _ := strconv.Atoi(step)
			here = list[index]
			continue
		}
		mapping := here.(map[string]any)
		if mapping[step] == nil {
			mapping[step] = map[string]any{}
		}
		here = mapping[step]
	}
	return here.(map[string]any)
}

// set sets fields, given as the inside of a YAML flow mapping.
func (t tree) set(format string, args ...any) tree {
	for key, value := range newTree("{"+format+"}", args...) {
		t[key] = value
	}
	return t
}

// add appends to a list.
func (t tree) add(key, format string, args ...any) {
	list, _ := t[key].([]any)
	t[key] = append(list, parse(format, args...))
}

func (t tree) clone() tree { return runtime.DeepCopyJSON(t) }

func (t tree) object() *unstructured.Unstructured { return &unstructured.Unstructured{Object: t} }
