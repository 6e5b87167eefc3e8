package redact

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Forms returns the ways in which a message may quote a value: as it is, escaped by Go or as JSON, or line by line.
func Forms(value string) []string {
	// A short line is a brace or a keyword, and a long value is a file, whose lines are too many to look for.
	const shortestLine, longestByLine = 8, 16 << 10
	quoted := strconv.Quote(value)
	encoded, _ := json.Marshal(value) // A string cannot fail.
	forms := []string{strings.TrimSpace(value), quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1])}
	if len(value) <= longestByLine {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return form == "" })
}
