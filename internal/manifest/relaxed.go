package manifest

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// relaxedJSON returns the strict form of JSON that has comments, trailing commas or line breaks in strings,
// as ARM templates do. It returns nil for any other text, and for a Kubernetes object, which kubectl would
// not read so. Lines stay where they are.
func relaxedJSON(text []byte) []byte {
	if start := bytes.TrimLeft(text, whitespace); !startsAsJSON(start) && !bytes.HasPrefix(start, []byte("/")) || gjson.ValidBytes(text) {
		return nil
	}
	strict := make([]byte, 0, len(text))
	comma := -1 // Where the last comma is, while only blanks follow it.
	for len(text) > 0 {
		length := 1
		switch {
		case text[0] == '"':
			length, comma = stringLength(text), -1
			// The line breaks move behind the string.
			strict = append(strict, bytes.Map(breakToSpace, text[:length])...)
			strict = append(strict, bytes.Repeat([]byte("\n"), lineCount(text[:length]))...)
		case bytes.HasPrefix(text, []byte("//")):
			line, _, _ := bytes.Cut(text, []byte("\n"))
			length = len(line)
		case bytes.HasPrefix(text, []byte("/*")):
			comment, _, closed := bytes.Cut(text[2:], []byte("*/"))
			if !closed {
				return nil
			}
			length = len(comment) + 4
			strict = append(append(strict, ' '), bytes.Repeat([]byte("\n"), lineCount(comment))...)
		default:
			if comma >= 0 && (text[0] == '}' || text[0] == ']') {
				strict[comma] = ' '
			}
			if text[0] == ',' {
				comma = len(strict)
			} else if !bytes.ContainsAny(text[:1], whitespace) {
				comma = -1
			}
			strict = append(strict, text[0])
		}
		text = text[length:]
	}
	isJSON := startsAsJSON(strict) && gjson.ValidBytes(strict)
	if !isJSON || gjson.GetBytes(strict, "kind").Exists() || gjson.GetBytes(strict, "0.kind").Exists() {
		return nil
	}
	return strict
}

func stringLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func breakToSpace(r rune) rune {
	if r == '\n' || r == '\r' || r == '\t' {
		return ' '
	}
	return r
}
