package manifest

import (
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// writtenText is a document as its author wrote it. It is parsed only if a field's line is asked for.
type writtenText struct {
	firstLine int
	root      func() *yaml.Node
}

func newWrittenText(text []byte, firstLine int) *writtenText {
	return &writtenText{firstLine: firstLine, root: sync.OnceValue(func() *yaml.Node {
		var document yaml.Node
		if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
			return nil
		}
		return document.Content[0]
	})}
}

// within narrows the text to the value at path.
func (w *writtenText) within(path string) *writtenText {
	if w == nil {
		return nil
	}
	return &writtenText{firstLine: w.firstLine, root: sync.OnceValue(func() *yaml.Node {
		node, _ := descend(w.root(), path)
		return node
	})}
}

// Locate returns where a field is written. The path is in the API server's notation, such as
// spec.containers[0].resources.limits[cpu]. A field that is not written is located at its nearest parent.
func (d Document) Locate(path string) Source {
	if len(d.patches) > 0 {
		d = d.writerOf(path)
	}
	if d.written == nil {
		return d.Source
	}
	_, line := descend(d.written.root(), path)
	if line == 0 {
		return d.Source
	}
	return Source{File: d.Source.File, Line: d.written.firstLine + line - 1}
}

// IsPatched reports whether other files than its own have written parts of the document.
func (d Document) IsPatched() bool { return len(d.patches) > 0 }

// descend follows path as far as it is written, and returns that value with the line of its key.
func descend(node *yaml.Node, path string) (*yaml.Node, int) {
	if node == nil {
		return nil, 0
	}
	line := node.Line
	for path != "" {
		child, childLine, rest := step(node, strings.TrimPrefix(path, "."))
		if child == nil {
			break
		}
		node, line, path = child, childLine, rest
	}
	return node, line
}

func step(node *yaml.Node, path string) (child *yaml.Node, line int, rest string) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.SequenceNode {
		digits, after, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if index, err := strconv.Atoi(digits); err == nil && index >= 0 && index < len(node.Content) {
			return node.Content[index], node.Content[index].Line, after
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil, 0, ""
	}
	// Keys such as labels hold dots, so the path is matched against the keys and not split.
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		for _, spelling := range []string{key.Value, "[" + key.Value + "]"} {
			after, found := strings.CutPrefix(path, spelling)
			ends := after == "" || after[0] == '.' || after[0] == '['
			if found && ends && spelling != "" && (child == nil || len(after) < len(rest)) {
				child, line, rest = node.Content[i+1], key.Line, after
			}
		}
	}
	return child, line, rest
}
