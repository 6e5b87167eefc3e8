package yamledit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// style is how a text's author writes, so that new lines look like the old.
type style struct {
	lineBreak string
	// mapIndent and listIndent are how far each stands in from its key.
	mapIndent, listIndent int
	json                  bool
}

func styleOf(text []byte, roots []*yaml.Node) style {
	found := style{lineBreak: "\n", listIndent: -1}
	if at := bytes.IndexByte(text, '\n'); at > 0 && text[at-1] == '\r' {
		found.lineBreak = "\r\n"
	}
	found.json = isJSON(text)
	for _, root := range roots {
		walk(root, func(node *yaml.Node) {
			for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
				key, value := node.Content[i], node.Content[i+1]
				switch step := value.Column - key.Column; {
				case isFlow(value) || value.Line == key.Line || step < 0:
				case value.Kind == yaml.MappingNode && found.mapIndent == 0:
					found.mapIndent = step
				case value.Kind == yaml.SequenceNode && found.listIndent < 0:
					found.listIndent = step
				}
			}
		})
	}
	if found.mapIndent = cmp.Or(found.mapIndent, 2); found.listIndent < 0 {
		found.listIndent = found.mapIndent
	}
	return found
}

// Marshal writes a value as a new YAML document.
func Marshal(value any) []byte {
	return []byte(strings.Join(styleOf(nil, nil).lines(Plain(value)), "\n") + "\n")
}

// leadingKeys come first, in the order in which people write Kubernetes objects.
var leadingKeys = []string{
	"apiVersion", "kind", "metadata", "name", "namespace", "target", "type", "key", "operator", "value", "effect", "requests",
}

func orderedKeys(entries map[string]any) []string {
	rank := func(key string) uint { return uint(slices.Index(leadingKeys, key)) }
	return slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

func indented(lines []string, indent int) []string {
	shifted := slices.Clone(lines)
	for i, line := range lines {
		if line != "" {
			shifted[i] = strings.Repeat(" ", indent) + line
		}
	}
	return shifted
}

// lines writes a value in block style.
func (st style) lines(value any) (lines []string) {
	join := func(marker, head string, rest []string) {
		lines = append(append(lines, strings.TrimSuffix(marker+" "+head, " ")), rest...)
	}
	entries, _ := value.(map[string]any)
	for _, key := range orderedKeys(entries) {
		head, rest := st.entryValue(entries[key], 0)
		join(st.scalar(key, 0)+":", head, rest)
	}
	items, _ := value.([]any)
	for _, item := range items {
		head, rest := st.itemValue(item, 0)
		join("-", head, rest)
	}
	if lines == nil {
		return []string{st.scalar(value, 0)}
	}
	return lines
}

// entryValue returns what follows a key on its line, and the lines below it.
func (st style) entryValue(value any, old yaml.Style) (head string, rest []string) {
	switch value := value.(type) {
	case map[string]any:
		if len(value) > 0 {
			return "", indented(st.lines(value), st.mapIndent)
		}
	case []any:
		if len(value) > 0 {
			return "", indented(st.lines(value), st.listIndent)
		}
	case string:
		if text, ends := strings.CutSuffix(value, "\n"); ends && fitsBlock(text) {
			return "|", indented(strings.Split(text, "\n"), st.mapIndent)
		}
	}
	return st.scalar(value, old), nil
}

func (st style) itemValue(value any, old yaml.Style) (head string, rest []string) {
	if _, isText := value.(string); isText {
		return st.scalar(value, old), nil
	}
	lines := st.lines(value)
	return lines[0], indented(lines[1:], len("- "))
}

func fitsBlock(text string) bool {
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, unprintable)
}

var plainText = regexp.MustCompile(`^(--?)?[\w/]([\w./=@+ -]*[\w./=@+-])?$`)

// scalar writes a value on one line. A string keeps the quotes of the one that it replaces.
func (st style) scalar(value any, old yaml.Style) string {
	switch value := value.(type) {
	case map[string]any, []any:
		return st.flow(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	case string:
		printable := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
		switch {
		case st.json:
			text, _ := json.Marshal(value) // A string always can be.
			return string(text)
		case old&yaml.SingleQuotedStyle != 0 && printable:
			return "'" + strings.ReplaceAll(value, "'", "''") + "'"
		case old&yaml.DoubleQuotedStyle == 0 && plainText.MatchString(value):
			// The library knows which words and numbers would be read as another type.
			if text, err := yaml.Marshal(value); err == nil && string(text) == value+"\n" {
				return value
			}
		}
		return strconv.Quote(value)
	}
	return "null"
}

// flow writes a value in flow style, which in a JSON text is JSON.
func (st style) flow(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range orderedKeys(value) {
			parts = append(parts, st.scalar(key, 0)+": "+st.flow(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, st.flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return st.scalar(value, 0)
}
