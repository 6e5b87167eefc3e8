package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"github.com/willrun/willrun/internal/report"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// WriteJSON writes the report a violation at a time, each on a line of its own.
func (r *Report) WriteJSON(to io.Writer) error {
	out := &jsonWriter{Writer: bufio.NewWriterSize(to, 64<<10)}
	out.open("", reportv1.Audit{
		SchemaVersion: reportv1.SchemaVersion, Cluster: r.Cluster, Objects: r.Objects, Notes: r.Notes,
		Findings: reportv1.Each(r.Findings, reportv1.FindingOf), Gaps: reportv1.Each(r.Gaps, reportv1.GapOf),
	})
	for i, c := range r.Constraints {
		out.open(separator(i, "\n  "), reportv1.Constraint{
			Kind: c.Kind, Name: c.Name, Binding: c.Binding, Action: c.Action, Azure: (*reportv1.AzureOrigin)(c.Azure), Total: c.Total(),
		})
		written := 0
		for violation := range c.Violations() {
			out.write(separator(written, "\n    "), out.encode(violation.json()))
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

func (v Violation) json() reportv1.Violation {
	return reportv1.Violation{
		Object: reportv1.Object(v.Object), Message: v.Message, Explanation: v.Explanation,
		Action: v.Action, Owner: reportv1.Object(v.Owner),
	}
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

// open writes an object whose last field is a nil list, and leaves that list open for its items.
func (w *jsonWriter) open(before string, object any) {
	w.write(before, bytes.TrimSuffix(w.encode(object), []byte("null}")))
	w.write("[", nil)
}
