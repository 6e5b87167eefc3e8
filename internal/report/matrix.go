package report

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// matrix has a row for each application and a cell for each cluster, the worst row first. Where no application is
// known, as for what is installed, a row is an object.
type matrix struct {
	// unit says what a row is.
	unit string
	rows []*matrixRow
}

type matrixRow struct {
	name  string
	worst state
	cells []matrixCell
}

type matrixCell struct {
	state     state
	workloads []finding.Workload
	findings  []finding.Finding
	gaps      []finding.Gap
	verdict   finding.Verdict
}

// clusterItself is the row of what belongs to no application.
const clusterItself = "(the cluster or the configuration)"

func (d *digest) matrix() matrix {
	m := matrix{unit: "workload"}
	if slices.ContainsFunc(d.clusters, func(c *finding.Cluster) bool { return len(c.Applications) > 0 }) {
		m.unit = "application"
	}
	byName := map[string]*matrixRow{}
	cellOf := func(column int, application string, object finding.Object) *matrixCell {
		name := cmp.Or(application, clusterItself)
		if m.unit == "workload" && object != (finding.Object{}) {
			name = object.String()
		}
		if byName[name] == nil {
			byName[name] = &matrixRow{name: name, cells: make([]matrixCell, len(d.clusters))}
			m.rows = append(m.rows, byName[name])
		}
		cell := &byName[name].cells[column]
		cell.verdict = cmp.Or(cell.verdict, finding.Runs)
		return cell
	}
	for i, c := range d.clusters {
		for _, application := range c.Applications {
			cellOf(i, application.Name, finding.Object{}).verdict = application.Verdict
		}
		for _, workload := range c.Workloads {
			cell := cellOf(i, workload.Application, workload.Object)
			cell.workloads = append(cell.workloads, workload)
			cell.verdict = slices.MinFunc([]finding.Verdict{cell.verdict, workload.Verdict}, finding.CompareVerdicts)
		}
		for _, found := range c.Findings {
			cell := cellOf(i, found.Application, found.Object)
			cell.findings = append(cell.findings, found)
		}
		// The cluster's own gaps show in the workloads that they leave in doubt, if there are any.
		shown := c.Error != "" || slices.ContainsFunc(c.Workloads, isUnknown)
		for _, gap := range c.Gaps {
			if gap.Blocking && (gap.Application != "" || !shown) {
				cell := cellOf(i, gap.Application, finding.Object{})
				cell.gaps = append(cell.gaps, gap)
				cell.verdict = slices.MinFunc([]finding.Verdict{cell.verdict, finding.Unknown}, finding.CompareVerdicts)
			}
		}
	}
	for _, row := range m.rows {
		row.judge(d.clusters)
	}
	m.rows = slices.DeleteFunc(m.rows, func(row *matrixRow) bool {
		isIn := func(c *finding.Cluster) bool { return isReached(c, finding.Workload{Application: row.name}) }
		return !row.worst.troubled() && (row.name == clusterItself || !slices.ContainsFunc(d.clusters, isIn))
	})
	slices.SortStableFunc(m.rows, func(a, b *matrixRow) int {
		return cmp.Or(compareStates(a.worst, b.worst), cmp.Compare(a.name, b.name))
	})
	return m
}

func (row *matrixRow) judge(clusters []*finding.Cluster) {
	for i, c := range clusters {
		cell := &row.cells[i]
		switch {
		case c.Error != "":
			// It says nothing of the row, or every row would be troubled.
			cell.state = unreachable
			continue
		case cell.verdict == "":
			continue
		case cell.verdict == finding.Unknown && len(cell.gaps) == 0:
			cell.gaps = clusterGaps(c)
		}
		cell.state = stateOf(cell.verdict, cell.findings, cell.gaps)
		row.worst = worse(row.worst, cell.state)
	}
}

func isUnknown(w finding.Workload) bool { return w.Verdict == finding.Unknown }

// clusterGaps could refuse the pods of any application.
func clusterGaps(c *finding.Cluster) []finding.Gap {
	return slices.DeleteFunc(slices.Clone(c.Gaps), func(gap finding.Gap) bool { return !gap.Blocking || gap.Application != "" })
}

// firstRows returns every troubled row up to most, and untroubled ones up to some, with words for the rest.
func (m matrix) firstRows(some, most int) (rows []*matrixRow, rest string) {
	shown := 0
	for shown < len(m.rows) && (shown < some || shown < most && m.rows[shown].worst.troubled()) {
		shown++
	}
	if len(m.rows)-shown <= 1 {
		return m.rows, ""
	}
	rest = "and " + prose.Count(len(m.rows)-shown, "more "+m.unit)
	if !m.rows[shown].worst.troubled() {
		rest += " with nothing to mend"
	}
	return m.rows[:shown], rest
}

// statesIn lists one state for each meaning that the rows show, for a legend.
func statesIn(rows []*matrixRow) (states []state) {
	for _, s := range statesWorstFirst {
		shown := slices.ContainsFunc(rows, func(row *matrixRow) bool {
			return slices.ContainsFunc(row.cells, func(cell matrixCell) bool { return looks[cell.state] == looks[s] })
		})
		if shown && s != ignored {
			states = append(states, s)
		}
	}
	return states
}
