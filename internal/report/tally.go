package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// totals are the counts of a report's last line.
type totals struct {
	counts []string
	// nothingNew means that the baseline has every error and warning.
	nothingNew bool
}

func (t totals) String() string {
	switch {
	case t.nothingNew:
		return "no new finding, " + t.list()
	case len(t.counts) == 0:
		return "no problem found"
	}
	return t.list()
}

func (t totals) list() string { return strings.Join(t.counts, ", ") }

// tally counts what was found on the clusters.
func tally(clusters []*finding.Cluster) totals {
	standing, suppressed := map[finding.Severity]int{}, map[finding.Suppressor]int{}
	var gaps []finding.Gap
	for _, c := range clusters {
		if c.Error == "" {
			gaps = append(gaps, c.Gaps...)
		}
		for _, found := range c.Findings {
			if found.Stands() {
				standing[found.Severity]++
			} else if found.Severity != finding.Info {
				suppressed[found.Suppressed.By]++
			}
		}
	}
	var counts []string
	adjective := ""
	if suppressed[finding.ByBaseline] > 0 {
		adjective = "new "
	}
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		if standing[severity] > 0 {
			counts = append(counts, prose.Count(standing[severity], adjective+string(severity)))
		}
	}
	// A change that passes with known gaps has the verdict unknown, which must not read as a failure.
	hasKnownGap := slices.ContainsFunc(gaps, func(gap finding.Gap) bool { return gap.Suppressed.By == finding.ByBaseline })
	isOpen := func(c *finding.Cluster) bool { return c.Changes == nil || c.InDoubt() }
	nothingNew := len(counts) == 0 && (suppressed[finding.ByBaseline] > 0 || hasKnownGap && !slices.ContainsFunc(clusters, isOpen))
	if failed := countClusters(clusters, unreachable); failed > 0 {
		counts = append(counts, prose.Count(failed, "cluster")+" not checked")
	}
	if len(gaps) > 0 {
		counts = append(counts, tallyGaps(gaps))
	}
	return totals{append(counts, tallySuppressed(suppressed)...), nothingNew}
}

// tallyGaps says how many are suppressed, since that is why a verdict of unknown can come with exit 0.
func tallyGaps(gaps []finding.Gap) string {
	suppressed := map[finding.Suppressor]int{}
	for _, gap := range gaps {
		suppressed[gap.Suppressed.By]++
	}
	count := prose.Count(len(gaps), "gap")
	if excused := tallySuppressed(suppressed); len(excused) > 0 {
		return count + " (" + strings.Join(excused, ", ") + ")"
	}
	return count
}

func tallySuppressed(suppressed map[finding.Suppressor]int) (counts []string) {
	for _, by := range []finding.Suppressor{finding.ByBaseline, finding.ByIgnore} {
		if suppressed[by] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", suppressed[by], stateOfSuppression(by)))
		}
	}
	return counts
}

func countClusters(clusters []*finding.Cluster, states ...state) (count int) {
	for _, c := range clusters {
		if slices.Contains(states, stateOfCluster(c)) {
			count++
		}
	}
	return count
}
