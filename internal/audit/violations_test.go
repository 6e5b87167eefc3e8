package audit

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestViolationListGivesBackWhatItTook(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var l violationList
	var added []entry
	for _, sequence := range random.Perm(2000) {
		next := entry{sequence: sequence}
		for _, field := range next.fields() {
			for range random.IntN(5) {
				*field += []string{"a", "b", "é", "è"}[random.IntN(4)]
			}
		}
		l.add(next)
		added = append(added, next)
	}
	bySequence := func(entries []entry) []entry {
		return slices.SortedFunc(slices.Values(entries), func(a, b entry) int { return a.sequence - b.sequence })
	}
	if !slices.Equal(bySequence(l.entries()), bySequence(added)) {
		t.Error("the entries differ")
	}
}
