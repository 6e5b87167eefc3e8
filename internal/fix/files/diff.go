package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/willrun/willrun/internal/cluster/redact"
)

const context = 3

// Diff is the change as a unified diff. It has no `diff --git` line, so that git reads its paths from the
// working folder and not from the top of the repository.
func (c Change) Diff() string {
	before, after := slices.Collect(strings.Lines(string(c.Before))), slices.Collect(strings.Lines(string(c.After)))
	name := strings.TrimPrefix(filepath.ToSlash(c.Path), "/")
	if strings.Contains(name, " ") {
		name += "\t"
	}
	old := "a/" + name
	if c.New {
		old = "/dev/null"
	}
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %s\n+++ b/%s\n", old, name)
	// The matcher is quadratic unless it may pass over common lines.
	const large = 2000
	for _, hunk := range hunks(difflib.NewMatcherWithJunk(before, after, len(after) > large, nil).GetOpCodes(), before) {
		first, last := hunk[0], hunk[len(hunk)-1]
		fmt.Fprintf(&diff, "@@ -%s +%s @@\n", span(first.I1, last.I2), span(first.J1, last.J2))
		for _, part := range hunk {
			if part.Tag == 'e' {
				writeLines(&diff, " ", before[part.I1:part.I2])
			} else {
				writeLines(&diff, "-", before[part.I1:part.I2])
				writeLines(&diff, "+", after[part.J1:part.J2])
			}
		}
	}
	return diff.String()
}

// hunks groups the edits, each group with the unchanged lines that are shown around it.
func hunks(parts []difflib.OpCode, lines []string) (all [][]difflib.OpCode) {
	var open []difflib.OpCode
	for i, part := range parts {
		if part.Tag != 'e' {
			open = append(open, part)
			continue
		}
		same := slices.Clone(lines[part.I1:part.I2])
		trailing := shown(same)
		slices.Reverse(same)
		leading := shown(same)
		if i > 0 && i < len(parts)-1 && trailing+leading >= len(same) {
			open = append(open, part)
			continue
		}
		if i > 0 {
			all = append(all, append(open, difflib.OpCode{Tag: 'e', I1: part.I1, I2: part.I1 + trailing, J1: part.J1, J2: part.J1 + trailing}))
		}
		if open = nil; i < len(parts)-1 {
			open = []difflib.OpCode{{Tag: 'e', I1: part.I2 - leading, I2: part.I2, J1: part.J2 - leading, J2: part.J2}}
		}
	}
	if len(open) > 0 {
		all = append(all, open)
	}
	return all
}

// shown counts the lines of context, the nearest first. It ends with the document, since the next may be a
// Secret, and before a credential. git needs one line.
func shown(lines []string) int {
	for i, line := range lines[:min(len(lines), context)] {
		if strings.HasPrefix(line, "---") {
			return i + 1
		} else if redact.Text(line) != line {
			return max(i, 1)
		}
	}
	return min(len(lines), context)
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

func writeLines(diff *strings.Builder, mark string, lines []string) {
	for _, line := range lines {
		diff.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			diff.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
