package arm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

var collectionFunctions = map[string]function{
	"createarray":  func(a *arguments) any { return a.values },
	"createobject": createObject,
	"array": func(a *arguments) any {
		if list, ok := a.at(0).([]any); ok {
			return list
		}
		return []any{a.at(0)}
	},
	"coalesce": func(a *arguments) any {
		if index := slices.IndexFunc(a.values, func(value any) bool { return value != nil }); index >= 0 {
			return a.values[index]
		}
		return nil
	},
	"concat":       concat,
	"flatten":      func(a *arguments) any { return joinLists(a, a.list(0)) },
	"length":       func(a *arguments) any { return length(a) },
	"empty":        func(a *arguments) any { return length(a) == 0 },
	"take":         func(a *arguments) any { return slice(a, 0, a.number(1)) },
	"skip":         func(a *arguments) any { return slice(a, a.number(1), length(a)) },
	"first":        func(a *arguments) any { return one(slice(a, 0, 1)) },
	"last":         func(a *arguments) any { return one(slice(a, length(a)-1, length(a))) },
	"contains":     contains,
	"indexof":      func(a *arguments) any { return position(a, false) },
	"lastindexof":  func(a *arguments) any { return position(a, true) },
	"union":        union,
	"intersection": intersection,
	"min":          func(a *arguments) any { return slices.Min(numbers(a)) },
	"max":          func(a *arguments) any { return slices.Max(numbers(a)) },
	"range":        sequence,
	"objectkeys":   func(a *arguments) any { return toAny(sortedKeys(a.object(0))) },
	"items": func(a *arguments) any {
		items := []any{}
		for _, key := range sortedKeys(a.object(0)) {
			items = append(items, map[string]any{"key": key, "value": a.object(0)[key]})
		}
		return items
	},
	"shallowmerge": func(a *arguments) any {
		merged, objects := map[string]any{}, &arguments{function: a.function, values: a.list(0)}
		for i := range objects.values {
			maps.Copy(merged, objects.object(i))
		}
		if objects.err != nil {
			return a.fail("an item is not a known object")
		}
		return merged
	},
	"tryget": func(a *arguments) any {
		value := a.at(0)
		for i := 1; i < len(a.values); i++ {
			if _, unknown := value.(Unknown); !unknown {
				value, _ = element(value, a.values[i])
			}
		}
		return value
	},
}

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }

func holds(list []any, value any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return equal(item, value) })
}

func createObject(a *arguments) any {
	object := map[string]any{}
	for i := 0; i < len(a.values); i += 2 {
		object[a.text(i)] = a.at(i + 1)
	}
	return object
}

func concat(a *arguments) any {
	if _, isList := a.at(0).([]any); isList {
		return joinLists(a, a.values)
	}
	if !onlyText(a.values) {
		return a.fail("it joins either arrays or strings")
	}
	return strings.Join(texts(a.values), "")
}

func joinLists(a *arguments, lists []any) []any {
	joined := []any{}
	for _, value := range lists {
		list, ok := value.([]any)
		if !ok {
			a.fail("a value of type %s stands among arrays", TypeOf(value))
		}
		joined = append(joined, list...)
	}
	return joined
}

func length(a *arguments) int64 {
	switch value := a.at(0).(type) {
	case nil:
		return 0
	case string:
		return int64(len([]rune(value)))
	case map[string]any:
		return int64(len(value))
	}
	return int64(len(a.list(0)))
}

// slice cuts a string or an array, and forgives bounds that lie outside it.
func slice(a *arguments, from, to int64) any {
	clamp := func(bound int64, size int) int64 { return min(max(bound, 0), int64(size)) }
	if text, isText := a.at(0).(string); isText {
		runes := []rune(text)
		return string(runes[clamp(from, len(runes)):clamp(to, len(runes))])
	}
	list := a.list(0)
	return append([]any{}, list[clamp(from, len(list)):clamp(to, len(list))]...)
}

func one(cut any) any {
	list, isList := cut.([]any)
	if !isList {
		return cut
	}
	value, _ := element(list, int64(0))
	return value
}

func contains(a *arguments) any {
	switch container := a.at(0).(type) {
	case string:
		return strings.Contains(container, toText(a.at(1)))
	case map[string]any:
		_, found := Lookup(container, toText(a.at(1)))
		return found
	}
	return holds(a.list(0), a.at(1))
}

func position(a *arguments, last bool) any {
	if text, isText := a.at(0).(string); isText {
		find := strings.Index
		if last {
			find = strings.LastIndex
		}
		text = strings.ToLower(text)
		offset := find(text, strings.ToLower(a.text(1)))
		if offset < 0 {
			return int64(-1)
		}
		return int64(len([]rune(text[:offset])))
	}
	found := int64(-1)
	for i, item := range a.list(0) {
		if equal(item, a.at(1)) && (last || found < 0) {
			found = int64(i)
		}
	}
	return found
}

func union(a *arguments) any {
	if _, isList := a.at(0).([]any); isList {
		return distinct(joinLists(a, a.values))
	}
	merged := map[string]any{}
	for i := range a.values {
		merged = mergeDeep(merged, a.object(i))
	}
	return merged
}

func distinct(list []any) []any {
	kept := []any{}
	for _, item := range list {
		if !holds(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mergeDeep(under, over map[string]any) map[string]any {
	merged := maps.Clone(under)
	for key, value := range over {
		earlier, wasObject := merged[key].(map[string]any)
		if later, isObject := value.(map[string]any); wasObject && isObject {
			value = mergeDeep(earlier, later)
		}
		merged[key] = value
	}
	return merged
}

func intersection(a *arguments) any {
	if list, isList := a.at(0).([]any); isList {
		common := distinct(list)
		for i := range a.values {
			common = slices.DeleteFunc(common, func(item any) bool { return !holds(a.list(i), item) })
		}
		return common
	}
	common := maps.Clone(a.object(0))
	for i := range a.values {
		maps.DeleteFunc(common, func(key string, value any) bool { return !equal(a.object(i)[key], value) })
	}
	return common
}

// numbers are the arguments, or the items of the only one. There is at least one.
func numbers(a *arguments) []int64 {
	items := &arguments{values: a.values}
	if list, isList := a.at(0).([]any); isList {
		items.values = list
	}
	all := []int64{items.number(0)}
	for i := range items.values {
		all = append(all, items.number(i))
	}
	if items.err != nil {
		a.fail("it takes whole numbers")
	}
	return all
}

func sequence(a *arguments) any {
	const maxRange = 10000 // Azure's own.
	if a.number(1) < 0 || a.number(1) > maxRange {
		return a.fail("the count is not from 0 to %d", maxRange)
	}
	items := make([]any, a.number(1))
	for i := range items {
		items[i] = a.number(0) + int64(i)
	}
	return items
}
