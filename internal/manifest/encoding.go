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
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/willrun/willrun/internal/limit"
)

const (
	readBuffer    = 64 << 10
	byteOrderMark = "\xef\xbb\xbf"
)

// Encoding is how a text was saved. The zero value is plain UTF-8.
type Encoding struct {
	zipped bool
	// characters is nil for UTF-8. A byte-order mark is a part of the text.
	characters      encoding.Encoding
	carriageReturns bool
}

// plainText undoes gzip, UTF-16, UTF-32 and lines that end in a bare carriage return.
func plainText(in io.Reader) (text *bufio.Reader, saved Encoding, err error) {
	text = bufio.NewReaderSize(in, readBuffer)
	head, err := text.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, saved, err
	}
	if saved.zipped = bytes.HasPrefix(head, []byte("\x1f\x8b")); saved.zipped {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, saved, err
		}
		text = bufio.NewReaderSize(unzipped, readBuffer)
		head, _ = text.Peek(4) // A read error comes back at the next read.
	}
	if saved.characters = wideEncoding(head); saved.characters != nil {
		text = bufio.NewReaderSize(transform.NewReader(text, saved.characters.NewDecoder()), readBuffer)
	}
	head, _ = text.Peek(readBuffer)
	if saved.carriageReturns = bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n'); saved.carriageReturns {
		text = bufio.NewReaderSize(transform.NewReader(text, runes.Map(returnToLineFeed)), readBuffer)
	}
	return text, saved, nil
}

func returnToLineFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// wideEncoding goes by the byte-order mark, or else by the zeros in a first character of ASCII, as YAML specifies.
func wideEncoding(head []byte) encoding.Encoding {
	switch start := string(head); {
	case len(start) < 2:
		return nil
	case len(start) == 4 && (start == "\xff\xfe\x00\x00" || start[0] != 0 && start[1:] == "\x00\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case len(start) == 4 && start[:2] == "\x00\x00" && start[3] != 0:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case start[:2] == "\xff\xfe", start[0] != 0 && start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case start[:2] == "\xfe\xff", start[0] == 0 && start[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Decode returns a file's text in UTF-8, and the way back. The lines stay as they are, and so does a byte-order mark.
func Decode(name string, data []byte) ([]byte, Encoding, error) {
	decoded, saved, err := plainText(bytes.NewReader(data))
	if err != nil {
		return nil, saved, readError(name, err)
	}
	if !saved.IsPlain() {
		if data, err = ReadAll(name, decoded); err != nil {
			return nil, saved, err
		}
	}
	if !utf8.Valid(data) {
		saved.characters = charmap.Windows1252
	}
	return validUTF8(data), saved, nil
}

// validUTF8 takes what is no Unicode for Windows-1252, which Windows PowerShell's Set-Content writes in the West.
// kubectl reads such a text too, though it loses the accents.
func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // It takes any byte.
	return text
}

// Text is Decode for a caller that only reads. It has no byte-order mark, at its start or where files were joined.
func Text(name string, data []byte) ([]byte, error) {
	text, _, err := Decode(name, data)
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\n"+byteOrderMark), []byte("\n")), err
}

// IsPlain reports whether the text is saved as it is read.
func (e Encoding) IsPlain() bool { return !e.zipped && e.characters == nil && !e.carriageReturns }

// IsZipped reports whether the text is compressed, so that saving it again may give other bytes.
func (e Encoding) IsZipped() bool { return e.zipped }

// Encode returns the bytes to save for a text.
func (e Encoding) Encode(text []byte) (data []byte, err error) {
	if data = text; e.carriageReturns {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r"))
	}
	if e.characters != nil {
		if data, err = e.characters.NewEncoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("its encoding, %s, lacks a character of the new text; save it as UTF-8", e.characters)
		}
	}
	if !e.zipped {
		return data, nil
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
