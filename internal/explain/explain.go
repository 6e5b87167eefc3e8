// Package explain has the example of each finding and gap: what fails, and the change that mends it.
package explain

import (
	_ "embed"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

//go:embed examples.txt
var examples string

// ExampleOf returns the zero value for a code that has no example.
func ExampleOf(code finding.Code) finding.Example {
	for section := range strings.SplitSeq(examples, "\n== ") {
		lines := strings.Split(strings.TrimSpace(section), "\n")
		if name, isFixed := strings.CutSuffix(lines[0], " fix"); name == string(code) {
			return finding.Example{Situation: lines[1], Diff: lines[2:], IsFixed: isFixed}
		}
	}
	return finding.Example{}
}
