package files

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/willrun/willrun/internal/scrub"
)

const context = 3

// Unusable starts a line that hides a secret. No diff has such a line, so git refuses the whole patch and never writes the mark.
const Unusable = "!"

// Diff is a unified diff. It has no `diff --git` line, so that git reads its paths from the working folder and not from
// the top of the repository.
type Diff struct {
	Text string
	// Hides means that a line is Unusable.
	Hides bool
	// LacksContext means that a hunk ends with its change, since the next line is a secret. git then needs --unidiff-zero.
	LacksContext bool
}

type differ struct {
	before, after []string
	isSecret      func(line string) bool
	text          strings.Builder
	Diff
}

// Diff shows the change. The context ends before a line that holds a secret, and a changed line with one is hidden.
func (c Change) Diff(isSecret func(line string) bool) Diff {
	d := &differ{isSecret: isSecret}
	d.before, d.after = slices.Collect(strings.Lines(string(c.Before))), slices.Collect(strings.Lines(string(c.After)))
	name := strings.TrimPrefix(filepath.ToSlash(c.Path), "/")
	if strings.Contains(name, " ") {
		name += "\t"
	}
	old := "a/" + name
	if c.New {
		old = "/dev/null"
	}
	fmt.Fprintf(&d.text, "--- %s\n+++ b/%s\n", old, name)
	// The matcher is quadratic unless it may pass over common lines.
	const large = 2000
	for _, hunk := range d.hunks(difflib.NewMatcherWithJunk(d.before, d.after, len(d.after) > large, nil).GetOpCodes()) {
		d.writeHunk(d.anchored(hunk))
	}
	d.Text = d.text.String()
	return d.Diff
}

// hunks groups the edits, each group with the unchanged lines that are shown around it.
func (d *differ) hunks(parts []difflib.OpCode) (all [][]difflib.OpCode) {
	var open []difflib.OpCode
	for i, part := range parts {
		if part.Tag != 'e' {
			open = append(open, part)
			continue
		}
		same := slices.Clone(d.before[part.I1:part.I2])
		trailing := d.shown(same)
		slices.Reverse(same)
		leading := d.shown(same)
		if i > 0 && i < len(parts)-1 && trailing+leading >= len(same) {
			open = append(open, part)
			continue
		}
		if i > 0 {
			all = append(all, append(open, unchanged(part.I1, part.J1, trailing)))
		}
		if open = nil; i < len(parts)-1 {
			open = []difflib.OpCode{unchanged(part.I2-leading, part.J2-leading, leading)}
		}
	}
	if len(open) > 0 {
		all = append(all, open)
	}
	return all
}

func unchanged(before, after, lines int) difflib.OpCode {
	return difflib.OpCode{Tag: 'e', I1: before, I2: before + lines, J1: after, J2: after + lines}
}

// shown counts the lines of context, the nearest first. It ends with the document, and before a secret.
func (d *differ) shown(lines []string) int {
	for i, line := range lines[:min(len(lines), context)] {
		if d.isSecret(line) {
			return i
		} else if strings.HasPrefix(line, "---") {
			return i + 1
		}
	}
	return min(len(lines), context)
}

// anchored looks at a hunk with no context after it, which git takes to be at the end of the file. Where it would fit
// there by mistake, it gets the next line after all, hidden.
func (d *differ) anchored(hunk []difflib.OpCode) []difflib.OpCode {
	last := hunk[len(hunk)-1]
	if last.Tag != 'e' || last.I2 > last.I1 {
		return hunk
	}
	replaced := d.before[hunk[0].I1:last.I2]
	if slices.Equal(replaced, d.before[len(d.before)-len(replaced):]) {
		return append(hunk, unchanged(last.I2, last.J2, 1))
	}
	d.LacksContext = true
	return hunk
}

func (d *differ) writeHunk(hunk []difflib.OpCode) {
	first, last := hunk[0], hunk[len(hunk)-1]
	old := span(first.I1, last.I2)
	if old == "1,0" {
		// git would look for this one at the start of the file as well as at its end, and goes by the new place otherwise.
		old = "2,0"
	}
	fmt.Fprintf(&d.text, "@@ -%s +%s @@\n", old, span(first.J1, last.J2))
	for _, part := range hunk {
		if part.Tag == 'e' {
			d.writeLines(" ", d.before[part.I1:part.I2])
		} else {
			d.writeLines("-", d.before[part.I1:part.I2])
			d.writeLines("+", d.after[part.J1:part.J2])
		}
	}
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

// lineStart is what comes before the value in a line of YAML or JSON.
var lineStart = regexp.MustCompile(`^[ \t]*(?:- )*(?:["']?[\w./-]+["']?:[ \t]+)?`)

func (d *differ) writeLines(mark string, lines []string) {
	for _, line := range lines {
		if d.isSecret(line) {
			d.Hides = true
			d.text.WriteString(Unusable + mark + lineStart.FindString(line) + scrub.Mark + "\n")
			continue
		}
		d.text.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			d.text.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
