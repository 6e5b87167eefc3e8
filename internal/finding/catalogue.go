package finding

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Code names a kind of finding or of gap. A released code keeps its spelling and its meaning.
type Code string

// Entry is a code's page in the catalogue. The entries are in the codes_*.go files, and in the files of rules.
type Entry struct {
	Code Code
	// Summary is one line that says what is wrong.
	Summary string
	// Explanation says why it happens and how it shows on a cluster.
	Explanation string
	// Advice is what to do, for findings that bring no advice of their own.
	Advice string
	// IsGap marks the code of a gap.
	IsGap bool
}

// Example shows a code's fault, and how to mend it.
type Example struct {
	Situation string
	// Diff has the lines that fail after "- ", and those that mend them after "+ ".
	Diff []string
	// IsFixed is set if `willrun fix` can make such a change.
	IsFixed bool
}

// FixNote ends an example that IsFixed.
const FixNote = "`willrun fix` makes this change if there is one safe answer."

var catalogue = map[Code]Entry{}

// Define adds a code's entry. It is for a package's variables.
func Define(entry Entry) Code {
	if _, taken := catalogue[entry.Code]; taken {
		panic("finding code defined twice: " + entry.Code)
	}
	entry.Summary = strings.TrimSuffix(entry.Summary, ".") + "."
	catalogue[entry.Code] = entry
	return entry.Code
}

func defineGap(entry Entry) Code {
	entry.IsGap = true
	return Define(entry)
}

// Lookup returns a code's entry.
func Lookup(code Code) (Entry, bool) {
	entry, found := catalogue[code]
	return entry, found
}

// Catalogue returns every entry, by code.
func Catalogue() []Entry {
	return slices.SortedFunc(maps.Values(catalogue), func(a, b Entry) int { return cmp.Compare(a.Code, b.Code) })
}
