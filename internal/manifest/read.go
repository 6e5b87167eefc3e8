package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/limit"
)

// Reader turns a stream of YAML or JSON into objects, holding one at a time. Lists are unpacked.
type Reader struct {
	// Foreign receives each document that is no Kubernetes object. Without it such a document is an error.
	Foreign func(Document, *ForeignError) error
	// Generated marks text that a tool made. Its lines mean nothing to the user, and a repeated key
	// takes its last value, as it does when Helm installs it.
	Generated bool
	// Skim, if it is set, may take over the parsing of a YAML document.
	Skim Skimmer
	// Borrows, if it is set, names the objects of which nothing is kept once yield returns. Their memory is used again.
	Borrows func(*Object) bool
}

// StdinName is the file name that standard input has in sources and errors.
const StdinName = "<stdin>"

// streamedSize is the size from which a document is unpacked while it is read.
const streamedSize = 4 << 20

// Read calls yield for each object in r. The name is the file that sources and errors give.
func (r Reader) Read(name string, in io.Reader, yield func(*Object) error) error {
	return (&stream{Reader: r, name: name, yield: yield}).read(in)
}

// Parse returns all objects of a text.
func (r Reader) Parse(name string, text []byte) ([]*Object, error) {
	var objects []*Object
	keep := func(object *Object) error {
		objects = append(objects, object)
		return nil
	}
	err := (&stream{Reader: r, name: name, yield: keep, held: true}).read(bytes.NewReader(text))
	return objects, err
}

type stream struct {
	Reader
	name  string
	yield func(*Object) error
	// each, if it is set, takes the documents as they stand, in place of yield.
	each func(Document) error
	// itemsOf is the type of the large list whose item is being read.
	itemsOf listType
	// held means that the caller keeps all that is read, so that the limit for a file applies.
	held bool
	// piece bounds the document, or the item of a large one, that is being read. It starts near pieceLine.
	piece     allowance
	pieceLine int
	// spare is memory for the next document's text, and kept is set once someone may hold on to the present one's.
	spare []byte
	kept  bool
	plain plainJSON
}

func (s *stream) read(in io.Reader) error {
	text, saved, err := plainText(in)
	if err != nil {
		return s.readError(err)
	}
	if s.held && saved.zipped {
		text = bufio.NewReaderSize(withinFileLimit(s.name, text), readBuffer)
	}
	documents := &section{in: text, line: 1}
	s.piece = allowance{in: documents, exceeded: func() error { return documentTooLarge(s.source(s.pieceLine)) }}
	atOnce := streamedSize
	if s.each != nil {
		atOnce = math.MaxInt
	}
	var buffer bytes.Buffer
	for more := true; more; more = documents.next() {
		line := documents.line
		s.startPiece(line)
		buffer.Reset()
		if _, err := buffer.ReadFrom(io.LimitReader(&s.piece, int64(atOnce))); err != nil {
			return s.readError(err)
		}
		if buffer.Len() < atOnce {
			err = s.wholeCopy(buffer.Bytes(), line)
		} else {
			err = s.large(buffer.Bytes(), &s.piece, line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startPiece renews the allowance. Whatever cuts a large document into items must get here for each.
func (s *stream) startPiece(line int) { s.piece.left, s.pieceLine = limit.JSONDocument, line }

func (s *stream) readError(err error) error { return readError(s.name, err) }

func (s *stream) source(line int) Source {
	if s.Generated {
		line = 0
	}
	return Source{File: s.name, Line: line}
}

func (s *stream) document(data, text []byte, line int) Document {
	document := Document{JSON: data, Source: s.source(line)}
	if !s.Generated {
		document.written = newWrittenText(text, line)
	}
	return document
}

// wholeCopy is whole for a text that the caller will overwrite.
func (s *stream) wholeCopy(text []byte, line int) error {
	text, s.spare = append(s.spare[:0], text...), nil
	s.kept = s.Borrows == nil || s.Skim != nil
	err := s.whole(text, line)
	if !s.kept {
		s.spare = text
	}
	return err
}

// whole reads the text between two document markers.
func (s *stream) whole(text []byte, line int) error {
	s.startPiece(line)
	if err := s.checkLineEnds(text, line); err != nil {
		return err
	}
	// The parser takes a byte-order mark at the start of each document.
	if marker, rest, _ := bytes.Cut(text, []byte("\n")); bytes.HasPrefix(rest, []byte(byteOrderMark)) && len(bytes.TrimSpace(marker)) == 0 {
		text, line = rest[len(byteOrderMark):], line+1
	}
	text, line = skipPreamble(text, line)
	if len(text) == 0 {
		return nil
	}
	if startsAsJSON(text) || text[0] == '/' {
		if at := tooDeep(text); at >= 0 {
			return nestedTooDeeply(s.source(line + lineCount(text[:at])))
		}
	}
	if s.Foreign != nil || s.each != nil {
		if strict := relaxedJSON(text); strict != nil {
			text = strict
		}
	}
	if value := bytes.TrimRight(text, whitespace); s.Borrows != nil && s.plain.accepts(value) {
		return s.emitPlain(value, line)
	}
	if values := splitJSON(text); values != nil {
		for _, value := range values {
			if err := s.jsonValue(value, line); err != nil {
				return err
			}
			line += lineCount(value)
		}
		return nil
	}
	if s.Skim != nil {
		if taken, err := s.skim(text, line); taken || err != nil {
			return err
		}
	}
	data, err := s.yamlToJSON(text, line)
	if err != nil || string(data) == "null" {
		return err
	}
	if data[0] == '"' {
		if err := s.mistakenText(text, line); err != nil && s.Foreign == nil {
			return err
		}
	}
	return s.emit(s.document(s.itemsOf.complete(data), text, line))
}

const whitespace = " \t\r\n"

func lineCount(text []byte) int { return bytes.Count(text, []byte("\n")) }

func startsAsJSON(text []byte) bool {
	text = bytes.TrimLeft(text, whitespace)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// emitPlain takes the text that s.plain has accepted.
func (s *stream) emitPlain(text []byte, line int) error {
	document := s.document(s.itemsOf.complete(text), text, line)
	apiVersion, kind := s.plain.field(text, `"apiVersion"`), s.plain.field(text, `"kind"`)
	metadata := s.plain.field(text, `"metadata"`)
	if s.each != nil || apiVersion.Str == "" || kind.Str == "" || !metadata.IsObject() {
		return s.emit(document)
	}
	s.startPiece(line)
	object, err := document.identify(apiVersion, kind, metadata)
	if err != nil {
		return err
	}
	return s.emitObject(object)
}

// emit passes on a document's object, or each item of a list.
func (s *stream) emit(document Document) error {
	s.startPiece(document.Source.Line)
	if s.each != nil {
		return s.each(document)
	}
	if document.JSON[0] == '[' {
		return s.emitItems(document, "", gjson.ParseBytes(document.JSON), listType{})
	}
	object, err := document.Object()
	if foreign := (*ForeignError)(nil); errors.As(err, &foreign) && s.Foreign != nil {
		s.kept = true
		return s.Foreign(document, foreign)
	} else if err != nil {
		return err
	}
	return s.emitObject(object)
}

func (s *stream) emitObject(object *Object) error {
	if strings.HasSuffix(object.GVK.Kind, "List") {
		items := gjson.GetBytes(object.JSON, "items")
		if items.IsArray() || object.Name == "" {
			return s.emitItems(object.Document, "items", items, listType{object.GVK.GroupVersion().String(), object.GVK.Kind})
		}
	}
	s.kept = s.kept || s.Borrows == nil || !s.Borrows(object)
	return s.yield(object)
}

func (s *stream) emitItems(list Document, path string, items gjson.Result, of listType) error {
	for index, value := range items.Array() {
		itemPath := fmt.Sprintf("%s[%d]", path, index)
		item := Document{JSON: of.complete([]byte(value.Raw)), Source: list.Locate(itemPath), written: list.written.within(itemPath)}
		if err := s.emit(item); err != nil {
			return err
		}
	}
	return nil
}

// listType is a list's own apiVersion and kind.
type listType struct{ apiVersion, kind string }

// complete gives an item of a typed list, such as a PodList, the type that the API server leaves out.
func (l listType) complete(item []byte) []byte {
	kind := strings.TrimSuffix(l.kind, "List")
	if kind == "" || kind == l.kind || item[0] != '{' {
		return item
	}
	if gjson.GetBytes(item, "kind").Exists() || !gjson.GetBytes(item, "metadata").Exists() {
		return item
	}
	head := append(gjson.AppendJSONString([]byte(`{"apiVersion":`), l.apiVersion), `,"kind":`...)
	head = append(gjson.AppendJSONString(head, kind), ',')
	return append(head, item[1:]...)
}
