package arm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// lambda is a lambda() expression ready to be called. It keeps its first failure.
type lambda struct {
	scope scope
	names []expression
	body  expression
	err   error
}

func (s scope) lambda(args []expression, index int) *lambda {
	if index < len(args) {
		if parsed, ok := args[index].(call); ok && strings.EqualFold(parsed.name, "lambda") && len(parsed.args) > 1 {
			last := len(parsed.args) - 1
			return &lambda{scope: s, names: parsed.args[:last], body: parsed.args[last]}
		}
	}
	return &lambda{err: fmt.Errorf("argument %d is not a lambda", index+1)}
}

func (l *lambda) apply(values ...any) (result any) {
	if l.err != nil {
		return nil
	}
	inner := l.scope
	for i, name := range l.names[:min(len(l.names), len(values))] {
		inner.lambdas = with(inner.lambdas, toText(name), values[i])
	}
	result, l.err = inner.evaluate(l.body)
	return result
}

// iterate evaluates the functions that take a lambda, into which Bicep compiles its own.
func (s scope) iterate(name string, args []expression) (any, error) {
	if len(args) < 2 {
		return nil, fmt.Errorf("%s() takes a collection and a lambda", name)
	}
	collection, err := s.evaluate(args[0])
	if err != nil {
		return nil, err
	}
	function := s.lambda(args, 1)
	if object, ok := collection.(map[string]any); ok && name == "mapvalues" {
		mapped := map[string]any{}
		for _, key := range sortedKeys(object) {
			mapped[key] = function.apply(object[key])
		}
		return mapped, function.err
	}
	items, ok := collection.([]any)
	if !ok || name == "mapvalues" {
		return nil, fmt.Errorf("%s() does not take a value of type %s", name, TypeOf(collection))
	}
	switch name {
	case "reduce":
		result, err := s.evaluate(args[1])
		function = s.lambda(args, 2)
		for i, item := range items {
			result = function.apply(result, item, int64(i))
		}
		return result, cmp.Or(err, function.err)
	case "toobject":
		object, valueOf := map[string]any{}, s.lambda(args, 2)
		if len(args) == 2 {
			valueOf = &lambda{scope: s, names: []expression{"item"}, body: call{"lambdaVariables", []expression{"item"}}}
		}
		for _, item := range items {
			object[toText(function.apply(item))] = valueOf.apply(item)
		}
		return object, cmp.Or(function.err, valueOf.err)
	case "groupby":
		groups := map[string]any{}
		for _, item := range items {
			key := toText(function.apply(item))
			group, _ := groups[key].([]any)
			groups[key] = append(group, item)
		}
		return groups, function.err
	case "sort":
		sorted := slices.Clone(items)
		slices.SortStableFunc(sorted, func(a, b any) int {
			if function.apply(a, b) == true {
				return -1
			}
			return 0
		})
		return sorted, function.err
	}
	results := []any{}
	for i, item := range items {
		if result := function.apply(item, int64(i)); name == "map" {
			results = append(results, result)
		} else if result == true {
			results = append(results, item)
		}
	}
	return results, function.err
}
