package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Originals returns the values of some contents, by each digest that may stand for them.
func (r *Redactor) Originals(contents ...map[string]any) map[string]any {
	originals := map[string]any{}
	for _, content := range contents {
		visit(nil, content, func(_ []string, value any) any {
			text := fmt.Sprint(value)
			digest := r.digest(text)
			// A text wins over a number that is spelled alike, since only a text fits Kubernetes' own fields.
			if _, isText := originals[digest].(string); !isText {
				originals[digest] = value
			}
			originals["-"+digest], originals[encode(digest)] = text, text
			if name, assigned, assigns := strings.Cut(text, "="); assigns {
				originals[name+"="+r.digest(assigned)] = text
			}
			return value
		})
	}
	return originals
}

// Restore puts known originals back, and reports whether there were any. In Kubernetes' own types a digest stands for a text.
func Restore(content map[string]any, originals map[string]any, typed bool) (changed bool) {
	visit(nil, content, func(path []string, value any) any {
		text, _ := value.(string)
		original, known := originals[text]
		if changed = changed || known; !known {
			return value
		} else if typed || path[0] == "metadata" {
			return fmt.Sprint(original)
		}
		return original
	})
	return changed
}

// Assume takes each credential of a stored object, which has no digest, to be what another object has in its place.
// It does the same with the other redacted values that also accepts, and returns the paths of all that it has put in.
// A whole digest that Restore has left is known to differ from what is written.
func Assume(stored, written map[string]any, also func(path []string, isWholeDigest bool) bool) (paths [][]string) {
	var assume func(path []string, stored, written any) any
	assume = func(path []string, stored, written any) any {
		switch stored := stored.(type) {
		case string:
			if written != nil && written != any(stored) &&
				(mayStandFor(stored, written) || Is(stored) && also(path, wholeDigest.MatchString(stored))) {
				paths = append(paths, slices.Clone(path))
				return written
			}
		case []any:
			items, _ := written.([]any)
			for i, item := range stored {
				stored[i] = assume(path, item, counterpart(item, i, items))
			}
		case map[string]any:
			entries, _ := written.(map[string]any)
			for key, item := range stored {
				stored[key] = assume(append(path, key), item, entries[key])
			}
		}
		return stored
	}
	assume(nil, stored, written)
	return paths
}

var wholeDigest = regexp.MustCompile(`^` + Marker + `-[0-9a-f]+$`)

// counterpart finds an item in another list: by its name if it has one, since admission adds to such lists.
func counterpart(item any, index int, items []any) any {
	nameOf := func(item any) string {
		entry, _ := item.(map[string]any)
		name, _ := entry["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" && (index >= len(items) || nameOf(items[index]) != name) {
		index = slices.IndexFunc(items, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(items) {
		return nil
	}
	return items[index]
}

func mayStandFor(stored string, written any) bool {
	text, isText := written.(string)
	before, after, found := strings.Cut(stored, Marker)
	switch {
	case stored == encode(Marker):
		return text != ""
	case !found || strings.HasPrefix(after, "-"):
		return false
	case !isText:
		return stored == Marker
	}
	return text != "" && strings.HasPrefix(text, before) && strings.HasSuffix(text, after)
}

// visit replaces each text and number by what change returns. The path holds keys only, no list indexes.
func visit(path []string, value any, change func(path []string, value any) any) any {
	switch value := value.(type) {
	case string, int64, float64:
		return change(path, value)
	case []any:
		for i, item := range value {
			value[i] = visit(path, item, change)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = visit(append(path, key), item, change)
		}
	}
	return value
}
