package remedy

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/yamledit"
)

func contentOf(object *manifest.Object) (content any) {
	_ = json.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return content
}

func convert(from, to any) bool {
	data, err := json.Marshal(from)
	return err == nil && json.Unmarshal(data, to) == nil
}

// overlay makes in what was written the change from was to is, so that the rest keeps its spelling.
func overlay(written, was, is any) any {
	if written != nil && reflect.DeepEqual(was, is) {
		return written
	}
	switch is := is.(type) {
	case map[string]any:
		entries := map[string]any{}
		maps.Copy(entries, asMap(written))
		for key := range asMap(was) {
			if _, kept := is[key]; !kept {
				delete(entries, key)
			}
		}
		for key, value := range is {
			entries[key] = overlay(entries[key], asMap(was)[key], value)
		}
		return entries
	case []any:
		items := slices.Clone(is)
		for i := range min(len(asList(written)), len(asList(was)), len(is)) {
			items[i] = overlay(asList(written)[i], asList(was)[i], is[i])
		}
		return items
	}
	return is
}

func asMap(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

func texts(list any) (all []string) {
	for _, item := range asList(list) {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// field returns a copy of what is at a path, as plain content.
func field(content any, steps ...any) any {
	value, _ := yamledit.Path(steps).In(content)
	return yamledit.Plain(value)
}

// resolve follows a field in the API server's notation, in which a key may hold dots.
func resolve(content any, notation string) (yamledit.Path, any) {
	if notation = strings.TrimPrefix(notation, "."); notation == "" {
		return yamledit.Path{}, content
	}
	children := map[any]any{}
	for key, value := range asMap(content) {
		children[key] = value
	}
	for i, item := range asList(content) {
		children[i] = item
	}
	for step, child := range children {
		for _, spelling := range []string{fmt.Sprint(step), fmt.Sprintf("[%v]", step)} {
			if rest, starts := strings.CutPrefix(notation, spelling); starts && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				if below, value := resolve(child, rest); below != nil {
					return yamledit.Path{step}.To(below...), value
				}
			}
		}
	}
	return nil, nil
}
