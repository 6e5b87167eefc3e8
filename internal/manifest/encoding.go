package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/willrun/willrun/internal/limit"
)

const (
	readBuffer    = 64 << 10
	leastBuffer   = 1 << 10
	byteOrderMark = "\xef\xbb\xbf"
)

// Encoding is how a text was saved, so that an edit can be saved alike. The zero value is plain UTF-8.
type Encoding struct {
	zipped bool
	// characters is nil if the file has no byte-order mark.
	characters encoding.Encoding
}

var marked = map[string]encoding.Encoding{
	byteOrderMark: unicode.UTF8,
	"\xff\xfe":    unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// plainText undoes gzip, and turns the bytes into text with the call that kubectl makes.
func plainText(in io.Reader) (text *bufio.Reader, saved Encoding, err error) {
	size := readBuffer
	if held, isHeld := in.(*bytes.Reader); isHeld {
		size = min(size, max(held.Len(), leastBuffer))
	}
	data := bufio.NewReaderSize(in, size)
	head, err := data.Peek(3)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, saved, err
	}
	if saved.zipped = bytes.HasPrefix(head, []byte("\x1f\x8b")); saved.zipped {
		unzipped, err := gzip.NewReader(data)
		if err != nil {
			return nil, saved, err
		}
		data = bufio.NewReaderSize(unzipped, readBuffer)
		head, _ = data.Peek(3) // A read error comes back at the next read.
	}
	for mark, characters := range marked {
		if bytes.HasPrefix(head, []byte(mark)) {
			saved.characters = characters
		}
	}
	decoded := transform.NewReader(data, unicode.BOMOverride(mostlyValid{unicode.UTF8.NewDecoder()}))
	return bufio.NewReaderSize(decoded, size), saved, nil
}

// mostlyValid copies valid UTF-8, which the decoder goes through byte by byte.
type mostlyValid struct{ transform.Transformer }

func (m mostlyValid) Transform(to, from []byte, atEOF bool) (written, read int, err error) {
	if len(from) <= len(to) && utf8.Valid(from) {
		return copy(to, from), len(from), nil
	}
	return m.Transformer.Transform(to, from, atEOF)
}

// Decode returns a file's text in UTF-8, and the way back. A byte-order mark stays, since a diff of the first line needs it.
func Decode(name string, data []byte) ([]byte, Encoding, error) {
	decoded, saved, err := plainText(bytes.NewReader(data))
	if err != nil {
		return nil, saved, readError(name, err)
	}
	text, err := ReadAll(name, decoded)
	if err == nil && saved.characters != nil {
		text = append([]byte(byteOrderMark), text...)
	}
	return text, saved, err
}

// Text is Decode for a caller that only reads. It has no byte-order mark.
func Text(name string, data []byte) ([]byte, error) {
	text, _, err := Decode(name, data)
	return bytes.TrimPrefix(text, []byte(byteOrderMark)), err
}

// IsZipped reports whether the text is compressed, so that saving it again may give other bytes.
func (e Encoding) IsZipped() bool { return e.zipped }

// Encode returns the bytes to save for a text.
func (e Encoding) Encode(text []byte) (data []byte, err error) {
	if data = text; e.characters != nil {
		data, err = e.characters.NewEncoder().Bytes(text)
	}
	if err != nil || !e.zipped {
		return data, err
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(data)
	err = errors.Join(err, zipper.Close())
	return zipped.Bytes(), err
}

func readError(name string, err error) error {
	switch {
	case limit.IsExceeded(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the file is cut off", name)
	}
	return fmt.Errorf("%s: %w", name, withoutPath(err))
}
