package manifest

import (
	"bytes"
	"slices"
)

// chatter starts the lines that Helm and kubectl print before their output, and that a redirection saves with it.
var chatter = []string{"Pulled: ", "Digest: ", "WARNING: ", "Warning: ", "level=WARN ", "level=INFO ", "coalesce.go:", "walk.go:"}

// IsChatter reports whether a line before a document is a tool's message.
func IsChatter(line []byte) bool {
	return slices.ContainsFunc(chatter, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) })
}

// skipPreamble passes the lines that carry nothing: blanks, comments, directives and chatter.
func skipPreamble(text []byte, line int) ([]byte, int) {
	for len(text) > 0 {
		first, rest, _ := bytes.Cut(text, []byte("\n"))
		first = bytes.TrimLeft(first, whitespace)
		if len(first) > 0 && first[0] != '#' && !bytes.HasPrefix(first, []byte("%YAML")) && !IsChatter(first) {
			break
		}
		text, line = rest, line+1
	}
	return text, line
}

// WithoutChatter returns a text with the chatter at its start blanked, so that its lines keep their numbers.
func WithoutChatter(text []byte) []byte {
	body, _ := skipPreamble(text, 1)
	var kept []byte
	for line := range bytes.Lines(text[:len(text)-len(body)]) {
		if IsChatter(line) {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return append(kept, body...)
}
