package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const readBuffer = 64 << 10

// plainText undoes gzip, UTF-16 and lines that end in a bare carriage return.
func plainText(r io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(r, readBuffer)
	head, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch string(head) {
	case "\x1f\x8b":
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		return withLineFeeds(decodeUnicode(bufio.NewReaderSize(unzipped, readBuffer))), nil
	default:
		return withLineFeeds(decodeUnicode(buffered)), nil
	}
}

func decodeUnicode(r *bufio.Reader) *bufio.Reader {
	head, _ := r.Peek(2) // A read error comes back at the next read.
	var decoder transform.Transformer
	switch {
	case string(head) == "\xff\xfe", string(head) == "\xfe\xff":
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()
	case len(head) == 2 && head[0] != 0 && head[1] == 0:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	default:
		return r
	}
	return bufio.NewReaderSize(transform.NewReader(r, decoder), readBuffer)
}

func withLineFeeds(r *bufio.Reader) *bufio.Reader {
	head, _ := r.Peek(readBuffer)
	if bytes.ContainsRune(head, '\n') || !bytes.ContainsRune(head, '\r') {
		return r
	}
	toLineFeed := runes.Map(func(r rune) rune {
		if r == '\r' {
			return '\n'
		}
		return r
	})
	return bufio.NewReaderSize(transform.NewReader(r, toLineFeed), readBuffer)
}

// section reads a YAML stream up to its next document marker, where it reports io.EOF.
type section struct {
	in      *bufio.Reader
	line    int // of the next unread byte
	midLine bool
	ended   bool // at a marker or the end of the stream
	drained bool // at the end of the stream
	unread  []byte
}

// next moves past the marker, and reports whether anything follows.
func (s *section) next() bool {
	s.ended = s.drained
	return !s.drained
}

func (s *section) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.ended {
			return 0, io.EOF
		}
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *section) fill() error {
	if !s.midLine && s.skipMarker() {
		s.ended, s.midLine = true, true
		return nil
	}
	chunk, err := s.in.ReadSlice('\n')
	s.unread, s.midLine = chunk, err != nil
	switch {
	case err == nil:
		s.line++
	case errors.Is(err, io.EOF):
		s.ended, s.drained = true, true
	case !errors.Is(err, bufio.ErrBufferFull):
		return err
	}
	return nil
}

// skipMarker passes a `---` or `...` that starts the line. What follows it on the line starts the next document.
func (s *section) skipMarker() bool {
	// Files that were joined with cat carry a byte-order mark in the middle.
	if head, _ := s.in.Peek(3); string(head) == "\xef\xbb\xbf" {
		_, _ = s.in.Discard(3)
	}
	head, _ := s.in.Peek(4)
	if !bytes.HasPrefix(head, []byte("---")) && !bytes.HasPrefix(head, []byte("...")) {
		return false
	}
	if len(head) == 4 && !bytes.ContainsAny(head[3:], " \t\r\n") {
		return false
	}
	_, _ = s.in.Discard(3)
	return true
}
