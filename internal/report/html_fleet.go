package report

import (
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// mostRoomyColumns is how many columns can have words in their cells.
const mostRoomyColumns = 7

func mapID(cluster int) string { return fmt.Sprint("cluster-", cluster+1) }

// fleetGrid is the matrix of application by cluster. It is nil where the one cluster's map says the same.
func (p *htmlPage) fleetGrid(d *digest) *grid {
	m := d.matrix()
	if len(m.rows) == 0 || len(d.clusters) == 1 && (len(m.rows) == 1 || m.unit == "workload") {
		return nil
	}
	rows, rest := m.firstRows(mostOnPage, mostOnPage)
	g := &grid{Title: prose.Capitalized(m.unit) + "s by cluster", Corner: m.unit, Rest: rest, Legend: statesIn(rows)}
	g.Dense = len(d.clusters) > mostRoomyColumns
	for i, c := range d.clusters {
		column := gridHeading{Name: Plain(c.Name), Link: mapID(i)}
		if c.KubernetesVersion != "" {
			column.About = Plain(minorRelease(c) + " · " + prose.Count(c.NodeCount, "node"))
		}
		g.Columns = append(g.Columns, column)
	}
	for _, row := range rows {
		shown := gridRow{gridHeading: gridHeading{Name: Plain(row.name)}}
		if kind, name, hasKind := strings.Cut(shown.Name, " "); hasKind && row.name != clusterItself && !strings.ContainsAny(kind, `/\.`) {
			shown.Name, shown.About = name, kind
		}
		for i, cell := range row.cells {
			shown.Cells = append(shown.Cells, p.fleetCell(d.clusters[i], cell))
		}
		g.Rows = append(g.Rows, shown)
	}
	return g
}

func (p *htmlPage) fleetCell(c *finding.Cluster, cell matrixCell) gridCell {
	shown := gridCell{State: cell.state, Label: string(cell.state)}
	if cell.state == unreachable {
		cell.gaps = c.Gaps
	}
	if len(cell.workloads) > 0 {
		wanted, placed := 0, 0
		for _, workload := range cell.workloads {
			wanted, placed = wanted+workload.Wanted, placed+workload.Placed
		}
		shown.Note = fmt.Sprintf("%s: %d of %s placed.", prose.Count(len(cell.workloads), "workload"), placed, prose.Count(wanted, "pod"))
	}
	p.attachAll(&shown, c, cell.findings, cell.gaps)
	return shown
}

// attachAll attaches a cluster's own account of findings and gaps, what stands first.
func (p *htmlPage) attachAll(cell *gridCell, c *finding.Cluster, findings []finding.Finding, gaps []finding.Gap) {
	for _, stands := range []bool{true, false} {
		for _, found := range findings {
			if found.Stands() == stands {
				p.attach(cell, storyOfFinding(c, found))
			}
		}
	}
	for _, gap := range gaps {
		s := story{State: unknown, Code: Plain(string(gap.Code)), Message: clip(gap.Why)}
		s.Headlines = []storyHeadline{{clip("Not checked: " + gap.What), clip(placeOf(gap.Location))}}
		if !gap.Stands() {
			s.State, s.Excuse = stateOfSuppression(gap.Suppressed.By), clip(excuse(gap.Suppressed))
		}
		p.attach(cell, s)
	}
}
