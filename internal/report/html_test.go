//go:build unix

package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func cellAt(table string, row, column int) string {
	return fmt.Sprintf("%s tbody tr:nth-child(%d) td:nth-of-type(%d) button", table, row, column)
}

// huge has 5,000 nodes in 40 pools, and 300 workloads. The agent lacks room on each node by another amount.
func huge() *finding.Cluster {
	c := &finding.Cluster{Name: "huge", KubernetesVersion: "1.36.2", NodeCount: 5000}
	found := finding.Finding{Code: finding.InsufficientResources, Severity: finding.Error, Object: agent, Message: "too little cpu",
		Advice: "Lower the cpu request."}
	set := finding.Workload{Object: agent, Verdict: finding.Partial, Wanted: 5000}
	for pool := range 40 {
		name := fmt.Sprintf("pool-%02d", pool)
		c.Pools = append(c.Pools, finding.Pool{Name: name, Nodes: nodesNamed(name, 125)})
		for i, node := range c.Pools[pool].Nodes {
			if i >= pool%4*40 {
				set.Nodes, set.Placed = append(set.Nodes, node), set.Placed+1
				continue
			}
			found.Nodes = append(found.Nodes, node)
			found.Reasons = append(found.Reasons,
				finding.NodeReasons{Nodes: []string{node}, Reasons: []string{fmt.Sprintf("cpu is %dm short", i+1)}})
		}
	}
	c.Findings, c.Workloads = []finding.Finding{found}, []finding.Workload{set}
	for i := range 299 {
		object := finding.Object{Kind: "Deployment", Namespace: "shop", Name: fmt.Sprint("service-", i)}
		c.Workloads = append(c.Workloads,
			finding.Workload{Object: object, Verdict: finding.Runs, Wanted: 3, Placed: 3, Nodes: c.Pools[i%7].Nodes[:3]})
	}
	c.Finish()
	return c
}

func TestPageInABrowser(t *testing.T) {
	b := startBrowser(t)
	panelAfter := func(selector string, parts ...string) {
		t.Helper()
		b.click(selector)
		inOrder(t, b.text("#panel"), parts...)
	}

	b.open(written(t, "html", crowded("lab", 2, 150)))
	panelAfter(cellAt("#cluster-1", 1, 4), "monitoring/agent › lab › worker", "Placed on 2 of 2 nodes: lab-worker-1, lab-worker-2.")
	if panel := b.text("#panel"); strings.Contains(panel, "Fix") {
		t.Errorf("a pool on which it runs has a fix: %s", panel)
	}
	panelAfter(cellAt("#cluster-1", 1, 3), "monitoring/agent › lab › gpu", "values.yaml:12", "lab-gpu-1", "150m is free",
		"Fix Lower the cpu request.")
	b.screenshot("6-nodes")
	if b.click("#close"); b.text("#panel") != "" {
		t.Error("the panel did not close")
	}

	b.open(written(t, "html", fleet()...))
	panelAfter(cellAt("#overview", 2, 1), "argocd/shop › eu", "known from the baseline", "Mirror the image.")
	panelAfter(cellAt("#overview", 2, 4), "Not checked: webhook policy.example.com")
	panelAfter(cellAt("#overview", 2, 5), "the connection was refused")
	panelAfter(cellAt("#overview", 1, 2), "monitoring/agent › us", "us-gpu-1", "20m is free")
	b.screenshot("fleet")
	if b.click("#overview a[href='#cluster-3']"); b.text("#cluster-3 table") == "" {
		t.Error("a cluster's heading did not open its map")
	}

	page := written(t, "html", huge())
	if len(page) > 500_000 {
		t.Errorf("the page of 5,000 nodes has %d bytes", len(page))
	}
	b.open(page)
	panelAfter(cellAt("#cluster-1", 1, 4), "huge › pool-02", "Placed on 45 of 125 nodes", "pool-02-1\n", "and 72 more nodes", "Fix")
	inOrder(t, b.text("#cluster-1"), "13 smaller pools", "and 200 more workloads with nothing to mend")
	b.screenshot("5000-nodes")

	clusters := []*finding.Cluster{healthy("staging", 2)}
	for i := range 29 {
		clusters = append(clusters, crowded(fmt.Sprint("production-", i), 2, i))
	}
	b.open(written(t, "html", clusters...))
	b.screenshot("30-clusters")
	b.resize(420, 800)
	b.open(written(t, "html", clusters...))
	panelAfter(cellAt("#overview", 1, 2), "monitoring/agent › production-0", "Fix")
	if b.evaluate("document.documentElement.scrollWidth > innerWidth").Bool() {
		t.Error("the page is wider than a phone")
	}
	b.screenshot("phone")
	b.resize(1440, 900)

	b.open(writtenSurvey(t, "html", survey(1000)))
	panelAfter(cellAt("#overview", 3, 1), "Broken/rule", "its template does not compile")
	panelAfter(cellAt("#overview", 1, 3), "Denies/rule › team-1", "25 violations", "Pod team-1/pod-1", "Fix Drop the privilege.")
	b.screenshot("audit")

	b.open(written(t, "html", hostileFleet(hostile)...))
	b.evaluate(`document.querySelector("` + cellAt("#cluster-1", 1, 2) + `").click()`)
	inOrder(t, b.text("#told"), "<script>document.title='forged'</script>", "<img src=x")
	if got := b.evaluate(`[document.title == "forged", document.scripts.length, document.images.length].join()`).Str; got != "false,1,0" {
		t.Errorf("forged, scripts and images: %s", got)
	}
}
