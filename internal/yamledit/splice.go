package yamledit

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// place is a node and what holds it.
type place struct {
	node *yaml.Node
	// up is nil for a document's root. Index is the node's among up.node.Content.
	up    *place
	index int
}

func (p *place) key() *yaml.Node {
	if p.up == nil || p.up.node.Kind != yaml.MappingNode {
		return nil
	}
	return p.up.node.Content[p.index-1]
}

func (p *place) inFlow() bool { return p.up != nil && isFlow(p.up.node) }

// find follows a path as far as it is written, and returns the steps that are left.
func (s *source) find(document int, path Path) (*place, Path, error) {
	at := &place{node: s.roots[document]}
	for ; len(path) > 0; path = path[1:] {
		if at.node.Kind == yaml.AliasNode || s.shared[at.node] {
			return nil, nil, ErrShared
		}
		child := -1
		if index, isIndex := path[0].(int); isIndex && at.node.Kind == yaml.SequenceNode && index < len(at.node.Content) {
			child = index
		}
		for i := 0; at.node.Kind == yaml.MappingNode && i < len(at.node.Content); i += 2 {
			if key := at.node.Content[i]; key.Value == path[0] && !isMerge(key) {
				child = i + 1
			}
		}
		if child < 0 {
			return at, path, nil
		}
		at = &place{node: at.node.Content[child], up: at, index: child}
	}
	isShared := at.node.Kind == yaml.AliasNode
	walk(at.node, func(node *yaml.Node) { isShared = isShared || s.shared[node] })
	if isShared {
		return nil, nil, ErrShared
	}
	return at, nil, nil
}

// splice makes an edit that is known to fit the content, and to change it.
func (s *source) splice(document int, edit Edit) ([]byte, error) {
	value := edit.value
	if edit.op == add {
		value = []any{value}
	}
	if len(s.roots) == 0 || isAbsent(s.roots[document]) {
		return s.fillDocument(document, nest(edit.Path, value)), nil
	}
	at, rest, err := s.find(document, edit.Path)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		if _, merged := edit.Path[:len(edit.Path)-len(rest)+1].In(s.contents()[document]); merged {
			return nil, ErrShared
		}
	}
	switch {
	case edit.op == remove:
		return s.remove(at), nil
	case edit.op == rename:
		return s.replaceRange(s.start(at.key()), s.end(at.key()), s.scalar(edit.value, at.key().Style)), nil
	case len(at.node.Content) > 0 && (len(rest) > 0 || edit.op == add):
		return s.extend(at.node, nest(rest, value)), nil
	}
	return s.replace(at, nest(rest, value)), nil
}

// nest wraps a value in a mapping for each key.
func nest(keys Path, value any) any {
	for _, key := range slices.Backward(keys) {
		value = map[string]any{key.(string): value}
	}
	return value
}

func (s *source) replaceRange(from, to int, text string) []byte {
	return slices.Concat(s.text[:min(from, len(s.text))], []byte(text), s.text[min(max(from, to), len(s.text)):])
}

// below joins lines so that they follow the end of another.
func (s *source) below(lines []string, indent int) string {
	var text strings.Builder
	for _, line := range indented(lines, indent) {
		text.WriteString(s.lineBreak + line)
	}
	return text.String()
}

func (s *source) fillDocument(document int, value any) []byte {
	at, text := len(s.text), strings.Join(s.lines(value), s.lineBreak)+s.lineBreak
	if document+1 < len(s.roots) {
		at = s.lineStarts[min(s.firstLines[document+1], len(s.lineStarts))-1]
	}
	if s.column(at) > 0 {
		text = s.lineBreak + text
	}
	return s.replaceRange(at, at, text)
}

// extend adds the one entry or item of more to a collection that has some.
func (s *source) extend(collection *yaml.Node, more any) []byte {
	last, first := len(collection.Content)-1, len(collection.Content)-1
	if collection.Kind == yaml.MappingNode {
		first--
	}
	if isFlow(collection) {
		text, separator := s.flow(more), " "
		if start := s.start(collection.Content[first]); s.startsLine(start) {
			separator = s.lineBreak + string(s.text[start-s.column(start):start])
		}
		end := s.end(collection.Content[last])
		return s.replaceRange(end, end, ","+separator+text[1:len(text)-1])
	}
	indent := s.column(s.body(collection))
	if collection.Kind == yaml.MappingNode {
		indent = s.column(s.start(collection.Content[first]))
	}
	// Comments that are indented further belong to the last entry.
	end := s.lineEnd(s.end(collection))
	for next := s.nextLine(end); next < len(s.text); next = s.nextLine(end) {
		if line := s.line(next); indentOf(line) <= indent || !strings.HasPrefix(strings.TrimSpace(line), "#") {
			break
		}
		end = s.lineEnd(next)
	}
	return s.replaceRange(end, end, s.below(s.lines(more), indent))
}

// replace puts a value in a node's place. A comment beside the old value's first line stays there.
func (s *source) replace(at *place, value any) []byte {
	from, to := s.start(at.node), s.end(at.node)
	if at.inFlow() || at.up == nil && isFlow(at.node) {
		text := s.flow(value)
		if isAbsent(at.node) {
			text = " " + text
		} else if _, isText := value.(string); isText && !s.json {
			text = s.scalar(value, at.node.Style|yaml.FlowStyle)
		}
		return s.replaceRange(from, to, text)
	}
	if at.up == nil {
		return s.replaceRange(from, to, strings.Join(s.lines(value), s.lineBreak))
	}
	var indent, marker int
	var head string
	var rest []string
	if key := at.key(); key != nil {
		indent, marker = s.column(s.start(key)), s.skipBlank(s.end(key))
		head, rest = s.entryValue(value, at.node.Style)
	} else {
		marker = s.dash(at.up.node, at.index)
		indent = s.column(marker)
		head, rest = s.itemValue(value, at.node.Style)
	}
	marker = min(marker+1, len(s.text))
	to = max(to, marker)
	// What stays of the first line is its comment: after the old value, or before it if that is on later lines.
	gap, comment := " ", s.line(to)
	switch onFirstLine := from < s.lineEnd(marker); {
	case isAbsent(at.node):
	case isBlockScalar(at.node) && onFirstLine:
		comment = strings.TrimLeft(s.line(s.body(at.node)), "|>+-0123456789")
	case onFirstLine && from >= marker:
		gap = string(s.text[marker:from])
	case !onFirstLine:
		comment = s.line(marker)
	}
	if head != "" {
		head = gap + head
	}
	return s.replaceRange(marker, s.lineEnd(to), head+comment+s.below(rest, indent))
}

func (s *source) remove(at *place) []byte {
	parent, first := at.up.node, at.index
	var empty any = []any{}
	if parent.Kind == yaml.MappingNode {
		first, empty = first-1, map[string]any{}
	}
	isLast := at.index == len(parent.Content)-1
	if first == 0 && isLast {
		return s.replace(at.up, empty)
	}
	startOf := func(index int) int {
		if parent.Kind == yaml.SequenceNode && !isFlow(parent) {
			return s.dash(parent, index)
		}
		return s.start(parent.Content[index])
	}
	from, to := startOf(first), s.end(at.node)
	switch {
	case isFlow(parent) && isLast:
		return s.replaceRange(s.end(parent.Content[first-1]), to, "")
	case isFlow(parent) || !s.startsLine(from) && !isLast:
		return s.replaceRange(from, startOf(at.index+1), "")
	}
	return s.replaceRange(s.lineStart(from), s.nextLine(to), "")
}

// editInside edits the YAML in a string. In a | block only the lines that change are touched.
func (s *source) editInside(document int, want []any, outer Path, inner Edit) ([]byte, error) {
	held, _ := outer.In(want[document])
	old, isText := held.(string)
	if !isText && held != nil {
		return nil, errLayout
	}
	edited, err := applyOne([]byte(old), 0, inner)
	if err != nil || string(edited) == old {
		return s.text, err
	}
	whole := Edit{outer, set, string(edited)}
	if strings.TrimSpace(old) == "" {
		return applyOne(s.text, document, whole)
	}
	at, rest, err := s.find(document, outer)
	if err != nil {
		return nil, err
	} else if len(rest) > 0 || at.node.Style&yaml.LiteralStyle == 0 {
		return applyOne(s.text, document, whole)
	}
	if !strings.HasSuffix(old, "\n") {
		edited = bytes.TrimSuffix(edited, []byte("\n"))
	}
	changed := s.replaceLines(at.node, strings.Split(old, "\n"), strings.Split(string(edited), "\n"))
	if want[document], err = (Edit{outer, set, string(edited)}).On(want[document]); err != nil {
		return nil, err
	}
	return changed, verify(changed, want)
}

func (s *source) replaceLines(block *yaml.Node, before, after []string) []byte {
	indent, _ := s.blockScalar(block)
	// Each line is taken with the break before it, so that the last one of a file needs none.
	from := s.lineEnd(s.body(block))
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after, from = before[1:], after[1:], s.lineEnd(s.nextLine(from))
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	to := from
	for range before {
		to = s.lineEnd(s.nextLine(to))
	}
	return s.replaceRange(from, to, s.below(after, indent))
}
