package cis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// A summary shows only so much of each list, which keeps it to one screen for a cluster of any size.
const (
	mostCauses   = 4
	mostRows     = 8
	mostControls = 5
	mostLines    = 2
)

// page is text for a person. With all set, nothing is left out.
type page struct {
	report.Page
	all bool
}

func headingOf(c *cluster.Cluster) string {
	nodes := prose.Count(len(cluster.List[corev1.Node](c, "")), "node")
	return fmt.Sprintf("%s · Kubernetes %d.%d · %s", c.Name, c.Version.Major(), c.Version.Minor(), nodes)
}

// excerpt wraps text after a lead of the indent's width, and cuts it at most lines.
func (p *page) excerpt(lead string, indent int, text string, most int) {
	lines := p.Wrap(text, indent+len(" …"))
	if shown := p.shown(len(lines), most); shown < len(lines) {
		lines = lines[:shown]
		lines[shown-1] += " …"
	}
	p.Hanging(lead, indent, lines)
}

func (p *page) shown(count, most int) int {
	if p.all {
		return count
	}
	return min(count, most)
}

func (p *page) nodes(names []string) string {
	if p.all {
		return strings.Join(names, " ")
	}
	return report.NodeList(names)
}

func (p *page) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for i, row := range rows {
		text := ""
		for column, cell := range row {
			text += fmt.Sprintf("  %-*s", widths[column], cell)
		}
		if text = strings.TrimRight(text, " "); i == 0 {
			p.Line(p.Painted(report.Faint, text))
		} else {
			p.Line(report.Plain(text))
		}
	}
}

// causeGroup is the nodes that share a cause.
type causeGroup struct {
	Cause
	nodes []string
}

// grouped puts the cause of the most nodes first.
func grouped(nodeCauses []nodeCause) (groups []*causeGroup) {
	byCause := map[Cause]*causeGroup{}
	for _, t := range nodeCauses {
		group := byCause[t.Cause]
		if group == nil {
			group = &causeGroup{Cause: t.Cause}
			byCause[t.Cause], groups = group, append(groups, group)
		}
		if last := len(group.nodes) - 1; last < 0 || group.nodes[last] != t.node {
			group.nodes = append(group.nodes, t.node)
		}
	}
	slices.SortStableFunc(groups, func(a, b *causeGroup) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })
	return groups
}

// nodeCauses writes a section whose headline takes the count of its nodes.
func (p *page) nodeCauses(paint report.Paint, mark, headline string, nodeCauses []nodeCause, advise bool) {
	if len(nodeCauses) == 0 {
		return
	}
	nodes := map[string]bool{}
	for _, t := range nodeCauses {
		nodes[t.node] = true
	}
	p.Line()
	p.Line(p.Painted(paint, mark), " ", p.Painted(report.Bold, fmt.Sprintf(headline, prose.Count(len(nodes), "node"))))
	groups := grouped(nodeCauses)
	shown := p.shown(len(groups), mostCauses)
	for i, group := range groups[:shown] {
		text := p.nodes(group.nodes) + ": " + group.Message
		if group.Code != "" {
			text += " (" + string(group.Code) + ")"
		}
		p.excerpt("  ", 4, text, mostLines)
		if sameAsNext := i+1 < shown && groups[i+1].Advice == group.Advice; advise && group.Advice != "" && !sameAsNext {
			p.excerpt("    "+p.Painted(report.Green, "Fix:")+" ", 9, group.Advice, mostLines)
		}
	}
	if shown < len(groups) {
		p.Line("  and ", prose.Count(len(groups)-shown, "more cause"), "; --all shows them")
	}
}

func (p *page) conclude(gaps []finding.Gap, notes []string, verdict finding.Verdict, word, text string) {
	p.Verbatim(report.Caveats(gaps, notes, p.Style))
	paints := map[finding.Verdict]report.Paint{finding.Runs: report.Green, finding.Unknown: report.Yellow}
	p.Line()
	p.Line(p.Painted(cmp.Or(paints[verdict], report.Red), word), ": ", report.Plain(text))
}
