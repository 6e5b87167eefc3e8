// Package yamledit changes YAML and JSON text by splicing bytes. Whatever an edit does not name stays as it
// was written: comments, order, quoting, indentation and line ends.
package yamledit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Path leads to a value. Each step is a key (a string), an index (an int) or Inside.
type Path []any

type inside struct{}

// Inside is the step into a string that itself holds YAML, such as a `values: |` block.
var Inside any = inside{}

// To returns the path with more steps.
func (p Path) To(steps ...any) Path { return slices.Concat(p, steps) }

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch step := step.(type) {
		case string:
			text.WriteString("." + step)
		case int:
			fmt.Fprintf(&text, "[%d]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// In returns what the path leads to in decoded content. It does not go Inside.
func (p Path) In(value any) (any, bool) {
	for _, step := range p {
		found := false
		switch step := step.(type) {
		case string:
			entries, _ := value.(map[string]any)
			value, found = entries[step]
		case int:
			if items, _ := value.([]any); step >= 0 && step < len(items) {
				value, found = items[step], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

type operation int

const (
	set operation = iota
	add
	remove
	rename
)

// Edit is one change.
type Edit struct {
	Path  Path
	op    operation
	value any
}

// Set gives a path a value, and makes the mappings that lead to it. Parts that are equal already are left alone.
func Set(path Path, value any) Edit { return Edit{path, set, Plain(value)} }

// Append adds an item to the list at a path, which it makes if there is none.
func Append(path Path, item any) Edit { return Edit{path, add, Plain(item)} }

// Delete removes a key or an item, if it is there.
func Delete(path Path) Edit { return Edit{path, remove, nil} }

// Rename changes the last key of a path, and keeps its value and its place.
func Rename(path Path, key string) Edit { return Edit{path, rename, key} }

// Under returns the edit for a text in which its document is at the prefix.
func (e Edit) Under(prefix Path) Edit { return Edit{prefix.To(e.Path...), e.op, e.value} }

// ErrShared is the refusal of an edit that would reach other places through an anchor.
var ErrShared = errors.New("it is shared through a YAML anchor, so an edit would change other places too")

// Apply makes the edits in one of the text's documents, counted from 0. After each it parses the text again,
// and fails unless exactly what was meant has changed.
func Apply(text []byte, document int, edits ...Edit) ([]byte, error) {
	for _, edit := range edits {
		var err error
		if text, err = applyOne(text, document, edit); err != nil {
			return nil, fmt.Errorf("%s: %w", edit.Path, err)
		}
	}
	return text, nil
}

func applyOne(text []byte, document int, edit Edit) ([]byte, error) {
	before, err := parse(text)
	if err != nil {
		return nil, err
	}
	if document < 0 || document >= max(len(before.roots), 1) {
		return nil, fmt.Errorf("there is no document %d", document+1)
	}
	want := before.contents()
	if len(want) == 0 {
		want = []any{nil}
	}
	if at := slices.Index(edit.Path, Inside); at >= 0 {
		return before.editInside(document, want, edit.Path[:at], Edit{edit.Path[at+1:], edit.op, edit.value})
	}
	old := want[document]
	if want[document], err = edit.On(old); err != nil || reflect.DeepEqual(old, want[document]) {
		return text, err
	}
	if steps := edit.inSteps(old); steps != nil {
		for _, step := range steps {
			if text, err = applyOne(text, document, step); err != nil {
				return nil, err
			}
		}
		return text, nil
	}
	changed, err := before.splice(document, edit)
	if err != nil {
		return nil, err
	}
	return changed, verify(changed, want)
}

var errLayout = errors.New("the text is laid out in a way that cannot be edited without changing something else")

func verify(text []byte, want []any) error {
	after, err := parse(text)
	if err != nil || !reflect.DeepEqual(after.contents(), want) {
		return errLayout
	}
	return nil
}

// Document returns the index and the content of the document that holds a line, counted from 1.
func Document(text []byte, line int) (index int, content any, err error) {
	parsed, err := parse(text)
	if err != nil || len(parsed.roots) == 0 {
		return 0, nil, err
	}
	for i, start := range parsed.firstLines {
		if start <= line {
			index = i
		}
	}
	return index, parsed.contents()[index], nil
}

// Contents returns the plain content of each document.
func Contents(text []byte) ([]any, error) {
	parsed, err := parse(text)
	if err != nil {
		return nil, err
	}
	return parsed.contents(), nil
}
