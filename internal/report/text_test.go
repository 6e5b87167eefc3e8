package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func textOf(t *testing.T, cluster *finding.Cluster, style Style) string {
	t.Helper()
	cluster.Finish()
	var out strings.Builder
	if err := Text(&out, finding.Report{Clusters: []*finding.Cluster{cluster}}, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func largeCluster() *finding.Cluster {
	object := finding.Object{Kind: "DaemonSet", Namespace: "addon", Name: "agent"}
	found := finding.Finding{Code: finding.InsufficientResources, Severity: finding.Error, Stage: finding.Schedule, Object: object}
	for i := range 5000 {
		found.Reasons = append(found.Reasons,
			finding.NodeReasons{Nodes: []string{fmt.Sprint("node-", i)}, Reasons: []string{fmt.Sprintf("cpu is %dm short", i)}})
	}
	cluster := &finding.Cluster{Name: "big", KubernetesVersion: "1.36.0", NodeCount: 5000, Findings: []finding.Finding{found}}
	for i := range 300 {
		cluster.Workloads = append(cluster.Workloads,
			finding.Workload{Object: finding.Object{Kind: "Job", Name: fmt.Sprint("job-", i)}, Verdict: finding.Runs})
	}
	return cluster
}

func TestTextStaysShortOnALargeCluster(t *testing.T) {
	text := textOf(t, largeCluster(), Style{})
	if lines := strings.Count(text, "\n"); lines > 40 {
		t.Errorf("%d lines", lines)
	}
	for _, want := range []string{"and 4992 more nodes", "and 289 more workloads"} {
		if !strings.Contains(text, want) {
			t.Errorf("it does not say %q:\n%s", want, text)
		}
	}
}

func TestColourOnlyWhereAskedFor(t *testing.T) {
	if strings.Contains(textOf(t, largeCluster(), Style{}), "\x1b") {
		t.Error("plain text has an escape")
	}
	if !strings.Contains(textOf(t, largeCluster(), Style{Colour: true}), "\x1b[31mblocked\x1b[0m") {
		t.Error("the verdict is not red")
	}
}
