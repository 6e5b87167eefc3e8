package manifest

import (
	"bufio"
	"errors"
	"io"
)

// appendLine is ReadBytes into the caller's buffer.
func appendLine(line []byte, in *bufio.Reader) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// unindented drops the spaces that start a line, which are more than half of what `kubectl get -o json` writes.
// No line of JSON starts within a string.
type unindented struct {
	in       io.Reader
	inIndent bool
}

func (u *unindented) Read(p []byte) (kept int, err error) {
	for n := 0; kept == 0 && err == nil && len(p) > 0; {
		n, err = u.in.Read(p)
		inIndent := u.inIndent
		for _, char := range p[:n] {
			if char != ' ' || !inIndent {
				p[kept], inIndent = char, char == '\n'
				kept++
			}
		}
		u.inIndent = inIndent
	}
	return kept, err
}
