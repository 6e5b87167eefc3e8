package cis

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// WriteText writes the report for a person: on one screen, or with all, whole.
func (r *Report) WriteText(w io.Writer, style report.Style, all bool) error {
	out := &page{Page: report.NewPage(w, style), all: all}
	out.Line(out.Painted(report.Bold, r.heading))
	out.nodeCauses(report.Red, "✗", "No result for %s", r.nodeCauses(Unscanned, Incomplete), true)
	out.nodeCauses(report.Yellow, "?", "The result cannot be read for %s", r.nodeCauses(Unread), true)
	out.nodeCauses(report.Yellow, "!", "Beside the result below, another cannot be used for %s", r.warnings(), false)
	r.writeCounts(out)
	r.writeControls(out)
	out.conclude(slices.DeleteFunc(slices.Clone(r.Gaps), isBlocking), r.Notes, r.pipelineVerdict(), string(r.Verdict), r.summary())
	return out.Flush()
}

// countRow is one node, or where there are many, all that came out alike.
type countRow struct {
	cells    [4]string
	failures int
	nodes    []string
	ages     []int64
}

func (r *Report) countRows(separate bool) (rows []*countRow) {
	byCells := map[[4]string]*countRow{}
	for _, node := range r.Nodes {
		if node.Counts == nil {
			continue
		}
		cells := [4]string{"-", fmt.Sprint(node.Counts.Fail), fmt.Sprint(node.Counts.Warn), node.Benchmark}
		if node.Counts.Pass != nil {
			cells[0] = fmt.Sprint(*node.Counts.Pass)
		}
		row := byCells[cells]
		if row == nil || separate {
			row = &countRow{cells: cells, failures: node.Counts.Fail}
			byCells[cells], rows = row, append(rows, row)
		}
		if row.nodes = append(row.nodes, node.Name); node.AgeSeconds != nil {
			row.ages = append(row.ages, *node.AgeSeconds)
		}
	}
	slices.SortStableFunc(rows, func(a, b *countRow) int { return cmp.Or(b.failures-a.failures, len(b.nodes)-len(a.nodes)) })
	return rows
}

func (row *countRow) age() string {
	if len(row.ages) == 0 {
		return "unknown"
	}
	words := func(seconds int64) string { return duration.ShortHumanDuration(time.Duration(seconds) * time.Second) }
	return strings.Join(slices.Compact([]string{words(slices.Min(row.ages)), words(slices.Max(row.ages))}), " to ")
}

func (r *Report) writeCounts(out *page) {
	rows := r.countRows(out.all || r.count(Scanned, Incomplete) <= mostRows)
	if len(rows) == 0 {
		return
	}
	table, shown, hidden := [][]string{{"NODES", "PASS", "FAIL", "WARN", "BENCHMARK", "AGE"}}, out.shown(len(rows), mostRows), 0
	for i, row := range rows {
		if i < shown {
			table = append(table, slices.Concat([]string{out.nodes(row.nodes)}, row.cells[:], []string{row.age()}))
		} else {
			hidden += len(row.nodes)
		}
	}
	out.Line()
	out.table(table)
	if hidden > 0 {
		out.Line("  and ", prose.Count(hidden, "more node"), ", none of them worse; --all shows each")
	}
}

func (r *Report) writeControls(out *page) {
	if len(r.Controls) == 0 {
		return
	}
	out.Line()
	out.Line(out.Painted(report.Red, "✗"), " ", out.Painted(report.Bold, prose.Count(len(r.Controls), "failed control")))
	mixed := slices.ContainsFunc(r.Controls, func(c *Control) bool { return c.Benchmark != r.Controls[0].Benchmark })
	shown := out.shown(len(r.Controls), mostControls)
	for _, c := range r.Controls[:shown] {
		name, nodes := c.ID, out.nodes(c.Nodes)
		if mixed {
			name = c.Benchmark + " " + c.ID
		}
		if c.AuditFailed > 0 {
			nodes += fmt.Sprintf(" (its audit command failed on %d, so the setting itself may be right)", c.AuditFailed)
		}
		out.excerpt("  ", 4, name+" "+c.Title, 1)
		out.excerpt("    "+out.Painted(report.Faint, "On:")+"  ", 9, nodes, mostLines)
		if c.Remediation != "" {
			out.excerpt("    "+out.Painted(report.Green, "Fix:")+" ", 9, c.Remediation, mostLines)
		}
	}
	if shown < len(r.Controls) {
		var ids []string
		for _, c := range r.Controls[shown:] {
			ids = append(ids, c.ID)
		}
		out.excerpt("  ", 4, fmt.Sprintf("and %d more, which --all shows: %s", len(ids), strings.Join(ids, " ")), 1)
	}
}
