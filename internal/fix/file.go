package fix

import (
	"strings"

	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/scrub"
)

// File is a file that is edited or made.
type File struct {
	Path string
	New  bool
	Diff string
	// Redacted means that a secret keeps plain `git apply` from taking the diff.
	Redacted bool
	// UnidiffZero means that it only lacks context, and that `git apply --unidiff-zero` takes it.
	UnidiffZero bool

	// marks counts the scrubber's marks that the diff had from the start.
	marks int
}

func fileOf(change files.Change, scrubber *scrub.Scrubber) File {
	diff := change.Diff(scrubber.SecretLines(change.Before, change.After))
	return File{
		Path: change.Path, New: change.New, Diff: diff.Text, marks: strings.Count(diff.Text, scrub.Mark),
		Redacted: diff.Hides || diff.LacksContext, UnidiffZero: diff.LacksContext && !diff.Hides,
	}
}

// AfterScrub keeps git from writing a mark into a file, if the scrubber has found a secret that no single line showed.
func (f *File) AfterScrub() {
	marks := strings.Count(f.Diff, scrub.Mark)
	if marks == f.marks {
		return
	}
	var diff strings.Builder
	for line := range strings.Lines(f.Diff) {
		if strings.Contains(line, scrub.Mark) && !strings.HasPrefix(line, files.Unusable) {
			diff.WriteString(files.Unusable)
		}
		diff.WriteString(line)
	}
	f.Diff, f.marks, f.Redacted, f.UnidiffZero = diff.String(), marks, true, false
}
