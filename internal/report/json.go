// Package report writes findings for people and for programs. It decides nothing.
package report

import (
	"encoding/json"
	"io"
)

// JSON writes one indented document.
func JSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
