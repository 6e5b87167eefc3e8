// Package report writes findings for people and for programs. It decides nothing.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// JSON writes one indented document.
func JSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(inertWriter{w})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// JSONLine encodes a value on one line, without its end.
func JSONLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return InertJSON(bytes.TrimSpace(line.Bytes())), err
}

// inertWriter relies on a json.Encoder writing each value at once.
type inertWriter struct{ io.Writer }

func (w inertWriter) Write(encoded []byte) (int, error) {
	if _, err := w.Writer.Write(InertJSON(encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// InertJSON escapes what JSON allows in a string, but a terminal or a CI runner would act on, or YAML would refuse.
// The values stay the same.
func InertJSON(encoded []byte) []byte {
	var escaped []byte
	done := 0
	for i := 0; i < len(encoded); i++ {
		if b := encoded[i]; b < unicode.MaxASCII && b != '#' {
			continue
		}
		r, size := utf8.DecodeRune(encoded[i:])
		if isUnprintable(r) || bytes.HasPrefix(encoded[i:], []byte("##[")) || bytes.HasPrefix(encoded[i:], []byte("##vso[")) {
			escaped = fmt.Appendf(append(escaped, encoded[done:i]...), `\u%04x`, r)
			done = i + size
		}
		i += size - 1
	}
	if done == 0 {
		return encoded
	}
	return append(escaped, encoded[done:]...)
}
