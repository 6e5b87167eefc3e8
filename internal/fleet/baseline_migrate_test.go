package fleet

import (
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

// The script baseline-stored.txtar holds the migration against whole baselines of the first release.

func TestWhatAStoredMessageSaysIsMissing(t *testing.T) {
	for message, want := range map[string]string{
		"Secret shop/db does not exist":                                                        "Secret shop/db",
		"Secret shop/db does not exist; Job shop/setup may provide it":                         "Secret shop/db",
		"Namespace shop does not exist when it is needed: the input's own is refused":          "Namespace shop",
		"PriorityClass urgent is needed, and may not exist":                                    "PriorityClass urgent",
		"ConfigMap shop/settings has no key log.level":                                         "ConfigMap shop/settings log.level",
		"ConfigMap shop/settings has no key .env; Job shop/setup may provide it":               "ConfigMap shop/settings .env",
		"its pods run, but would not start again: Secret shop/db does not exist":               "Secret shop/db",
		"image pull Secret shop/registry does not exist":                                       "Secret shop/registry",
		"claim data may not bind: as far as the snapshot shows, StorageClass a does not exist": "StorageClass a",
		"it waits for HelmRelease shop/db, which does not exist":                               "HelmRelease shop/db",
		"the repository is private or does not exist":                                          "",
		"taint a:NoSchedule is not tolerated":                                                  "",
	} {
		stored := &finding.Cluster{Findings: []finding.Finding{{Message: message}}}
		migrateFindings(stored)
		missing, got := stored.Findings[0].Missing, ""
		if missing != (finding.Reference{}) {
			got = missing.Object.String()
		}
		if missing.Key != "" {
			got += " " + missing.Key
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}

func TestWhichGapsABaselineExcuses(t *testing.T) {
	uncoded := func(what string) finding.Gap { return finding.Gap{What: what, Blocking: true} }
	coded := func(subject, what, application string) finding.Gap {
		about := finding.Object{Name: subject}
		return finding.Gap{Code: finding.NotRendered, Subject: about, What: what, Application: application, Blocking: true}
	}
	located, otherCode, notBlocking := coded("a", "x at a.tmpl", ""), coded("a", "x", ""), coded("a", "x", "")
	located.Location.File, otherCode.Code, notBlocking.Blocking = "a.tmpl", finding.Encrypted, false
	type gaps = []finding.Gap
	for name, test := range map[string]struct {
		stored, today gaps
		standing      int
	}{
		"other words":                   {gaps{coded("a", "x", "")}, gaps{coded("a", "y", "")}, 0},
		"another subject":               {gaps{coded("a", "x", "")}, gaps{coded("b", "x", "")}, 1},
		"another code":                  {gaps{coded("a", "x", "")}, gaps{otherCode}, 1},
		"a second gap of the subject":   {gaps{coded("a", "x", "")}, gaps{coded("a", "x", ""), coded("a", "y", "")}, 1},
		"now blocking":                  {gaps{notBlocking}, gaps{coded("a", "x", "")}, 1},
		"a renamed application":         {gaps{coded("a", "x", "old")}, gaps{coded("a", "x", "new")}, 0},
		"one more application":          {gaps{coded("a", "x", "old")}, gaps{coded("a", "x", "old"), coded("a", "x", "new")}, 1},
		"no code, the same name":        {gaps{uncoded("x")}, gaps{coded("a", "x", "app")}, 0},
		"no code, another name":         {gaps{uncoded("x")}, gaps{coded("a", "y", "")}, 1},
		"no code, a manifest's line":    {gaps{uncoded("x at a.yaml:12")}, gaps{coded("a", "x at a.yaml", "")}, 0},
		"no code, another file's line":  {gaps{uncoded("x at a.tmpl:12")}, gaps{located}, 0},
		"no code, a tag and not a line": {gaps{uncoded("image redis:7")}, gaps{coded("redis", "image redis", "")}, 1},
	} {
		earlier, today := &finding.Cluster{Gaps: test.stored}, &finding.Cluster{Gaps: test.today}
		today.Finish()
		(&Baseline{clusters: []*finding.Cluster{earlier}}).Mark(today)
		standing := 0
		for _, gap := range today.Gaps {
			if gap.Stands() {
				standing++
			}
		}
		if standing != test.standing {
			t.Errorf("%s: %d gaps stand, want %d", name, standing, test.standing)
		}
	}
}
