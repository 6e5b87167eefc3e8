package propose

import (
	"encoding/json"
	"fmt"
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
