package manifest

import (
	"bytes"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/limit"
)

// allowance is a reader that fails once it has given so many bytes.
type allowance struct {
	in       io.Reader
	left     int
	exceeded func() error
}

func (a *allowance) Read(p []byte) (int, error) {
	n, err := a.in.Read(p)
	if a.left -= n; a.left < 0 {
		return 0, a.exceeded()
	}
	return n, err
}

func withinFileLimit(name string, in io.Reader) io.Reader {
	return &allowance{in: in, left: limit.File, exceeded: func() error { return fileTooLarge(name) }}
}

func fileTooLarge(name string) error {
	return limit.Exceeded("%s: it is larger than the limit of %s for a file", name, limit.Size(limit.File))
}

func documentTooLarge(at Source) error {
	return limit.Exceeded(
		"%s: the document is larger than the limit of %s for YAML, or %s for JSON; a List may be larger if its items are not",
		at, limit.Size(limit.YAMLDocument), limit.Size(limit.JSONDocument))
}

func nestedTooDeeply(at Source) error {
	return limit.Exceeded("%s: the document is nested deeper than the limit of %d levels", at, limit.Nesting)
}

func aliasesTooLarge(at Source) error {
	return limit.Exceeded("%s: the document's aliases expand past the limit; look for aliases of aliases", at)
}

// tooDeep returns the offset at which JSON passes the limit of nesting, or -1. It comes before any parser that recurses.
func tooDeep(text []byte) int {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= limit.Nesting {
		return -1
	}
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at += stringLength(text[at:]) - 1
		case '}', ']':
			depth = max(depth-1, 0)
		case '{', '[':
			if depth++; depth > limit.Nesting {
				return at
			}
		}
	}
	return -1
}

// checkExpansion refuses a YAML document that is too large, as it stands or with its aliases written out.
// The parser's own guard counts the values that aliases stand for, and not their bytes.
func checkExpansion(text []byte, at Source) error {
	if len(text) > limit.YAMLDocument {
		return documentTooLarge(at)
	}
	mayHaveAliases := hasIndicator(text, '&') && hasIndicator(text, '*')
	if mayHaveAliases && expandedSize(newWrittenText(text, 1).root(), map[*yaml.Node]int{}) > limit.YAMLDocument {
		return aliasesTooLarge(at)
	}
	return nil
}

// CheckAliases is for a text that goes to another parser, and need not be YAML. It fails only at a limit.
func CheckAliases(name string, text []byte) error {
	if !hasIndicator(text, '&') || !hasIndicator(text, '*') {
		return nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if parsed := decoder.Decode(&document) == nil; !parsed {
			return nil
		}
		if expandedSize(&document, map[*yaml.Node]int{}) > limit.YAMLDocument {
			return aliasesTooLarge(Source{File: name, Line: document.Line})
		}
	}
}

// hasIndicator reports whether an anchor or an alias may be in a text, which saves most documents a second parse.
func hasIndicator(text []byte, indicator byte) bool {
	for {
		at := bytes.IndexByte(text, indicator)
		if at < 0 || at+1 == len(text) {
			return false
		}
		if isNameByte(text[at+1]) && (at == 0 || !isNameByte(text[at-1])) {
			return true
		}
		text = text[at+1:]
	}
}

func isNameByte(b byte) bool {
	return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// expandedSize stops counting just past the limit.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	if node == nil {
		return 0
	} else if node.Kind == yaml.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), limit.YAMLDocument+1)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
