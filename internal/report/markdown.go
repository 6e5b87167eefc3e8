package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/prose"
)

// The parts' budgets in bytes. Together they stay under the 65,536 characters that GitHub takes in a comment.
const (
	openStoriesBudget   = 18_000
	foldedStoriesBudget = 11_000
	changesBudget       = 6_000
	matrixBudget        = 10_000
	listBudget          = 3_500

	mostOpenStories   = 10
	mostMarkdownRows  = 25
	mostMarkdownWidth = 8
)

// markdown writes a pull request's comment: what stands first and in full, and the rest folded.
func (d *digest) markdown(w io.Writer) error {
	// The first line lets a later run find the comment and replace it.
	heading := fmt.Sprintf("### %s %s: %s", looks[d.state].emoji, d.title(), markdownText(d.summary))
	parts := []string{fmt.Sprintf("<!-- %s -->\n%s\n\n%s\n", d.title(), heading, markdownText(d.scope()))}
	parts = append(parts, changesOf(d.clusters).markdown())
	var told []string
	for _, s := range d.stories() {
		told = append(told, s.markdown())
	}
	open := fitting(told[:min(len(told), mostOpenStories)], openStoriesBudget)
	parts = append(parts, open...)
	if rest := told[len(open):]; len(rest) > 0 {
		parts = append(parts, folded(prose.Count(len(rest), "more cause"), bounded(rest, foldedStoriesBudget, "\n")))
	}
	var doubts, otherGaps []string
	gaps := gapsOf(d.clusters)
	for _, gap := range gaps {
		if gap.Doubts {
			doubts = append(doubts, gap.markdown())
		} else {
			otherGaps = append(otherGaps, gap.markdown())
		}
	}
	if len(doubts) > mostRows {
		doubts = nil
		for _, gap := range slices.DeleteFunc(foldGaps(gaps), func(gap sharedGap) bool { return !gap.Doubts }) {
			doubts = append(doubts, gap.markdown())
		}
	}
	if len(doubts) > 0 {
		parts = append(parts, "#### Not checked\n\n"+bullets(unknown, doubts))
	}
	if len(d.clusters) > 1 {
		parts = append(parts, d.markdownMatrix())
	}
	for _, list := range []struct {
		title string
		state state
		lines []string
	}{
		{"Known or ignored", known, markdownTexts(suppressions(d.clusters))},
		{"Passed", runs, markdownTexts(d.passed())},
		{"Notes, and gaps that decide nothing", absent, append(otherGaps, markdownTexts(notesOf(d.clusters))...)},
	} {
		if len(list.lines) > 0 {
			parts = append(parts, folded(list.title, bullets(list.state, list.lines)))
		}
	}
	_, err := io.WriteString(w, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"))
	return err
}

// passed names a survey's rules without a violation, or a single cluster's workloads that run.
func (d *digest) passed() (lines []string) {
	for _, rule := range d.rules {
		if rule.state() == runs {
			lines = append(lines, strings.TrimSpace(rule.ID+" "+strings.TrimPrefix(rule.Summary, rule.ID)))
		}
	}
	if len(d.clusters) == 1 {
		for _, workload := range d.clusters[0].Workloads {
			if state(workload.Verdict) == runs && isReached(d.clusters[0], workload) {
				lines = append(lines, workloadHeadline(d.clusters[0], workload).String())
			}
		}
	}
	return lines
}

func (s story) markdown() string {
	var out strings.Builder
	emoji := looks[s.State].emoji
	if s.State == absent {
		emoji = "ℹ️"
	}
	for i, headline := range s.Headlines {
		if i > 0 {
			out.WriteString("<br>\n")
		}
		fmt.Fprintf(&out, "%s **%s**", emoji, markdownText(headline.Text))
	}
	fmt.Fprintf(&out, "<br>\n%s\n\n", dotted(code(s.Code), code(s.Headlines[0].Place), markdownText(s.Where)))
	lines := s.lines()
	if s.Aside != "" {
		lines = append(lines, s.Aside)
	}
	out.WriteString(fenced(fitting(lines, openStoriesBudget/4)))
	if s.Fix != "" {
		fmt.Fprintf(&out, "\n**Fix:** %s\n", markdownText(s.Fix))
	}
	return out.String()
}

// markdownMatrix leaves out the untroubled clusters of a fleet that would not fit.
func (d *digest) markdownMatrix() string {
	m := d.matrix()
	rows, rest := m.firstRows(mostRows, mostMarkdownRows)
	var columns []int
	var calm []string
	head, rule := "| "+prose.Capitalized(m.unit)+" |", "|---|"
	for i, c := range d.clusters {
		if len(d.clusters) > mostMarkdownWidth && !stateOfCluster(c).troubled() {
			calm = append(calm, c.Name)
			continue
		}
		columns, head, rule = append(columns, i), head+" "+code(shorten(c.Name, mostRowWidth))+" |", rule+":---:|"
	}
	table := []string{head + "\n" + rule + "\n"}
	for _, row := range rows {
		line := "| " + code(shorten(row.name, 2*mostRowWidth)) + " |"
		for _, i := range columns {
			line += " " + looks[row.cells[i].state].emoji + " |"
		}
		table = append(table, line+"\n")
	}
	var parts, legend []string
	if len(rows) > 0 && len(columns) > 0 {
		for _, s := range statesIn(rows) {
			legend = append(legend, looks[s].emoji+" "+looks[s].meaning)
		}
		parts = append(parts, bounded(table, matrixBudget, ""))
		if rest != "" {
			parts = append(parts, "… "+rest+".\n")
		}
		parts = append(parts, "<sub>"+strings.Join(legend, " &nbsp; ")+"</sub>\n")
	}
	if len(calm) > 0 {
		parts = append(parts, "Nothing to mend on "+markdownText(someOf(calm, mostClusters))+".\n")
	}
	return strings.Join(parts, "\n")
}

func (g sharedGap) markdown() string {
	return dotted(markdownText(g.Text), code(g.Code), code(g.Place()))
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func markdownTexts(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, markdownText(text))
	}
	return safe
}

// bullets takes lines of Markdown.
func bullets(s state, lines []string) string {
	var items []string
	for _, line := range lines {
		items = append(items, "- "+looks[s].emoji+" "+line+"\n")
	}
	return bounded(items, listBudget, "")
}

func folded(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n</details>\n"
}

// fitting returns the first parts, as many as fit a budget.
func fitting(parts []string, budget int) []string {
	for i, part := range parts {
		if budget -= len(part) + 1; budget < 0 {
			return parts[:i]
		}
	}
	return parts
}

// bounded joins the parts that fit a budget, and counts the rest.
func bounded(parts []string, budget int, separator string) string {
	kept := fitting(parts, budget)
	text := strings.Join(kept, separator)
	if len(kept) < len(parts) {
		text += fmt.Sprintf("\n… and %d more, which `-o json` has.\n", len(parts)-len(kept))
	}
	return text
}
