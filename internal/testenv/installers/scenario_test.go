package installers

import (
	"slices"
	"testing"
)

func TestASeedAlwaysGivesTheSameScenario(t *testing.T) {
	seen := map[string]bool{}
	for seed := range 300 {
		s := Generate(seed)
		if s.String() != Generate(seed).String() {
			t.Errorf("seed %d gives two scenarios", seed)
		}
		for _, name := range s.Traits {
			seen[name] = true
		}
	}
	for _, one := range slices.Concat(harmless, risky, byOthers, rights, removals) {
		if !seen[one.name] {
			t.Errorf("no scenario has the trait %q", one.name)
		}
	}
}
