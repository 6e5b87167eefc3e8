package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/limit"
)

// large reads a document that starts with head and is too big to hold: a List of a whole cluster.
func (s *stream) large(head []byte, rest io.Reader, line int) error {
	head, line = skipPreamble(head, line)
	if startsAsJSON(head) {
		return s.largeJSON(io.MultiReader(bytes.NewReader(head), rest), line)
	}
	if hasIndicator(head, '&') {
		// An item may refer to an anchor in another, so the List is read at once if the limit allows.
		more, err := io.ReadAll(io.LimitReader(rest, limit.YAMLDocument))
		if err != nil {
			return s.readError(err)
		}
		if head = slices.Concat(head, more); len(head) <= limit.YAMLDocument {
			return s.whole(head, line)
		}
	}
	return s.largeYAML(bufio.NewReaderSize(io.MultiReader(bytes.NewReader(head), rest), readBuffer), line)
}

var itemsKey = regexp.MustCompile(`^["']?items["']?:\s*(#.*\s*)?$`)

// largeYAML cuts a top-level sequence, or one under `items`, at its dashes. All other lines are read as one document.
func (s *stream) largeYAML(in *bufio.Reader, firstLine int) error {
	var envelope, item, dash, text []byte
	inItems, sawItems, itemLine := false, false, 0
	var of listType
	flush := func() error {
		if len(item) == 0 {
			return nil
		}
		text := bytes.Clone(item)
		item = item[:0]
		text[len(dash)-1] = ' '
		s.itemsOf = of
		defer func() { s.itemsOf = listType{} }()
		return s.whole(text, itemLine)
	}
	for line := firstLine; ; line++ {
		var err error
		if text, err = appendLine(text[:0], in); err != nil && !errors.Is(err, io.EOF) {
			return s.readError(err)
		}
		content := bytes.TrimLeft(text, whitespace)
		inItems = inItems || line == firstLine && bytes.HasPrefix(text, []byte("-"))
		if inItems && dash == nil && bytes.HasPrefix(content, []byte("-")) {
			dash = bytes.Clone(text[:len(text)-len(content)+1])
		}
		startsItem := inItems && dash != nil && bytes.HasPrefix(text, dash)
		startsKey := !startsItem && len(content) == len(text) && len(content) > 0 && content[0] != '#'
		if startsItem || startsKey || len(text) == 0 {
			if err := flush(); err != nil {
				return err
			}
			itemLine = line
		}
		if len(text) == 0 {
			break
		}
		if startsKey {
			if inItems = itemsKey.Match(text); inItems {
				sawItems, of = true, listType{topLevelWord(envelope, "apiVersion"), topLevelWord(envelope, "kind")}
			}
		}
		if inItems && (startsItem || len(item) > 0) {
			item = append(item, text...)
		} else {
			envelope = append(envelope, text...)
		}
		if len(item) > limit.YAMLDocument {
			return documentTooLarge(s.source(itemLine))
		} else if len(envelope) > limit.YAMLDocument {
			return documentTooLarge(s.source(firstLine))
		}
	}
	if sawItems && !bytes.Contains(envelope, []byte("kind:")) {
		// kubectl writes the kind after the items.
		return fmt.Errorf("%s: the List has no kind; the file may be cut off", s.source(firstLine))
	}
	return s.whole(envelope, firstLine)
}

// largeJSON reads consecutive JSON values, and passes on the items of each as they come.
func (s *stream) largeJSON(in io.Reader, firstLine int) error {
	counter := &lineCounter{in: &unindented{in: in}, line: firstLine}
	values := jsonValues{stream: s, decoder: json.NewDecoder(counter), lines: counter}
	for {
		token, err := values.decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return values.syntaxError(err)
		case token == json.Delim('['):
			err = values.items(listType{})
		case token == json.Delim('{'):
			err = values.object()
		default:
			err = values.syntaxError(errors.New("expected an object"))
		}
		if err != nil {
			return err
		}
	}
}

type jsonValues struct {
	*stream
	decoder *json.Decoder
	lines   *lineCounter
}

func (v jsonValues) line() int { return v.lines.lineAt(v.decoder.InputOffset()) }

func (v jsonValues) syntaxError(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return v.readError(io.ErrUnexpectedEOF)
	case limit.IsExceeded(err):
		return err
	case strings.Contains(err.Error(), "exceeded max depth"):
		return nestedTooDeeply(v.source(v.line()))
	}
	return fmt.Errorf("%s: invalid JSON: %w", v.source(v.line()), err)
}

func (v jsonValues) object() error {
	line := v.line()
	envelope := []byte("{")
	for v.decoder.More() {
		token, err := v.decoder.Token()
		if err != nil {
			return v.syntaxError(err)
		}
		key, _ := token.(string)
		value := json.RawMessage("[]")
		if key == "items" {
			err = v.list(listType{gjson.GetBytes(envelope, "apiVersion").Str, gjson.GetBytes(envelope, "kind").Str})
		} else if err = v.decoder.Decode(&value); err != nil {
			err = v.syntaxError(err)
		}
		if err != nil {
			return err
		}
		if len(envelope) > 1 {
			envelope = append(envelope, ',')
		}
		envelope = append(append(gjson.AppendJSONString(envelope, key), ':'), value...)
	}
	if _, err := v.decoder.Token(); err != nil {
		return v.syntaxError(err)
	}
	if tooDeep(envelope) >= 0 {
		return nestedTooDeeply(v.source(line))
	}
	// The envelope has lost the lines of its keys.
	data, err := v.asSent(append(envelope, '}'), func(int) Source { return v.source(line) })
	if err != nil {
		return err
	}
	return v.emit(Document{JSON: data, Source: v.source(line)})
}

func (v jsonValues) list(of listType) error {
	token, err := v.decoder.Token()
	switch {
	case err != nil:
		return v.syntaxError(err)
	case token == nil:
		return nil
	case token != json.Delim('['):
		return v.syntaxError(errors.New("items is not a list"))
	}
	return v.items(of)
}

func (v jsonValues) items(of listType) error {
	v.itemsOf = of
	defer func() { v.itemsOf = listType{} }()
	for v.decoder.More() {
		var item json.RawMessage
		if err := v.decoder.Decode(&item); err != nil {
			return v.syntaxError(err)
		}
		line := v.line() - lineCount(item)
		if tooDeep(item) >= 0 {
			return nestedTooDeeply(v.source(line))
		}
		if err := v.jsonValue(item, line); err != nil {
			return err
		}
	}
	if _, err := v.decoder.Token(); err != nil {
		return v.syntaxError(err)
	}
	return nil
}

// lineCounter tells the line of an offset that a decoder has reached, though the decoder reads ahead.
type lineCounter struct {
	in        io.Reader
	uncounted bytes.Buffer
	offset    int64
	line      int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.uncounted.Write(p[:n])
	return n, err
}

// lineAt takes offsets that never decrease.
func (c *lineCounter) lineAt(offset int64) int {
	c.line += lineCount(c.uncounted.Next(int(offset - c.offset)))
	c.offset = offset
	return c.line
}
