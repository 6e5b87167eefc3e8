package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

const frozenBaseline = "testdata/baseline-v1.json"

func frozenResult(t *testing.T) *finding.Cluster {
	t.Helper()
	var report reportv1.Report
	data, err := os.ReadFile(frozenBaseline)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	result := storedCluster(report.Clusters[0])
	for i, found := range report.Clusters[0].Findings {
		result.Findings[i].Fingerprint = found.Fingerprint
	}
	result.Gaps[0].Code, result.Gaps[0].Subject = finding.WebhookNotCalled, finding.Object{Kind: finding.WebhookKind,
		Name: "policy.example.com"}
	return result
}

func TestFingerprintsNeverChange(t *testing.T) {
	result := frozenResult(t)
	stored := map[finding.Code]string{}
	for _, found := range result.Findings {
		stored[found.Code] = found.Fingerprint
	}
	result.Finish()
	for _, found := range result.Findings {
		if found.Fingerprint != stored[found.Code] {
			t.Errorf("%s has %s, and had %s", found.Code, found.Fingerprint, stored[found.Code])
		}
	}
}

func TestBaselineExcusesOnlyWhatItHad(t *testing.T) {
	baseline, err := LoadBaseline(frozenBaseline)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		change func(*finding.Cluster)
		want   string
	}{
		"moved and reworded": {func(c *finding.Cluster) {
			first := &c.Findings[0]
			first.Location, first.Message = finding.Location{File: "b.yaml"}, "new words"
			first.Field = "spec.template.spec.containers[3].resources"
			c.Findings[1].Nodes = []string{"z"}
		}, ""},
		"another constraint": {func(c *finding.Cluster) { c.Findings[0].Constraint.Name = "other" }, "container main has no limit"},
		"once more": {func(c *finding.Cluster) {
			more := c.Findings[0]
			more.Message = "container sidecar has no limit"
			c.Findings = slices.Insert(c.Findings, 0, more)
		}, "container sidecar has no limit"},
		"now an error":      {func(c *finding.Cluster) { c.Findings[2].Severity = finding.Error }, "the value a[0].b changes nothing"},
		"now a warning":     {func(c *finding.Cluster) { c.Findings[0].Severity = finding.Warning }, ""},
		"now on all nodes":  {func(c *finding.Cluster) { c.Workloads[1].Verdict = finding.Blocked }, "no room on c"},
		"no longer ignored": {func(c *finding.Cluster) { c.Findings[3].Suppressed = finding.Suppression{} }, "restricted forbids it"},
		"another workload in doubt": {func(c *finding.Cluster) {
			c.Workloads = append(c.Workloads, finding.Workload{Object: finding.Object{Kind: "Job", Name: "new"}, Verdict: finding.Unknown})
		}, "in doubt"},
	} {
		result := frozenResult(t)
		test.change(result)
		result.Finish()
		baseline.Mark(result)
		var standing []string
		for _, found := range result.Findings {
			if found.Stands() {
				standing = append(standing, found.Message)
			}
		}
		if result.InDoubt() {
			standing = append(standing, "in doubt")
		}
		if got := strings.Join(standing, "; "); got != test.want {
			t.Errorf("%s: new is %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatIsNoBaselineIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "is empty",
		`{"schemaVersion": 1, "clus`: "cut off",
		`{"schemaVersion": 2}`:       "upgrade willrun",
		`{"schemaVersion": 1, "constraints": []}`:  "not a report on clusters",
		`{"schemaVersion": 1, "clusters": [null]}`: "not a report on clusters",
		`{"schemaVersion": 1, "clusters": "prod"}`: "is not a report (",
	} {
		path := filepath.Join(t.TempDir(), "main.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadBaseline(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
