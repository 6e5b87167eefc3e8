package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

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
	head, _ := s.in.Peek(4)
	if !startsWithMarker(head) {
		return false
	}
	_, _ = s.in.Discard(3)
	return true
}

func startsWithMarker(line []byte) bool {
	marked := bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))
	return marked && (len(line) == 3 || bytes.ContainsAny(line[3:4], whitespace))
}
