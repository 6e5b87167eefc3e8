package report

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"

	"github.com/willrun/willrun/internal/finding"
)

// hostilePieces each mean something to a terminal, a CI runner, Markdown, HTML, XML or SARIF.
var hostilePieces = []string{
	"\x1b[2J", "\x1b]8;;x\a", "\u009b31m", "\u202e", "\x00", "\xff", "\ufffe", "\u2028",
	"\n::error::forged", "\r::stop-commands::x", " ::add-mask::x", "##[error]forged", "##vso[task.complete]", "%0A::error::x", ",line=9",
	"<script>document.title='forged'</script>", `"><img src=x onerror="document.title='forged'">`, "</template>", "</details>",
	"<!--", "]]>", "&lt;",
	"[link](https://example.invalid)", "![x](y)", "www.example.invalid", "@someone", "#12", "**bold**", "_x_", "`", "```",
	"\n```\n", "~~~", "|", `\`, "\n# heading", "{0}",
}

var hostile = strings.Join(hostilePieces, " ")

// hostileFleet has the text wherever a manifest, a policy, a file's name or a configuration could put it.
func hostileFleet(text string) []*finding.Cluster {
	var clusters []*finding.Cluster
	for _, name := range []string{text, "other"} {
		object, some := finding.Object{Kind: text, Namespace: text, Name: text}, []string{text}
		found := finding.Finding{
			Code: finding.GatekeeperDenies, Severity: finding.Error, Object: object, Application: text, Message: text, Advice: text,
			Location:    finding.Location{File: text, Line: 1},
			Observation: finding.Observation{Evidence: some, Log: some, Effects: some, MayClear: text},
		}
		onNodes, excused := found, found
		onNodes.Code, onNodes.Fix = finding.TaintNotTolerated, text
		onNodes.Nodes, onNodes.Reasons = some, []finding.NodeReasons{{Nodes: some, Reasons: some}}
		excused.Code, excused.Suppressed = finding.GatekeeperWarns, finding.Suppression{By: finding.ByIgnore, Reason: text, Expires: text}
		c := &finding.Cluster{
			Name: name, KubernetesVersion: text, Pools: []finding.Pool{{Name: text, Nodes: some}},
			Findings: []finding.Finding{found, onNodes, excused},
			Gaps:     []finding.Gap{{Code: finding.NotRendered, What: text, Why: text, Blocking: true, Location: found.Location}},
			Notes:    some,
			Workloads: []finding.Workload{
				{Object: object, Application: text, CreatedBy: text, Verdict: finding.Blocked, Wanted: 1},
				{Object: finding.Object{Kind: "Job", Name: text}, Application: text, Verdict: finding.Runs, Wanted: 1, Placed: 1,
					Nodes: some},
			},
		}
		c.Finish()
		clusters = append(clusters, c)
	}
	return append(clusters, finding.Unchecked(text, text))
}

func hostileSurvey(text string) Survey {
	result := Result{Object: finding.Object{Kind: text, Namespace: text, Name: text}, Group: text, Severity: finding.Error, Message: text}
	return Survey{Command: "audit", Cluster: text, Summary: text, Verdict: finding.Blocked, GroupedBy: "namespace",
		Notes: []string{text}, Rules: []Rule{
			{ID: text, Summary: text, Advice: text, Unchecked: text, Results: slices.Values([]Result{result})}, {ID: "clean " + text},
		}}
}

func everyShape(t *testing.T, format, text string) []string {
	clusters := hostileFleet(text)
	documents := []string{written(t, format, clusters...), written(t, format, clusters[0])}
	if format != "text" && format != "json" {
		documents = append(documents, writtenSurvey(t, format, hostileSurvey(text)))
	}
	return documents
}

var (
	tag         = regexp.MustCompile(`<[^>]*>`)
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	linked      = regexp.MustCompile(`@\w|(^|[^&])#\d|www\.|://`)
	ownCommand  = regexp.MustCompile(`^::(error|warning|notice) title=willrun [^:,]*(,file=[^:,]*)?(,line=1)?::`)
)

func rendered(markdown string) string {
	const extensions = blackfriday.Tables | blackfriday.FencedCode | blackfriday.Autolink | blackfriday.Strikethrough
	// This renderer would leave Markdown within a fold as it is, where a code host renders it.
	markdown = strings.NewReplacer("<details><summary>", "fold ", "</summary>", "", "\n</details>\n", "\nend of fold\n").Replace(markdown)
	return string(blackfriday.Run([]byte(markdown), blackfriday.WithExtensions(extensions),
		blackfriday.WithRenderer(blackfriday.NewHTMLRenderer(blackfriday.HTMLRendererParameters{}))))
}

// markup is the names of the tags in a document, but for those that depend on what words a text has.
func markup(document string) string {
	var names []string
	for _, one := range tag.FindAllString(document, -1) {
		if name := strings.Trim(strings.Fields(one)[0], "<>"); !slices.Contains([]string{"code", "small"}, strings.TrimPrefix(name, "/")) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestHostileTextStaysText(t *testing.T) {
	texts, random := append([]string{hostile}, hostilePieces...), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		text := ""
		for range 4 {
			text += hostilePieces[random.IntN(len(hostilePieces))]
		}
		texts = append(texts, text)
	}
	for _, format := range Formats {
		harmless := everyShape(t, format, "harmless")
		for _, text := range texts {
			for i, document := range everyShape(t, format, text+"x") {
				if fault := faultOf(format, document, harmless[i], len(text) < 100); fault != "" {
					t.Fatalf("%s with %q: %s:\n%s", format, text, fault, document)
				}
			}
		}
	}
}

// faultOf compares a document with one whose texts are harmless. A long text may rightly have something cut.
func faultOf(format, document, harmless string, isShort bool) string {
	if strings.ContainsFunc(document, func(r rune) bool { return r != '\n' && isUnprintable(r) }) {
		return "it has a control character"
	}
	for line := range strings.Lines(document) {
		if format == "github" && ownCommand.MatchString(line) {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(line), "::") && workflowCommand().MatchString(line) ||
			strings.Contains(line, "##[") || strings.Contains(line, "##vso[") {
			return "it has a runner's command: " + line
		}
	}
	switch format {
	case "json", "sarif":
		if !json.Valid([]byte(document)) || format == "sarif" && regexp.MustCompile(`"text":"[^"]*(\]\(|[^{]\{0)`).MatchString(document) {
			return "it is not valid, or has a link or a placeholder"
		}
	case "github":
		if strings.Count(document, "\n") != strings.Count(harmless, "\n") {
			return "it has a line more"
		}
	case "markdown":
		document, harmless = rendered(document), rendered(harmless)
		if link := linked.FindString(codeElement.ReplaceAllString(document, "")); link != "" || strings.Contains(document, "<a ") ||
			strings.Contains(document, "<img") {
			return "a code host would link " + link
		}
		fallthrough
	case "html", "junit":
		if (isShort || format != "markdown") && markup(document) != markup(harmless) {
			return "its markup is\n" + markup(document) + "\nand not\n" + markup(harmless)
		}
	}
	return ""
}

func TestInertJSONKeepsTheValues(t *testing.T) {
	want := strings.ToValidUTF8(hostile, "") + " #, ## and é"
	line, err := JSONLine(want)
	var got string
	if err == nil {
		err = json.Unmarshal(line, &got)
	}
	if err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPlainLeavesAnAddressAlone(t *testing.T) {
	if text := "listen on ::1 or ::ffff:10.0.0.1, std::vector ## x"; Plain(text) != text {
		t.Error(Plain(text))
	}
}
