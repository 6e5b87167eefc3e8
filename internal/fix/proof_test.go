package fix

import (
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

var (
	web   = finding.Object{Kind: "Deployment", Namespace: "default", Name: "web"}
	agent = finding.Object{Kind: "DaemonSet", Namespace: "default", Name: "agent"}

	tainted = finding.Finding{Code: finding.TaintNotTolerated, Severity: finding.Error, Object: web}
	foreign = finding.Finding{Code: finding.NodeRejectsPod, Severity: finding.Warning, Object: agent, Nodes: []string{"b"}}
	webhook = finding.Gap{Code: finding.WebhookNotCalled, Subject: finding.Object{Name: "policy"}, Blocking: true}
)

func failingResult() *finding.Cluster {
	return &finding.Cluster{
		Findings: []finding.Finding{tainted, foreign}, Gaps: []finding.Gap{webhook},
		Workloads: []finding.Workload{{Object: web, Wanted: 2}, {Object: agent, Wanted: 2, Placed: 2, Nodes: []string{"a", "b"}}},
	}
}

func TestWhatCountsAsProved(t *testing.T) {
	// Each case starts from a result in which both remedies have done their work.
	for name, test := range map[string]struct {
		change    func(after *finding.Cluster)
		takenBack []string
	}{
		"both findings are gone": {func(*finding.Cluster) {}, nil},
		"the error stays": {func(c *finding.Cluster) {
			c.Findings, c.Workloads[0].Placed = []finding.Finding{tainted}, 0
		}, []string{"tolerate"}},
		"it stays for fewer pods": {func(c *finding.Cluster) {
			c.Findings, c.Workloads[0].Placed = []finding.Finding{tainted}, 1
		}, nil},
		"the warning has other words": {func(c *finding.Cluster) {
			c.Findings = []finding.Finding{foreign}
			c.Findings[0].Message = "other words"
		}, []string{"select"}},
		"a new error blames its object's remedy": {func(c *finding.Cluster) {
			c.Findings = []finding.Finding{{Code: finding.QuotaExceeded, Severity: finding.Error, Object: web}}
		}, []string{"tolerate"}},
		"a new warning is no harm": {func(c *finding.Cluster) {
			c.Findings = []finding.Finding{{Code: finding.QuotaExceeded, Severity: finding.Warning, Object: web}}
		}, nil},
		"the old gap has other words":          {func(c *finding.Cluster) { c.Gaps[0].What = "other words" }, nil},
		"a new gap blames the last remedy":     {func(c *finding.Cluster) { c.Gaps[0].Subject.Name = "other" }, []string{"select"}},
		"a workload is gone":                   {func(c *finding.Cluster) { c.Workloads = c.Workloads[1:] }, []string{"tolerate"}},
		"a workload is scaled down":            {func(c *finding.Cluster) { c.Workloads[0].Wanted = 1 }, []string{"tolerate"}},
		"it leaves a node that it was to keep": {func(c *finding.Cluster) { c.Workloads[1].Nodes = nil }, []string{"select"}},
	} {
		before, after := failingResult(), failingResult()
		after.Findings, after.Workloads[0].Placed = nil, 2
		after.Workloads[1] = finding.Workload{Object: agent, Wanted: 1, Placed: 1, Nodes: []string{"a"}}
		test.change(after)
		answering := func(key string, found finding.Finding) applied {
			change := Change{Objects: []finding.Object{found.Object}}
			return applied{Change: change, key: key, answers: []finding.Finding{found}, leaves: found.Nodes, proposedAfter: before}
		}
		f := &fixer{before: &checked{result: before}}
		d := &draft{applied: []applied{answering("tolerate", tainted), answering("select", foreign)}}
		var takenBack []string
		for _, objection := range f.objections(d, &checked{result: after}) {
			takenBack = append(takenBack, objection.key)
		}
		if !slices.Equal(takenBack, test.takenBack) {
			t.Errorf("%s: %v are taken back, want %v", name, takenBack, test.takenBack)
		}
	}
}
