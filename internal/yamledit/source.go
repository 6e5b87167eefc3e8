package yamledit

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is a parsed text. The parser says where a node starts; where it ends is worked out here.
type source struct {
	text  []byte
	roots []*yaml.Node
	// firstLines are those of the documents, and lineStarts the offsets of all lines.
	firstLines, lineStarts []int
	// shared holds the anchors that an alias uses.
	shared map[*yaml.Node]bool
	style
}

const byteOrderMark = "\uFEFF"

func parse(text []byte) (parsed *source, err error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the text is not in UTF-8")
	}
	s := &source{text: text, shared: map[*yaml.Node]bool{}}
	masked := forParser(text)
	documents, err := parseDocuments(masked)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		s.roots, s.firstLines = append(s.roots, document.Content[0]), append(s.firstLines, document.Line)
		walk(document, func(node *yaml.Node) {
			if node.Kind == yaml.AliasNode {
				s.shared[node.Alias] = true
			}
		})
	}
	afterMark := func(at int) int { return len(text) - len(bytes.TrimPrefix(text[at:], []byte(byteOrderMark))) }
	s.lineStarts = []int{afterMark(0)}
	for at, r := range string(text) {
		if r == '\n' {
			s.lineStarts = append(s.lineStarts, afterMark(at+1))
		} else if r == '\r' && s.byteAt(at+1) != '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			s.lineStarts = append(s.lineStarts, at+utf8.RuneLen(r))
		}
	}
	s.style = styleOf(masked, s.roots)
	return s, nil
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

func (s *source) byteAt(at int) byte {
	if at < 0 || at >= len(s.text) {
		return 0
	}
	return s.text[at]
}

// start is the offset of a node, or of its anchor or tag.
func (s *source) start(node *yaml.Node) int {
	if node.Line > len(s.lineStarts) {
		return len(s.text)
	}
	at := s.lineStarts[max(node.Line, 1)-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(s.text[at:])
		at += size
	}
	return at
}

// body is the offset of a node after its anchor and tag.
func (s *source) body(node *yaml.Node) int {
	at := s.start(node)
	for _, has := range []bool{node.Anchor != "", node.Style&yaml.TaggedStyle != 0} {
		for has && at < len(s.text) && !isSpace(s.text[at]) && s.text[at] != ',' {
			at++
		}
		if has && !isAbsent(node) {
			at = s.skipBlank(at)
		}
	}
	return at
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func isAbsent(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func isBlockScalar(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// skipBlank passes white space and comments.
func (s *source) skipBlank(at int) int {
	for at < len(s.text) && (isSpace(s.text[at]) || s.text[at] == '#') {
		if s.text[at] == '#' {
			at = s.lineEnd(at)
		} else {
			at++
		}
	}
	return at
}

func (s *source) lineStart(at int) int {
	index, exact := slices.BinarySearch(s.lineStarts, at)
	if !exact {
		index--
	}
	return s.lineStarts[max(index, 0)]
}

// lineEnd is the offset of the line break that follows.
func (s *source) lineEnd(at int) int {
	if length := bytes.IndexAny(s.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(s.text)
}

func (s *source) nextLine(at int) int {
	if at = s.lineEnd(at); s.byteAt(at) == '\r' && s.byteAt(at+1) == '\n' {
		at++
	}
	return min(at+1, len(s.text))
}

func (s *source) line(start int) string { return string(s.text[start:s.lineEnd(start)]) }

func (s *source) column(at int) int { return max(at-s.lineStart(at), 0) }

// startsLine reports whether only indentation comes before an offset.
func (s *source) startsLine(at int) bool {
	return len(bytes.TrimLeft(s.text[at-s.column(at):at], " \t")) == 0
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// end is the offset after a node's last byte.
func (s *source) end(node *yaml.Node) int {
	at := s.body(node)
	switch {
	case node.Kind == yaml.AliasNode:
		return min(at+len("*"+node.Value), len(s.text))
	case isFlow(node):
		if at++; len(node.Content) > 0 {
			at = s.end(node.Content[len(node.Content)-1])
		}
		for at = s.skipBlank(at); s.byteAt(at) == ',' || s.byteAt(at) == ':'; {
			at = s.skipBlank(at + 1)
		}
		return min(at+1, len(s.text))
	case len(node.Content) > 0:
		return s.end(node.Content[len(node.Content)-1])
	case isBlockScalar(node):
		_, end := s.blockScalar(node)
		return end
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.quotedEnd(at)
	}
	// A plain scalar may be folded over lines.
	for _, word := range strings.Fields(node.Value) {
		at += max(bytes.Index(s.text[at:], []byte(word))+len(word), 0)
		at = min(at, len(s.text))
	}
	return at
}

func (s *source) quotedEnd(at int) int {
	quote := s.byteAt(at)
	for at++; at < len(s.text); at++ {
		switch b := s.text[at]; {
		case b == '\\' && quote == '"', b == '\'' && quote == '\'' && s.byteAt(at+1) == '\'':
			at++
		case b == quote:
			return at + 1
		}
	}
	return len(s.text)
}

// blockScalar returns the indentation of a | or > block, and the end of its last line.
func (s *source) blockScalar(node *yaml.Node) (indent, end int) {
	header := s.body(node)
	indicators, _, _ := strings.Cut(s.line(header), " ")
	end, indent = header+len(indicators), -1
	first := strings.TrimSpace(node.Value)
	if first == "" {
		return 0, end
	}
	lead := node.Value[:strings.Index(node.Value, first)]
	lead = lead[strings.LastIndex(lead, "\n")+1:]
	for at := s.nextLine(header); at < len(s.text); at = s.nextLine(at) {
		line := s.line(at)
		blank := strings.TrimSpace(line) == ""
		if indent < 0 && !blank {
			indent = max(indentOf(line)-indentOf(lead), 0)
		}
		if !blank && indentOf(line) < indent {
			break
		}
		if !blank || strings.Contains(indicators, "+") || indent >= 0 && len(line) > indent {
			end = s.lineEnd(at)
		}
	}
	return max(indent, 0), end
}

// dash is the offset of the - before an item of a block list.
func (s *source) dash(list *yaml.Node, index int) int {
	if index == 0 {
		return s.body(list)
	}
	return s.skipBlank(s.end(list.Content[index-1]))
}
