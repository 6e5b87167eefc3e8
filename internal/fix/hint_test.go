package fix

import (
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
)

func TestWhichFindingsGetAHint(t *testing.T) {
	mistyped := func(field, value string) finding.Finding {
		return finding.Finding{Code: finding.WrongType, Severity: finding.Error, Object: web, Field: field, Value: value}
	}
	stuck := finding.Finding{Code: finding.RolloutStuck, Severity: finding.Error, Object: web}
	mayStick, elsewhere := stuck, stuck
	mayStick.Severity, elsewhere.Object = finding.Warning, agent
	const rollOut = "Roll out with maxSurge: 0 and maxUnavailable: 1."
	for name, test := range map[string]struct {
		findings []finding.Finding
		want     []string
	}{
		"an error with a remedy":         {[]finding.Finding{stuck}, []string{rollOut}},
		"not a warning of the same code": {[]finding.Finding{stuck, mayStick}, []string{rollOut, ""}},
		"not an object that is not sent": {[]finding.Finding{stuck, elsewhere}, []string{rollOut, ""}},
		"not a finding without facts":    {[]finding.Finding{tainted}, []string{""}},
		"not a mistyped Helm value":      {[]finding.Finding{mistyped("spec.replicas", "replicas")}, []string{""}},
		"each field its own, in the same words": {
			[]finding.Finding{mistyped("spec.replicas", ""), mistyped("spec.minReadySeconds", "")},
			[]string{"Put 1 in quotes, at spec.replicas.", "Put 1 in quotes, at spec.minReadySeconds."},
		},
	} {
		result := &finding.Cluster{Findings: test.findings}
		c := cluster.New("test")
		c.FillIn()
		hint(inputOf(&target.Target{Cluster: c}, planOf(t, "web.yaml", webText), result, false), result)
		var got []string
		for _, found := range result.Findings {
			got = append(got, found.Fix)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
