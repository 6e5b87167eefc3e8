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
func Explanation(entry finding.Entry, example finding.Example, style Style) string {
	page := []string{style.Painted(Bold, string(entry.Code)+": "+entry.Summary)}
	for _, paragraph := range append(strings.Split(entry.Explanation, "\n\n"), "What to do: "+entry.Advice, "Example: "+example.Situation) {
		page = append(page, strings.Join(style.Wrap(paragraph, 0), "\n"))
	}
	page = append(page, "    "+strings.Join(example.Diff, "\n    "))
	if example.IsFixed {
		page = append(page, finding.FixNote)
	}
	return strings.Join(page, "\n\n") + "\n"
}
