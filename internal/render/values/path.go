package values

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path leads to a value. Each step is a key (a string) or an index (an int).
type Path []any

// PathOf makes a path of keys.
func PathOf(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = key
	}
	return path
}

var keyEscaper = strings.NewReplacer(".", `\.`, ",", `\,`)

// String is the path as --set takes it: a.b[0].c\.d
func (p Path) String() string { return p.format(keyEscaper.Replace) }

// Plain is the path with its keys as they are, which is how a manifest.Document locates one.
func (p Path) Plain() string { return p.format(func(key string) string { return key }) }

func (p Path) format(escape func(string) string) string {
	var text strings.Builder
	for i, step := range p {
		key, isKey := step.(string)
		switch {
		case !isKey:
			fmt.Fprintf(&text, "[%d]", step)
		case i > 0:
			text.WriteString("." + escape(key))
		default:
			text.WriteString(escape(key))
		}
	}
	return text.String()
}

// HasPrefix reports whether the path is the other, or lies under it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// List returns the outermost list that the path leads into, if there is one.
func (p Path) List() (Path, bool) {
	index := slices.IndexFunc(p, func(step any) bool { _, isIndex := step.(int); return isIndex })
	return p[:max(index, 0)], index >= 0
}

func (p Path) child(steps ...any) Path { return slices.Concat(p, steps) }

// key is the step at an index, or "" if that is no key.
func (p Path) key(index int) string {
	if index < 0 || index >= len(p) {
		return ""
	}
	key, _ := p[index].(string)
	return key
}

func (p Path) last() string { return p.key(len(p) - 1) }

func sharedLength(a, b Path) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// In returns the value at the path.
func (p Path) In(values map[string]any) (any, bool) {
	value, depth := p.follow(values)
	if depth < len(p) {
		return nil, false
	}
	return value, true
}

// follow goes along the path as far as it exists.
func (p Path) follow(value any) (reached any, depth int) {
	for depth, step := range p {
		var next any
		found := false
		switch parent := value.(type) {
		case map[string]any:
			if key, isKey := step.(string); isKey {
				next, found = parent[key]
			}
		case []any:
			if index, isIndex := step.(int); isIndex && index < len(parent) {
				next, found = parent[index], true
			}
		}
		if !found {
			return value, depth
		}
		value = next
	}
	return value, len(p)
}

// Setting is a value at a path.
type Setting struct {
	Path  Path
	Value any
}

type unset struct{}

// Unset, as a setting's value, takes the user's value away, so that the chart's default holds again.
var Unset any = unset{}

// Apply returns the values with the settings. It copies what it changes.
func Apply(values map[string]any, settings []Setting) map[string]any {
	for _, setting := range settings {
		values, _ = set(values, setting.Path, setting.Value).(map[string]any)
	}
	return values
}

func set(parent any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if index, isIndex := path[0].(int); isIndex {
		old, _ := parent.([]any)
		list := make([]any, max(len(old), index+1))
		copy(list, old)
		if list[index] = set(list[index], path[1:], value); list[index] == Unset {
			return slices.Delete(list, index, index+1)
		}
		return list
	}
	old, _ := parent.(map[string]any)
	changed, key := map[string]any{}, path.key(0)
	maps.Copy(changed, old)
	if changed[key] = set(old[key], path[1:], value); changed[key] == Unset {
		delete(changed, key)
		// A map that holds only empty maps would still be true to a template.
		if len(changed) == 0 {
			return Unset
		}
	}
	return changed
}

// leaves lists the values that are not maps with entries, by path. With intoLists a list is taken apart too.
func leaves(value any, at Path, intoLists bool) []Setting {
	var found []Setting
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, leaves(value[key], at.child(key), intoLists)...)
		}
	case []any:
		for i := 0; intoLists && i < len(value); i++ {
			found = append(found, leaves(value[i], at.child(i), intoLists)...)
		}
	}
	if found == nil && len(at) > 0 {
		return []Setting{{at, value}}
	}
	return found
}

func pathsOf(settings []Setting) []Path {
	paths := make([]Path, len(settings))
	for i, setting := range settings {
		paths[i] = setting.Path
	}
	return paths
}

func without(settings, others []Setting) []Setting {
	return filter(settings, func(setting Setting) bool {
		return !slices.ContainsFunc(others, func(other Setting) bool { return slices.Equal(other.Path, setting.Path) })
	})
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func each(settings []Setting, alter func(Setting) any) []Setting {
	altered := make([]Setting, len(settings))
	for i, setting := range settings {
		altered[i] = Setting{setting.Path, alter(setting)}
	}
	return altered
}

// KindOf names a value's type for a person.
func KindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "map"
	case []any:
		return "list"
	case string:
		return "string"
	case bool:
		return "boolean"
	}
	return "number"
}
