package report

import (
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func withGap(name string, gaps ...finding.Gap) *finding.Cluster {
	c := healthy(name, 2)
	c.Gaps = gaps
	c.Finish()
	return c
}

var unrendered = finding.Gap{
	Code: finding.NotRendered, Subject: finding.Object{Kind: "Application", Name: "shop"}, Blocking: true,
	What: "Application shop", Why: "it uses a plugin", Location: finding.Location{File: "apps/shop.yaml", Line: 9},
}

func TestEveryFormatGivesAGapsCodeAndPlace(t *testing.T) {
	for format, want := range map[string][]string{
		"text": {"Application shop: it uses a plugin [not-rendered at apps/shop.yaml:9]"},
		"json": {`"code": "not-rendered"`, `"subject": {`, `"name": "shop"`, `"file": "apps/shop.yaml"`, `"line": 9`},
		"sarif": {`"descriptor":{"id":"not-rendered"}`, `"uri":"apps/shop.yaml"`, `"startLine":9`,
			`"notifications":[{"id":"not-rendered"`},
		"junit":    {`file="apps/shop.yaml" line="9"`, `type="not-rendered"`},
		"markdown": {"it uses a plugin · `not-rendered` · `apps/shop.yaml:9`"},
		"github":   {"not checked (not-rendered),file=apps/shop.yaml,line=9::Application shop"},
		"html":     {`it uses a plugin <code class="code">not-rendered</code> <code class="place">apps/shop.yaml:9</code>`},
	} {
		t.Run(format, func(t *testing.T) { inOrder(t, written(t, format, withGap("prod", unrendered)), want...) })
	}
}

func TestGapsThatShareAReasonGiveTheCodeOnceAndNoPlace(t *testing.T) {
	other := unrendered
	other.What, other.Location.Line = "Application till", 30
	text := written(t, "text", withGap("prod", unrendered, other))
	if strings.Count(text, "not-rendered") != 1 || strings.Contains(text, "shop.yaml") {
		t.Error(text)
	}
}

func TestACauseIsSharedWhicheverNodesItHoldsOn(t *testing.T) {
	failing := func(name, message string, nodes []string, reasons ...string) *finding.Cluster {
		found := finding.Finding{
			Code: finding.TaintNotTolerated, Severity: finding.Error, Stage: finding.Schedule, Object: agent, Message: message,
			Nodes: nodes,
		}
		if reasons != nil {
			found.Reasons = []finding.NodeReasons{{Nodes: nodes, Reasons: reasons}, {Nodes: []string{"far"}, Reasons: []string{name}}}
		}
		c := &finding.Cluster{Name: name, Findings: []finding.Finding{found}}
		c.Finish()
		return c
	}
	one, many := []string{"a"}, []string{"b", "c"}
	for name, test := range map[string]struct {
		first, second *finding.Cluster
		causes        int
	}{
		"the same reasons": {failing("eu", "some words", one, "taint x"), failing("us", "other words", many, "taint x"), 1},
		"other reasons":    {failing("eu", "some words", one, "taint x"), failing("us", "some words", many, "taint y"), 2},
		"the same message": {failing("eu", "it fails (at a)", one), failing("us", "it fails (at b, c)", many), 1},
		"another message":  {failing("eu", "it fails (at a)", one), failing("us", "it hangs (at b, c)", many), 2},
	} {
		if got := len(causesOf([]*finding.Cluster{test.first, test.second})); got != test.causes {
			t.Errorf("%s: %d causes, want %d", name, got, test.causes)
		}
	}
}
