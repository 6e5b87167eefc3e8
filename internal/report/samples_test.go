package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

var (
	agent = finding.Object{Kind: "DaemonSet", Namespace: "monitoring", Name: "agent"}
	web   = finding.Object{Kind: "Deployment", Namespace: "shop", Name: "web"}
)

func nodesNamed(prefix string, count int) (nodes []string) {
	for i := range count {
		nodes = append(nodes, fmt.Sprintf("%s-%d", prefix, i+1))
	}
	return nodes
}

// healthy is a cluster of three pools, on which an agent and a shop run.
func healthy(name string, workers int) *finding.Cluster {
	c := &finding.Cluster{Name: name, KubernetesVersion: "1.36.2", NodeCount: workers + 4, Pools: []finding.Pool{
		{Name: "control-plane", Nodes: nodesNamed(name+"-control", 3)}, {Name: "gpu", Nodes: nodesNamed(name+"-gpu", 1)},
		{Name: "worker", Nodes: nodesNamed(name+"-worker", workers)},
	}}
	c.Workloads = []finding.Workload{
		{Object: agent, Application: "release monitoring/agent", Verdict: finding.Runs, Wanted: workers + 1, Placed: workers + 1,
			Nodes: slices.Concat(c.Pools[1].Nodes, c.Pools[2].Nodes)},
		{Object: web, Application: "Application argocd/shop", Verdict: finding.Runs, Wanted: 2, Placed: 2, Nodes: c.Pools[2].Nodes[:2]},
	}
	c.Finish()
	return c
}

// crowded has no room for the agent on its GPU node.
func crowded(name string, workers, free int) *finding.Cluster {
	c := healthy(name, workers)
	workload := &c.Workloads[0]
	workload.Verdict, workload.Placed, workload.Nodes = finding.Partial, workers, c.Pools[2].Nodes
	reason := fmt.Sprintf("needs 200m cpu, and %dm is free", free)
	c.Findings = []finding.Finding{{
		Code: finding.InsufficientResources, Severity: finding.Error, Stage: finding.Schedule, Object: agent,
		Application: workload.Application,
		Message:     reason + " (on " + c.Pools[1].Nodes[0] + ")", Advice: "Lower the cpu request.",
		Location: finding.Location{File: "charts/agent/values.yaml", Line: 12},
		Nodes:    c.Pools[1].Nodes, Reasons: []finding.NodeReasons{{Nodes: c.Pools[1].Nodes, Reasons: []string{reason}}},
	}}
	c.Finish()
	return c
}

// refuseShop has a policy refuse the shop's pods.
func refuseShop(c *finding.Cluster, by finding.Suppression) *finding.Cluster {
	workload := &c.Workloads[slices.IndexFunc(c.Workloads, func(w finding.Workload) bool { return w.Object == web })]
	workload.Verdict, workload.Placed, workload.Nodes = finding.Blocked, 0, nil
	c.Findings = append(c.Findings, finding.Finding{
		Code: finding.GatekeeperDenies, Severity: finding.Error, Stage: finding.Create, Object: web, Application: workload.Application,
		Message: "the image is from a registry that is not allowed", Advice: "Mirror the image.",
		Location: finding.Location{File: "shop/my web.yaml", Line: 7}, Suppressed: by,
	})
	c.Finish()
	return c
}

// fleet has one of everything: a shared cause, a known one, an ignored one, a gap, and a cluster that did not answer.
func fleet() []*finding.Cluster {
	doubtful := healthy("edge", 2)
	doubtful.Workloads[1].Verdict = finding.Unknown
	doubtful.Gaps = []finding.Gap{
		{Code: finding.WebhookNotCalled, What: "webhook policy.example.com", Why: "a snapshot cannot call it", Blocking: true},
	}
	doubtful.Finish()
	return []*finding.Cluster{
		refuseShop(crowded("eu", 2, 150), finding.Suppression{By: finding.ByBaseline}),
		crowded("us", 5, 20),
		refuseShop(healthy("lab", 2), finding.Suppression{By: finding.ByIgnore, Reason: "the lab has no mirror", Expires: "2030-01-01"}),
		doubtful,
		finding.Unchecked("down", "the connection was refused"),
	}
}

func podsFailing(count int, severity finding.Severity) func(func(Result) bool) {
	return func(yield func(Result) bool) {
		for i := range count {
			namespace := fmt.Sprint("team-", i%40)
			if !yield(Result{Object: finding.Object{Kind: "Pod", Namespace: namespace, Name: fmt.Sprint("pod-", i)},
				Group: namespace, Severity: severity, Message: "it is privileged"}) {
				return
			}
		}
	}
}

func survey(violations int) Survey {
	return Survey{Command: "audit", Cluster: "prod", Summary: "some violations", Verdict: finding.Blocked, GroupedBy: "namespace",
		Rules: []Rule{
			{ID: "Clean/rule"},
			{ID: "Warns/rule", Results: podsFailing(1, finding.Warning)},
			{ID: "Denies/rule", Advice: "Drop the privilege.", Results: podsFailing(violations, finding.Error)},
			{ID: "Broken/rule", Unchecked: "its template does not compile"},
		}, Gaps: []finding.Gap{
			{Code: finding.PolicyNotEvaluated, What: "constraint Broken/rule", Why: "its template does not compile", Blocking: true},
		}}
}

func written(t *testing.T, format string, clusters ...*finding.Cluster) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, finding.Report{Clusters: clusters}, Options{Command: "check", Version: "v1.2.3"}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func writtenSurvey(t *testing.T, format string, s Survey) string {
	t.Helper()
	var out strings.Builder
	if err := WriteSurvey(&out, format, s); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// inOrder fails unless a text has each part after the one before.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("no %q in its place in:\n%s", part, text)
		}
	}
}
