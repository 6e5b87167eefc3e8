package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

func functions() []cel.EnvOption {
	return []cel.EnvOption{
		method("get", get),
		method("atLeast", atLeast),
		method("under", under),
		method("selects", selectsLabels),
		function("merge", merge),
		function("patchContainers", patchContainers),
		function("amount", amount),
		function("scale", scale),
		function("hidden", redact.Is),
		function("few", few),
		function("set", set),
		function("range", upTo),
		function("fromYAML", fromYAML),
		function("toJSON", toJSON),
		method("list", (*View).list),
		method("find", (*View).find),
		method("data", (*View).data),
		method("document", (*View).document),
		method("complete", (*View).complete),
		method("pages", (*View).pages),
		method("has", input.has),
		method("gives", input.gives),
	}
}

func function(name string, implementation any) cel.EnvOption {
	return declare(name, implementation, cel.Overload)
}

func method(name string, implementation any) cel.EnvOption {
	return declare(name, implementation, cel.MemberOverload)
}

// overloader is cel.Overload or cel.MemberOverload.
type overloader func(string, []*cel.Type, *cel.Type, ...cel.OverloadOpt) cel.FunctionOpt

// declare makes a CEL function of a Go function on JSON values, which may return an error as well. Null is a zero value.
func declare(name string, implementation any, overload overloader) cel.EnvOption {
	target := reflect.ValueOf(implementation)
	parameters := slices.Repeat([]*cel.Type{cel.DynType}, target.Type().NumIn())
	return cel.Function(name, overload(name, parameters, cel.DynType, cel.FunctionBinding(func(given ...ref.Val) ref.Val {
		if len(given) != len(parameters) {
			return types.NewErr("%s has the wrong number of arguments", name)
		}
		arguments := make([]reflect.Value, len(given))
		for i, argument := range given {
			value, err := unwrap(argument)
			wanted := target.Type().In(i)
			switch {
			case err != nil:
				return types.WrapErr(err)
			case value == nil && wanted.Kind() != reflect.Pointer:
				arguments[i] = reflect.Zero(wanted)
			case value != nil && reflect.TypeOf(value).AssignableTo(wanted):
				arguments[i] = reflect.ValueOf(value)
			default:
				return types.NewErr("%s cannot take a %s there", name, argument.Type().TypeName())
			}
		}
		results := target.Call(arguments)
		err, _ := results[len(results)-1].Interface().(error)
		return adaptResult(results[0].Interface(), err)
	})))
}

// handle is a Go value on which expressions can only call methods.
type handle struct{ value any }

var handleType = types.NewOpaqueType("handle")

func (h handle) ConvertToNative(reflect.Type) (any, error) { return h.value, nil }
func (h handle) ConvertToType(ref.Type) ref.Val            { return types.NewErr("it cannot be converted") }
func (h handle) Equal(ref.Val) ref.Val                     { return types.False }
func (h handle) Type() ref.Type                            { return handleType }
func (h handle) Value() any                                { return h.value }

func unwrap(value ref.Val) (any, error) {
	if h, isHandle := value.(handle); isHandle {
		return h.value, nil
	}
	return native(value)
}

// get refuses a value that is hidden, so that nothing is concluded from it.
func get(from map[string]any, key string, otherwise any) (any, error) {
	value := from[key]
	if text, _ := value.(string); redact.Is(text) {
		return nil, fmt.Errorf("the value of %s is in a Secret, or the snapshot hides it", key)
	} else if value == nil {
		return otherwise, nil
	}
	return value, nil
}

// atLeast takes a version that is not known for the newest.
func atLeast(version, least string) (bool, error) {
	have, want := parseVersion(version), parseVersion(least)
	if want == nil {
		return false, fmt.Errorf("%q is no version", least)
	}
	return have == nil || !have.LessThan(want), nil
}

func under(inner, outer string) bool {
	return strings.HasPrefix(path.Clean(inner)+"/", strings.TrimSuffix(outer, "/")+"/")
}

func merge(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if below, bothAre := merged[key].(map[string]any); isMap && bothAre {
			value = merge(below, inner)
		}
		merged[key] = value
	}
	return merged
}

// patchContainers lays each patch over the container of its name, as kubectl patch would, and appends the others.
func patchContainers(base, patches []any) ([]any, error) {
	var containers [2][]map[string]any
	// The copy also keeps the library from changing what other expressions read.
	if err := kube.ConvertJSON([][]any{base, patches}, &containers); err != nil {
		return nil, fmt.Errorf("patchContainers takes lists of containers: %w", err)
	}
	patched := containers[0]
	for _, patch := range containers[1] {
		name := fmt.Sprint(patch["name"])
		i := slices.IndexFunc(patched, func(container map[string]any) bool { return fmt.Sprint(container["name"]) == name })
		if i < 0 {
			patched = append(patched, patch)
			continue
		}
		var err error
		if patched[i], err = strategicpatch.StrategicMergeMapPatch(patched[i], patch, corev1.Container{}); err != nil {
			return nil, err
		}
	}
	result := []any{}
	for _, container := range patched {
		result = append(result, container)
	}
	return result, nil
}

func asJSON(typed any) (value any, err error) {
	err = kube.ConvertJSON(typed, &value)
	return value, err
}

func amount(quantity string) (int64, error) {
	parsed, err := resource.ParseQuantity(quantity)
	return parsed.Value(), err
}

// few names the first items of a list, and counts the rest.
func few(items []any) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	return prose.And(prose.Abridged(names, 6))
}

// set returns a map, in which `in` is quick.
func set(items []any) map[string]any {
	members := map[string]any{}
	for _, item := range items {
		members[fmt.Sprint(item)] = true
	}
	return members
}

func upTo(count int64) ([]any, error) {
	const most = 1000
	if count > most {
		return nil, fmt.Errorf("range goes up to %d", most)
	}
	numbers := []any{}
	for i := range count {
		numbers = append(numbers, i)
	}
	return numbers, nil
}

func fromYAML(text string) (value any, err error) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(data, &value)
	}
	return value, err
}

func toJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(data), err
}
