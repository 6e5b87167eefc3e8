package profile

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// Words are a list, or one word without the brackets.
type Words []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = Words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// Path leads to fields, as in spec.endpoints.port or metadata.labels[example.com/team]. It passes through lists, and a key may have a *.
type Path string

var wholePath = regexp.MustCompile(`^[\w*-]+(\.[\w*-]+|\[[^\[\]\s]+\])*$`)

// Keys returns the path's keys, without brackets.
func (p Path) Keys() []string {
	var keys []string
	for rest := string(p); rest != ""; {
		end := strings.IndexAny(rest+".", ".[")
		if rest[0] == '[' {
			rest = rest[1:]
			end = strings.IndexByte(rest+"]", ']')
		}
		keys, rest = append(keys, rest[:end]), strings.TrimLeft(rest[end:], "].")
	}
	return keys
}

// Place is where a value stands, as keys and indexes.
type Place []any

// To returns a place below this one.
func (p Place) To(steps ...any) Place { return append(slices.Clip(p), steps...) }

// String writes it as a finding's field.
func (p Place) String() string {
	var text strings.Builder
	for _, step := range p {
		key, isKey := step.(string)
		switch {
		case !isKey || strings.ContainsAny(key, "./"):
			fmt.Fprintf(&text, "[%v]", step)
		case text.Len() > 0:
			text.WriteString("." + key)
		default:
			text.WriteString(key)
		}
	}
	return text.String()
}

// Match is a value that a path leads to.
type Match struct {
	Value any
	At    Place
	// short means that a snapshot hides the value, in which the rest of the path lies.
	short bool
}

// Text is the value of a string, a number or a switch, and else "".
func (m Match) Text() string {
	switch value := m.Value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case int, int64:
		return fmt.Sprint(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}

// IsHidden reports whether a snapshot has redacted the value, a part of it, or what holds it.
func (m Match) IsHidden() bool {
	switch value := m.Value.(type) {
	case string:
		return redact.Is(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return Match{Value: item}.IsHidden() })
	case map[string]any:
		for _, item := range value {
			if (Match{Value: item}).IsHidden() {
				return true
			}
		}
	}
	return false
}

// In returns what the path leads to in an object's content. A list gives its items, and null gives nothing.
func (p Path) In(content any) []Match {
	if p == "" {
		return nil
	}
	return follow(nil, Match{Value: content}, p.Keys())
}

func follow(found []Match, at Match, keys []string) []Match {
	switch value := at.Value.(type) {
	case nil:
	case []any:
		for i, item := range value {
			if len(keys) == 0 || !isSelector(keys[0]) {
				found = follow(found, Match{Value: item, At: at.At.To(i)}, keys)
			} else if picks(keys[0], value, i) {
				found = follow(found, Match{Value: item, At: at.At.To(i)}, keys[1:])
			}
		}
	case map[string]any:
		if len(keys) == 0 {
			return append(found, at)
		} else if !strings.Contains(keys[0], "*") {
			return follow(found, Match{Value: value[keys[0]], At: at.At.To(keys[0])}, keys[1:])
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if fits(keys[0], key) {
				found = follow(found, Match{Value: value[key], At: at.At.To(key)}, keys[1:])
			}
		}
	default:
		if at.short = at.short || len(keys) > 0; len(keys) == 0 || at.IsHidden() {
			return append(found, at)
		}
	}
	return found
}

// isSelector reports whether a key, where it meets a list, picks items: an index, last, or FIELD=VALUE.
func isSelector(key string) bool {
	return key == "last" || strings.Contains(key, "=") || key != "" && strings.Trim(key, "0123456789") == ""
}

func picks(selector string, items []any, index int) bool {
	field, want, byField := strings.Cut(selector, "=")
	if !byField {
		return selector == strconv.Itoa(index) || selector == "last" && index == len(items)-1
	}
	return slices.ContainsFunc(Path(field).In(items[index]), func(m Match) bool { return fits(want, m.Text()) })
}

// Conditions give, for each path, the values that it may have. The value * is any that is set, and "" is none.
type Conditions map[Path]Words

// Met counts the conditions that hold. One on a value that a snapshot hides is neither met nor decided.
func (c Conditions) Met(content any) (met int, decided bool) {
	decided = true
	for field, values := range c {
		found := field.In(content)
		fits := func(m Match) bool {
			return slices.ContainsFunc(values, func(pattern string) bool {
				matched, _ := path.Match(pattern, m.Text())
				return pattern == "*" || matched && m.Text() != ""
			})
		}
		if slices.ContainsFunc(found, fits) || len(found) == 0 && slices.Contains(values, "") {
			met++
		} else if slices.ContainsFunc(found, Match.IsHidden) {
			decided = false
		}
	}
	return met, decided
}

// Pattern is a name with fields in it, such as <metadata.name>-app. Of <a|b>, the first that is set counts. A * is any text.
type Pattern string

var patternField = regexp.MustCompile(`<([^<>]*)>`)

// Paths returns the fields that the pattern uses.
func (p Pattern) Paths() (paths []Path) {
	for _, match := range patternField.FindAllStringSubmatch(string(p), -1) {
		for field := range strings.SplitSeq(match[1], "|") {
			paths = append(paths, Path(field))
		}
	}
	return paths
}

// Fill returns a name for each value of the pattern's fields. A field that is a map gives its keys.
func (p Pattern) Fill(content any) (names []string) {
	at := patternField.FindStringSubmatchIndex(string(p))
	if at == nil {
		return []string{string(p)}
	}
	var values []string
	for field := range strings.SplitSeq(string(p[at[2]:at[3]]), "|") {
		for _, match := range Path(field).In(content) {
			if entries, isMap := match.Value.(map[string]any); isMap {
				values = append(values, slices.Sorted(maps.Keys(entries))...)
			} else if match.Text() != "" {
				values = append(values, match.Text())
			}
		}
		if len(values) > 0 {
			break
		}
	}
	for _, rest := range p[at[1]:].Fill(content) {
		for _, value := range values {
			names = append(names, string(p[:at[0]])+value+rest)
		}
	}
	return names
}
