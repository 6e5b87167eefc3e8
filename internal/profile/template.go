package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/kube"
)

// Template is any YAML value. Its strings may hold ${expressions}; one that is nothing else takes the
// expression's type. A key or an item whose value is null is left out.
type Template struct {
	line int
	// At most one of these is set.
	literal any
	parts   []part
	items   []Template
	fields  map[string]Template
}

// part is a piece of a string.
type part struct {
	text       string
	expression *expression
	// phrase is the text, where the plain format has found subjects in it.
	phrase phrase
}

func (t Template) isSet() bool { return t.line > 0 }

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Template) UnmarshalYAML(node *yaml.Node) error {
	// The library refuses aliases that nest without end or multiply.
	var plain any
	if err := node.Decode(&plain); err != nil {
		return err
	}
	return t.read(node)
}

func (t *Template) read(node *yaml.Node) (err error) {
	t.line = node.Line
	switch node.Kind {
	case yaml.AliasNode:
		return t.read(node.Alias)
	case yaml.SequenceNode:
		t.items = make([]Template, len(node.Content))
		for i, item := range node.Content {
			err = errors.Join(err, t.items[i].read(item))
		}
		return err
	case yaml.MappingNode:
		t.fields = map[string]Template{}
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!merge" {
				return fmt.Errorf("line %d: a template has no merge keys; use the function merge", pair[0].Line)
			}
			var field Template
			err = errors.Join(err, field.read(pair[1]))
			t.fields[pair[0].Value] = field
		}
		return err
	}
	if node.Tag != "!!str" && node.Tag != "!!timestamp" {
		return node.Decode(&t.literal)
	}
	t.parts, err = splitParts(strings.TrimSuffix(node.Value, "\n"), node.Line)
	return err
}

// splitParts finds the expressions of a string. $${ stands for ${.
func splitParts(text string, line int) ([]part, error) {
	var parts []part
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found && (before != "" || parts == nil) {
			return append(parts, part{text: before}), nil
		} else if !found {
			return parts, nil
		}
		if strings.HasSuffix(before, "$") {
			parts, text = append(parts, part{text: before + "{"}), rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return nil, fmt.Errorf("line %d: ${ is never closed", line)
		}
		if before != "" {
			parts = append(parts, part{text: before})
		}
		parts, text = append(parts, part{expression: newExpression(rest[:end], line)}), rest[end+1:]
	}
}

func closingBrace(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}

func (t Template) isExpression() bool { return len(t.parts) == 1 && t.parts[0].expression != nil }

// expressions returns all that it holds.
func (t Template) expressions() (all []*expression) {
	for _, part := range t.parts {
		if part.expression != nil {
			all = append(all, part.expression)
		}
	}
	for _, item := range t.items {
		all = append(all, item.expressions()...)
	}
	for _, key := range slices.Sorted(maps.Keys(t.fields)) {
		all = append(all, t.fields[key].expressions()...)
	}
	return all
}

// value goes on past a failure, so that the error holds every cause and the result all that could be worked out.
func (s *scope) value(t Template) (any, error) {
	var failures []error
	switch {
	case t.isExpression():
		return s.evaluate(t.parts[0].expression)
	case len(t.parts) == 1 && t.parts[0].phrase != nil && !s.trial.quotes:
		return s.trial.typed(t.parts[0].phrase)
	case t.parts != nil:
		return s.interpolate(t.parts)
	case t.items != nil:
		items := []any{}
		for _, template := range t.items {
			item, err := s.value(template)
			if failures = append(failures, err); item != nil {
				items = append(items, item)
			}
		}
		return items, errors.Join(failures...)
	case t.fields != nil:
		fields := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(t.fields)) {
			field, err := s.value(t.fields[key])
			if failures = append(failures, err); field != nil {
				fields[key] = field
			}
		}
		return fields, errors.Join(failures...)
	}
	return t.literal, nil
}

func (s *scope) interpolate(parts []part) (any, error) {
	var text strings.Builder
	for _, part := range parts {
		var value any = part.text
		var err error
		switch {
		case part.expression != nil:
			value, err = s.evaluate(part.expression)
		case part.phrase != nil && s.trial.quotes:
			value = s.trial.quote(part.phrase)
		case part.phrase != nil:
			value, err = s.trial.typed(part.phrase)
		}
		if err != nil {
			return nil, err
		} else if value != nil {
			fmt.Fprint(&text, value)
		}
	}
	return text.String(), nil
}

// reading works out several templates and keeps the first failure, as a bufio.Scanner does.
type reading struct {
	*scope
	err error
}

func read[T any](r *reading, t Template, unset T, what string) T {
	if !t.isSet() || r.err != nil {
		return unset
	}
	var value any
	if value, r.err = r.value(t); r.err != nil || value == nil {
		return unset
	}
	typed, fits := value.(T)
	if !fits {
		r.err = fmt.Errorf("%s:%d: the result is not %s", r.file, t.line, what)
	}
	return typed
}

func (r *reading) text(t Template) string { return read(r, t, "", "a string") }

// holds is true of a condition that is not set, and false after a failure.
func (r *reading) holds(t Template) bool {
	return read(r, t, !t.isSet(), "true or false") && r.err == nil
}

func (r *reading) number(t Template) int64 {
	var number int64
	if value := read[any](r, t, nil, "a value"); r.err == nil && kube.ConvertJSON(value, &number) != nil {
		r.err = fmt.Errorf("%s:%d: the result is not a whole number", r.file, t.line)
	}
	return number
}

func (r *reading) list(t Template) []any { return read[[]any](r, t, nil, "a list") }

func (r *reading) object(t Template) map[string]any {
	return read[map[string]any](r, t, nil, "an object")
}

// each gives one item for a forEach that is not set.
func (r *reading) each(forEach Template) []any {
	if !forEach.isSet() {
		return []any{nil}
	}
	return r.list(forEach)
}
