package report

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// conclusion follows the verdict in a report's last line. Where nothing was found, it says what was established and what was not.
func conclusion(c *finding.Cluster) string {
	counted := tally([]*finding.Cluster{c})
	hasFindings := slices.ContainsFunc(c.Findings, func(found finding.Finding) bool { return found.Severity != finding.Info })
	if hasFindings || c.Verdict != finding.Runs {
		return counted.String()
	}
	established := "the objects are accepted"
	switch workloads := prose.Count(len(c.Workloads), "workload"); {
	case c.Observed && len(c.Workloads) == 0:
		established = "no fault is reported"
	case c.Observed:
		established = "no fault is reported in " + workloads
	case len(c.Workloads) > 0:
		established = workloads + " will start"
	}
	if len(c.Gaps) > 0 {
		return established + ", but not everything was checked: " + counted.String()
	} else if c.Observed {
		return established
	}
	return established + ", and no broken connection was found" + standInCaveat(c.Workloads)
}
