package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func TestFleetTextHasTheMatrixAndEachCauseOnce(t *testing.T) {
	text := written(t, "text", fleet()...)
	inOrder(t, text, "5 clusters · 2 applications", `
                           eu  us  lab  edge  down
release monitoring/agent   ◐   ◐   ✓    ✓     ∅
Application argocd/shop    ○   ✓   ○    ?     ∅
`, "✗ DaemonSet monitoring/agent will run only in part\n  on eu, us\n  charts/agent/values.yaml:12  insufficient-resources",
		"150m is free", "those of eu", "Fix: Lower the cpu request.",
		"(on eu) — known from the baseline", "(on lab) — ignored until 2030-01-01: the lab has no mirror",
		"a snapshot cannot call it (on edge)", "cluster down: the connection was refused",
		"fails on 2 of 5 clusters: 2 new errors, 1 cluster not checked, 1 gap, 1 known, 1 ignored\n")
	if count := strings.Count(text, "insufficient-resources"); count != 1 {
		t.Errorf("the shared cause is told %d times", count)
	}
}

func TestCausesThatDifferInMoreThanFiguresStayApart(t *testing.T) {
	other := crowded("us", 2, 20)
	const reason = "needs 200Mi memory, and 20Mi is free"
	other.Findings[0].Message, other.Findings[0].Reasons[0].Reasons[0] = reason+" (on us-gpu-1)", reason
	if causes := causesOf([]*finding.Cluster{crowded("eu", 2, 150), other}); len(causes) != 2 {
		t.Errorf("%d causes, want cpu and memory", len(causes))
	}
}

func TestALargeFleetFitsATerminal(t *testing.T) {
	var clusters []*finding.Cluster
	for i := range 70 {
		clusters = append(clusters, crowded(fmt.Sprint("production-", i), 2, i))
	}
	text := written(t, "text", clusters...)
	inOrder(t, text, " 1  2  3 ", " 69 70\n", "on all 70 clusters", "70 production-69")
	for line := range strings.Lines(text) {
		if width(line) > DefaultWidth+1 {
			t.Errorf("too long: %s", line)
		}
	}
}

func TestTheLastLineSaysWhichGapsAreSuppressed(t *testing.T) {
	c := healthy("eu", 2)
	c.Gaps = []finding.Gap{
		{What: "webhook a", Why: "a snapshot cannot call it", Suppressed: finding.Suppression{By: finding.ByBaseline}},
		{What: "webhook b", Why: "a snapshot cannot call it"},
	}
	inOrder(t, textOf(t, c, Style{}), ": 2 gaps (1 known)\n")
}

func TestWhatIsSuppressedIsFoldedAndNotRed(t *testing.T) {
	c := refuseShop(healthy("eu", 2), finding.Suppression{By: finding.ByBaseline})
	text := textOf(t, c, Style{Colour: true})
	inOrder(t, text, "gatekeeper-denies in Deployment shop/web — known from the baseline", "no new finding, 1 known")
	if strings.Contains(text, "\x1b[31m") {
		t.Errorf("something is red:\n%s", text)
	}
	inOrder(t, written(t, "markdown", c), "### ⚪ willrun check: no new error: 1 known")
}

func TestAnEffectOfASuppressedCauseIsTold(t *testing.T) {
	c := refuseShop(crowded("eu", 2, 150), finding.Suppression{By: finding.ByBaseline})
	c.Findings[0].CausedBy = web
	inOrder(t, written(t, "text", c), "insufficient-resources")
}

func TestPodsThatWaitForNewNodes(t *testing.T) {
	c := healthy("eu", 2)
	c.Workloads[0].MissedNodePools = []string{"arm"}
	c.Workloads[1].Wanted, c.Workloads[1].AwaitingNodes, c.Workloads[1].NodePools = 5, 3, []string{"spot"}
	inOrder(t, written(t, "text", c), "Deployment shop/web will run: 2 of 5 pods placed, 3 on new nodes of pool spot")
	inOrder(t, written(t, "html", c), " arm</b><small>new nodes", " spot</b><small>new nodes", "shop/web", " 3 / 5<", ">will run<")
}

func TestMarkdownLeadsWithWhatIsNew(t *testing.T) {
	inOrder(t, written(t, "markdown", fleet()...), "<!-- willrun check -->\n### ❌ willrun check: fails on 2 of 5 clusters: 2 new errors",
		"**DaemonSet `monitoring/agent` will run only in part**", "`charts/agent/values.yaml:12` · on eu, us",
		"**Fix:** Lower the cpu request.",
		"#### Not checked", "| `release monitoring/agent` | 🟠 | 🟠 | ✅ | ✅ | 🚫 |",
		"<summary>Known or ignored", "gatekeeper-denies")
}

func TestMarkdownFitsAComment(t *testing.T) {
	var clusters []*finding.Cluster
	long := strings.Repeat("a/b ", 2000)
	for i := range 60 {
		c := healthy(fmt.Sprint(strings.Repeat("c", 200), i), 2)
		for j := range 20 {
			name := fmt.Sprint(string(rune('a'+j)), long[:400])
			found := finding.Finding{Code: finding.GatekeeperDenies, Severity: finding.Error,
				Object: finding.Object{Kind: "Job", Name: name}, Application: name, Message: name + long, Advice: long}
			c.Findings = append(c.Findings, found)
			found.Message, found.Suppressed = long, finding.Suppression{By: finding.ByIgnore, Reason: name}
			c.Findings, c.Notes = append(c.Findings, found), append(c.Notes, name)
			c.Gaps = append(c.Gaps, finding.Gap{What: name, Why: name, Blocking: j%2 == 0})
		}
		c.Finish()
		clusters = append(clusters, c)
	}
	comment := written(t, "markdown", clusters...)
	if len(comment) > 65536 || strings.Count(comment, "<details>") != strings.Count(comment, "</details>") {
		t.Errorf("%d bytes, or a fold is left open", len(comment))
	}
	inOrder(t, comment, "gatekeeper-denies", "more, which `-o json` has")
}

func TestAnnotations(t *testing.T) {
	want := `::error title=willrun check%3A not checked (cluster-unavailable)::down: the connection was refused
::error title=willrun check%3A insufficient-resources,file=charts/agent/values.yaml,line=12::` +
		`DaemonSet monitoring/agent will run only in part (on eu, us; the nodes and figures are those of eu)` +
		`%0Aeu-gpu-1: needs 200m cpu, and 150m is free%0AFix: Lower the cpu request.
::warning title=willrun check%3A not checked (webhook-not-called)::webhook policy.example.com: a snapshot cannot call it (on edge)
willrun check: fails on 2 of 5 clusters: 2 new errors, 1 cluster not checked, 1 gap, 1 known, 1 ignored
`
	if got := written(t, "github", fleet()...); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func outcomesOf(t *testing.T, document string) string {
	t.Helper()
	var suites junitSuites
	if err := xml.Unmarshal([]byte(document), &suites); err != nil {
		t.Fatal(err)
	}
	outcomes := fmt.Sprintln("all", suites.junitCounts)
	for _, suite := range suites.Suites {
		outcomes += fmt.Sprintln(suite.Name, suite.junitCounts)
	}
	return outcomes
}

func TestJUnitCountsTestsFailuresErrorsAndSkipped(t *testing.T) {
	document := written(t, "junit", fleet()...)
	if got := outcomesOf(t,
		document); got != "all {10 2 2 3}\neu {2 1 0 1}\nus {2 1 0 0}\nlab {2 0 0 1}\nedge {3 0 1 1}\ndown {1 0 1 0}\n" {
		t.Errorf("got:\n%s", got)
	}
	inOrder(t, document, `name="DaemonSet monitoring/agent" classname="us / release monitoring/agent"`,
		`file="charts/agent/values.yaml" line="12"`, "20m is free", "Fix: Lower")
	audited := survey(1000)
	document = writtenSurvey(t, "junit", audited)
	inOrder(t, outcomesOf(t, document), "all {5 1 1 1}")
	inOrder(t, document, `message="1000 violations"`, "and 800 more violations")
	audited.Options.WarningsFail = true
	inOrder(t, outcomesOf(t, writtenSurvey(t, "junit", audited)), "all {5 2 1 1}")
}

func TestSurveyInMarkdownAndAnnotations(t *testing.T) {
	comment := writtenSurvey(t, "markdown", survey(1000))
	inOrder(t, comment, "### ❌ willrun audit: some violations", "`Denies/rule`: 1000 violations",
		"Pod team-0/pod-0: it is privileged", "and 992 more violations",
		"**Fix:** Drop the privilege.", "`Warns/rule`: 1 violation", "Not checked", "Broken/rule", "Passed", "Clean/rule")
	if _, passed, _ := strings.Cut(comment, "Passed"); strings.Contains(passed, "Broken") {
		t.Error("a rule that was not checked has passed")
	}
	inOrder(t, writtenSurvey(t, "github", survey(1000)), "::error title=willrun audit%3A Denies/rule::",
		"\n::warning title=willrun audit%3A Warns/rule::", "\n::warning title=willrun audit%3A not checked (policy-not-evaluated)::")
}

func TestNoFormatHoldsASurveysResults(t *testing.T) {
	const results, allowed = 100_000, 2 << 20
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	for _, format := range Formats[2:] {
		audited, before, most := survey(0), heap(), uint64(0)
		audited.Rules[2].Results = func(yield func(Result) bool) {
			podsFailing(results, finding.Error)(yield)
			most = max(most, heap())
		}
		if err := WriteSurvey(io.Discard, format, audited); err != nil {
			t.Fatal(err)
		}
		if most > before+allowed {
			t.Errorf("%s holds %d bytes after the last result", format, most-before)
		}
	}
}
