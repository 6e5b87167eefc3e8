package report

import (
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

// Codes lists each code with its summary.
func Codes(entries []finding.Entry) string {
	width := 0
	for _, entry := range entries {
		width = max(width, len(entry.Code))
	}
	var out strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&out, "%-*s  %s\n", width, entry.Code, entry.Summary)
	}
	return out.String()
}

// Explanation is the text on one code.
func Explanation(entry finding.Entry, style Style) string {
	page := []string{style.Painted(Bold, string(entry.Code)+": "+entry.Summary)}
	for _, paragraph := range append(strings.Split(entry.Explanation, "\n\n"), "What to do: "+entry.Advice) {
		page = append(page, strings.Join(style.Wrap(paragraph, 0), "\n"))
	}
	return strings.Join(page, "\n\n") + "\n"
}
