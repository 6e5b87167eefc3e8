package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/report"
)

// WriteJSON writes the report a violation at a time, each on a line of its own.
func (r *Report) WriteJSON(to io.Writer) error {
	out := &jsonWriter{Writer: bufio.NewWriterSize(to, 64<<10)}
	out.open("", struct {
		SchemaVersion int `json:"schemaVersion"`
		*Report
	}{finding.SchemaVersion, r}, "constraints")
	for i, c := range r.Constraints {
		out.open(separator(i, "\n  "), struct {
			*Constraint
			Total int `json:"totalViolations"`
		}{c, c.Total()}, "violations")
		written := 0
		for violation := range c.Violations() {
			out.write(separator(written, "\n    "), out.encode(violation))
			written++
		}
		out.write("]}", nil)
	}
	out.write("]}\n", nil)
	if out.err != nil {
		return out.err
	}
	return out.Flush()
}

func separator(index int, indent string) string {
	if index == 0 {
		return indent
	}
	return "," + indent
}

type jsonWriter struct {
	*bufio.Writer
	encoder
}

// encoder keeps the first error.
type encoder struct{ err error }

func (e *encoder) encode(value any) []byte {
	line, err := report.JSONLine(value)
	e.err = cmp.Or(e.err, err)
	return line
}

// write leaves errors to Flush, which returns the first.
func (w *jsonWriter) write(before string, encoded []byte) {
	_, _ = w.WriteString(before)
	_, _ = w.Write(encoded)
}

// open writes an object's fields, and the start of a list that is to be its last.
func (w *jsonWriter) open(before string, fields any, list string) {
	w.write(before, bytes.TrimSuffix(w.encode(fields), []byte("}")))
	w.write(`,"`+list+`":[`, nil)
}
