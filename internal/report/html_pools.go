package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

const (
	mostPools = 28
	// mostUntroubled bounds the workloads with nothing to mend on a cluster's map.
	mostUntroubled = 100
)

// poolMap sorts one cluster's nodes into the columns of its map.
type poolMap struct {
	cluster  *finding.Cluster
	pools    []finding.Pool
	columnOf map[string]int
}

func newPoolMap(c *finding.Cluster) *poolMap {
	m := &poolMap{cluster: c, pools: slices.Clone(c.Pools), columnOf: map[string]int{}}
	if len(m.pools) > mostPools {
		slices.SortStableFunc(m.pools, func(a, b finding.Pool) int { return len(b.Nodes) - len(a.Nodes) })
		rest := finding.Pool{Name: prose.Count(len(m.pools)-mostPools+1, "smaller pool")}
		for _, pool := range m.pools[mostPools-1:] {
			rest.Nodes = append(rest.Nodes, pool.Nodes...)
		}
		m.pools = append(m.pools[:mostPools-1], rest)
	}
	for column, pool := range m.pools {
		for _, node := range pool.Nodes {
			m.columnOf[node] = column
		}
	}
	for _, workload := range c.Workloads {
		m.addComing(comingNodes(slices.Concat(workload.NodePools, workload.MissedNodePools)))
	}
	for _, found := range c.Findings {
		m.addComing(found.Nodes)
	}
	return m
}

// comingPrefix marks, among nodes, the one that a pool would add.
const comingPrefix = "pool/"

func comingNodes(pools []string) (nodes []string) {
	for _, pool := range pools {
		nodes = append(nodes, comingPrefix+pool)
	}
	return nodes
}

// addComing gives the new nodes of a pool a column of their own, which has no node.
func (m *poolMap) addComing(nodes []string) {
	for _, node := range nodes {
		if pool, isComing := strings.CutPrefix(node, comingPrefix); isComing {
			if _, seen := m.columnOf[node]; !seen {
				m.columnOf[node], m.pools = len(m.pools), append(m.pools, finding.Pool{Name: "+ " + pool})
			}
		}
	}
}

// split gives each column its share of some nodes.
func (m *poolMap) split(nodes []string) [][]string {
	shares := make([][]string, len(m.pools))
	for _, node := range nodes {
		if column, found := m.columnOf[node]; found {
			shares[column] = append(shares[column], node)
		}
	}
	return shares
}

// splitReasons gives each column the reasons of its own nodes.
func (m *poolMap) splitReasons(groups []finding.NodeReasons) [][]finding.NodeReasons {
	shares := make([][]finding.NodeReasons, len(m.pools))
	for _, group := range groups {
		for column, nodes := range m.split(group.Nodes) {
			if len(nodes) > 0 {
				shares[column] = append(shares[column], finding.NodeReasons{Nodes: nodes, Reasons: group.Reasons})
			}
		}
	}
	return shares
}

func (p *htmlPage) addMaps(d *digest) {
	const mostOpen = 3
	open := 0
	for i, c := range d.clusters {
		g := p.clusterGrid(c)
		g.ID = mapID(i)
		if g.Open = len(d.clusters) == 1 || g.State.troubled() && len(g.Rows) > 0 && open < mostOpen; g.Open {
			open++
		}
		p.Maps = append(p.Maps, g)
	}
}

func (p *htmlPage) clusterGrid(c *finding.Cluster) *grid {
	m := newPoolMap(c)
	g := &grid{Title: Plain(c.Name), State: stateOfCluster(c), Corner: "workload", Totals: true}
	g.Columns = []gridHeading{{Name: "All pods", About: "placed / wanted"}}
	g.About = Plain(cmp.Or(c.Error, strings.Join(append(facts(c), tally([]*finding.Cluster{c}).String()), " · ")))
	for _, pool := range m.pools {
		column := gridHeading{Name: Plain(pool.Name), About: "new nodes"}
		if len(pool.Nodes) > 0 {
			column.About = prose.Count(len(pool.Nodes), "node")
		}
		g.Columns = append(g.Columns, column)
	}
	byObject := map[finding.Object][]finding.Finding{}
	for _, found := range c.Findings {
		byObject[found.Object] = append(byObject[found.Object], found)
	}
	var all []workloadView
	for _, workload := range c.Workloads {
		isOthers := func(f finding.Finding) bool { return !isAbout(f, workload) }
		w := workloadView{Workload: workload, findings: slices.DeleteFunc(slices.Clone(byObject[workload.Object]), isOthers)}
		if workload.Verdict == finding.Unknown {
			w.gaps = clusterGaps(c)
		}
		w.state = stateOf(workload.Verdict, w.findings, w.gaps)
		if isReached(c, workload) || w.state.troubled() {
			all = append(all, w)
		}
	}
	slices.SortStableFunc(all, func(a, b workloadView) int { return compareStates(a.state, b.state) })
	for i, w := range all {
		if i == mostOnPage || i >= mostUntroubled && !w.state.troubled() {
			g.Rest = "and " + prose.Count(len(all)-i, "more workload") + map[bool]string{false: " with nothing to mend"}[w.state.troubled()]
			break
		}
		g.Rows = append(g.Rows, p.workloadRow(m, w))
	}
	g.Dense = len(g.Columns) > mostRoomyColumns
	return g
}

// workloadView is a workload with all that bears on it.
type workloadView struct {
	finding.Workload
	state    state
	findings []finding.Finding
	gaps     []finding.Gap
}

// inPool is what holds for a workload on one pool's nodes.
type inPool struct {
	size           int
	placed, missed []string
	// findings are those that name some of its nodes, which are the affected, and general those that name no node at all.
	findings, general []finding.Finding
	affected          []string
	reasons           []finding.NodeReasons
}

func (p *htmlPage) workloadRow(m *poolMap, w workloadView) gridRow {
	row := gridRow{gridHeading: gridHeading{Name: Plain(strings.TrimPrefix(w.Namespace+"/"+w.Name, "/")), About: Plain(w.Kind)}}
	whole := gridCell{State: w.state, Label: fmt.Sprintf("%d / %d", w.Placed, w.Wanted)}
	if len(w.findings) == 0 {
		whole.Note = clip(workloadHeadline(m.cluster, w.Workload).String() + ".")
	}
	if w.AwaitingNodes > 0 {
		whole.Label = fmt.Sprintf("%d + %d / %d", w.Placed, w.AwaitingNodes, w.Wanted)
	}
	p.attachAll(&whole, m.cluster, w.findings, w.gaps)
	row.Cells = append(row.Cells, whole)

	parts := make([]inPool, len(m.pools))
	placed := m.split(slices.Concat(w.Nodes, comingNodes(w.NodePools)))
	missed := m.split(slices.Concat(w.MissedNodes, comingNodes(w.MissedNodePools)))
	for _, found := range w.findings {
		nodes, reasons := m.split(found.Nodes), m.splitReasons(found.Reasons)
		for column := range parts {
			part, own := &parts[column], found
			part.reasons, own.Reasons = append(part.reasons, reasons[column]...), reasons[column]
			if len(found.Nodes) == 0 {
				part.general = append(part.general, found)
			} else if len(nodes[column]) > 0 {
				part.findings, part.affected = append(part.findings, own), append(part.affected, nodes[column]...)
			}
		}
	}
	for column, part := range parts {
		slices.Sort(part.affected)
		part.size, part.affected = len(m.pools[column].Nodes), slices.Compact(part.affected)
		part.placed, part.missed = placed[column], missed[column]
		row.Cells = append(row.Cells, p.poolCell(m.cluster, w, part))
	}
	return row
}

func (p *htmlPage) poolCell(c *finding.Cluster, w workloadView, part inPool) (cell gridCell) {
	findings := slices.Concat(part.findings, part.general)
	switch {
	case len(part.findings) > 0 || len(part.placed) > 0:
	case len(part.reasons) > 0:
		// Something else is to be mended first, or the workload was never meant for these nodes.
		s := story{Headlines: []storyHeadline{{Text: "No node of this pool takes its pod"}}}
		s.addReasons(part.reasons)
		cell.Label = "ruled out"
		p.attach(&cell, s)
		return cell
	case w.Verdict != finding.Blocked || !finding.HasError(part.general):
		return cell
	}
	unharmed := slices.DeleteFunc(slices.Clone(part.placed), func(node string) bool {
		_, affected := slices.BinarySearch(part.affected, node)
		return affected
	})
	verdict := finding.Runs
	switch fails := finding.HasError(findings); {
	case fails && (w.Verdict == finding.Blocked || len(unharmed) == 0):
		verdict, unharmed = finding.Blocked, nil
	case fails:
		verdict = finding.Partial
	case w.Verdict == finding.Unknown || w.Verdict == finding.Blocked:
		verdict = w.Verdict
		findings = w.findings
	}
	cell.State = stateOf(verdict, findings, w.gaps)
	cell.Label, cell.Note = part.label(verdict), part.note()
	// Such pods have their nodes, so the stage says more than a count of those.
	if i := slices.IndexFunc(findings, finding.Finding.IsError); i >= 0 && verdict == finding.Blocked && len(part.affected) == 0 {
		cell.Label = cmp.Or(lateFailures[findings[i].Stage], cell.Label)
	}
	cell.Good, cell.Bad = percent(len(unharmed), part.size), percent(len(part.affected), part.size)
	p.attachAll(&cell, c, findings, w.gaps)
	return cell
}

var lateFailures = map[finding.Stage]string{finding.Start: "won't start", finding.Connect: "won't work", finding.Run: "won't stay up"}

// percent never rounds some down to none.
func percent(some, all int) int {
	const visible = 3
	if some == 0 || all == 0 {
		return 0
	}
	return max(100*some/all, visible)
}

func (part inPool) label(verdict finding.Verdict) string {
	fails := verdict == finding.Blocked || verdict == finding.Partial
	switch {
	case part.size == 0:
		return map[bool]string{true: "will run", false: "no pod"}[len(part.placed) > 0 && !fails]
	case fails && len(part.affected) > 0:
		return fmt.Sprintf("fails on %d", len(part.affected))
	case len(part.missed) > 0:
		return fmt.Sprintf("misses %d", len(part.missed))
	case verdict == finding.Blocked:
		return "blocked"
	case len(part.placed) == 0:
		return prose.Count(len(part.affected), "node")
	}
	return fmt.Sprintf("on %d", len(part.placed))
}

func (part inPool) note() string {
	switch {
	case part.size == 0:
		return "A node that the pool would add."
	case len(part.placed) == 0:
		return "No pod is placed on the pool's " + prose.Count(part.size, "node") + "."
	}
	return clip(fmt.Sprintf("Placed on %d of %s: %s.", len(part.placed), prose.Count(part.size, "node"), someOf(part.placed, mostRows)))
}
