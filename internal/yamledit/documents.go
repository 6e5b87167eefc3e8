package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/manifest"
)

var (
	documentStart = regexp.MustCompile(`^---(\s|$)`)
	documentEnd   = regexp.MustCompile(`^\.\.\.(\s|$)`)
)

// forParser gives the text that package manifest reads a form that the parser takes, with every line and column kept:
// a tool's messages become comments, a `...` that a document follows becomes `---`, and byte-order marks go.
func forParser(text []byte) []byte {
	var masked []byte
	inDocument, ended := false, -1
	for line := range bytes.Lines(text) {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		at, content := len(masked), bytes.TrimSpace(line)
		masked = append(masked, line...)
		switch {
		case len(content) == 0 || content[0] == '#':
		case documentEnd.Match(line):
			inDocument, ended = false, at
		case !inDocument && manifest.IsChatter(line):
			masked[at] = '#'
		case documentStart.Match(line), !inDocument && line[0] == '%':
			inDocument, ended = false, -1
		case ended >= 0:
			copy(masked[ended:], "---")
			inDocument, ended = true, -1
		default:
			inDocument = true
		}
	}
	return masked
}

// parseDocuments returns the documents of a YAML stream, or of JSON values that follow each other.
func parseDocuments(text []byte) (documents []*yaml.Node, err error) {
	if documents := parseJSONValues(text); len(documents) > 1 {
		return documents, nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("the text does not parse: %w", err)
		}
		documents = append(documents, &document)
	}
}

// parseJSONValues returns nil unless the text is nothing but JSON objects and arrays.
func parseJSONValues(text []byte) (documents []*yaml.Node) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for linesBefore, counted := 0, 0; ; {
		var value json.RawMessage
		var document yaml.Node
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil || value[0] != '{' && value[0] != '[' || yaml.Unmarshal(value, &document) != nil {
			return nil
		}
		start := int(decoder.InputOffset()) - len(value)
		linesBefore, counted = linesBefore+bytes.Count(text[counted:start], []byte("\n")), start
		columnsBefore := utf8.RuneCount(text[bytes.LastIndexByte(text[:start], '\n')+1 : start])
		walk(&document, func(node *yaml.Node) {
			if node.Line == 1 {
				node.Column += columnsBefore
			}
			node.Line += linesBefore
		})
		documents = append(documents, &document)
	}
}

func isJSON(text []byte) bool {
	for decoder, values := json.NewDecoder(bytes.NewReader(text)), 0; ; values++ {
		if err := decoder.Decode(&json.RawMessage{}); err != nil {
			return values > 0 && errors.Is(err, io.EOF)
		}
	}
}
