package manifest

import (
	"bytes"
	"fmt"
)

// Documents calls each for every YAML document or JSON value of a text, as it stands: lists are not unpacked, and
// nothing need be a Kubernetes object. Empty documents are left out. Of the reader's fields only Generated counts.
func (r Reader) Documents(name string, data []byte, each func(Document) error) error {
	documents := &stream{Reader: Reader{Generated: r.Generated}, name: name, each: each, held: true}
	return documents.read(bytes.NewReader(data))
}

// ParseDocuments returns what Documents finds.
func ParseDocuments(name string, data []byte) (documents []Document, err error) {
	err = Reader{}.Documents(name, data, func(document Document) error {
		documents = append(documents, document)
		return nil
	})
	return documents, err
}

// ParseDocument reads a file that holds one document, such as a configuration. The JSON of an empty one is null.
func ParseDocument(name string, data []byte) (Document, error) {
	documents, err := ParseDocuments(name, data)
	switch {
	case err != nil:
		return Document{}, err
	case len(documents) == 0:
		return Document{JSON: []byte("null"), Source: Source{File: name}}, nil
	case len(documents) > 1:
		return Document{}, fmt.Errorf("%s: a second document starts here, and the file may hold only one", documents[1].Source)
	}
	return documents[0], nil
}

// Written stands for YAML text that is no manifest, such as a values file, so that its keys can be located.
// The text starts at the given line. The document has no JSON.
func Written(text []byte, start Source) Document {
	return Document{Source: start, written: newWrittenText(text, start.Line)}
}

// Alone blanks the markers and messages around the only document of a text, for a parser that takes none.
// Comments stay, and so do the numbers of the lines.
func Alone(text []byte, only Document) []byte {
	var kept []byte
	number := 0
	for line := range bytes.Lines(text) {
		number++
		content := bytes.TrimSpace(line)
		isComment := bytes.HasPrefix(content, []byte("#"))
		if number < only.Source.Line && !isComment || number > only.Source.Line && startsWithMarker(line) {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}
