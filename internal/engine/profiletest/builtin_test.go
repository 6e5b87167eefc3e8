package profiletest

import (
	"path/filepath"
	"testing"

	"github.com/willrun/willrun/internal/profile"
)

// Each rule of a built-in profile has a failing and a passing example, and they hold.
func TestBuiltInProfiles(t *testing.T) {
	runner := NewRunner(profile.BuiltIn())
	for _, p := range profile.BuiltIn().All() {
		t.Run(p.About().Name, func(t *testing.T) {
			t.Parallel()
			file := profile.ExamplesOf(filepath.Join("../../profile/builtin", p.About().Name+".yaml"))
			outcomes, err := runner.Run(t.Context(), p, file)
			if err != nil {
				t.Fatal(err)
			}
			for _, outcome := range outcomes {
				if outcome.Err != nil {
					t.Errorf("%s:%d: %s: %v", file, outcome.Line, outcome.Name, outcome.Err)
				}
			}
		})
	}
}

func TestEachPartOfThePlainFormat(t *testing.T) {
	profiles, err := profile.Load([]string{"testdata"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := NewRunner(profiles).Run(t.Context(), profiles.Lookup("shop"), profile.ExamplesOf("testdata/shop.yaml"))
	if err != nil || len(outcomes) == 0 {
		t.Fatal(outcomes, err)
	}
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			t.Errorf("line %d: %s: %v", outcome.Line, outcome.Name, outcome.Err)
		}
	}
}
