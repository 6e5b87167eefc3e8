package workload

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// explainCoverage reports the nodes on which a DaemonSet makes no pod, and the pools whose next nodes will get none.
func (c *checker) explainCoverage() error {
	daemons, isDaemon := c.controller.(*daemonSet)
	if !isDaemon {
		return nil
	} else if c.knowsNoNodes() {
		c.add(finding.Create, c.admitted.Findings, append(slices.Clone(c.admitted.Gaps), c.noNodes()))
		return nil
	}
	covered := daemons.coverage()
	pools, missedPools, err := c.scheduler.PoolCoverage(c.ctx, daemons.set, c.pod())
	if err != nil && !c.Refused() && !c.admitted.Refused() {
		return err
	}
	if daemons.restarting {
		missedPools = nil
	}
	c.summary.MissedNodes = schedule.NodesOf(covered.missed, "")
	c.summary.NodePools, c.summary.MissedNodePools = poolNames(pools), poolNames(schedule.NodesOf(missedPools, ""))
	coming := slices.Concat(covered.starting, pools)
	misses := len(covered.missed)+len(missedPools) > 0
	if len(covered.reached) == 0 && (len(coming) > 0 || misses && !daemons.lingers) {
		c.addCreation(*c.admitted)
	}
	switch {
	case misses:
		found := missedNodes(covered, missedPools)
		if len(covered.reached)+len(coming) == 0 && !daemons.lingers {
			found.Severity = finding.Error
		}
		c.add(finding.Schedule, []finding.Finding{found}, nil)
	case len(covered.reached) > 0:
	case len(coming) > 0:
		c.add(finding.Schedule, []finding.Finding{{
			Code: finding.NeedsNewNode, Severity: finding.Info, Nodes: coming,
			Advice:  "A DaemonSet brings no node about, so another workload has to.",
			Message: "it has no node today, and will run on the nodes that come: " + schedule.Abridge(coming, ", "),
		}}, nil)
	default:
		c.add(finding.Schedule, []finding.Finding{c.noNodeSelected(daemons)}, nil)
	}
	return nil
}

func missedNodes(covered coverage, pools []schedule.Refusal) finding.Finding {
	var parts []string
	if len(covered.missed) > 0 {
		selected := len(covered.missed) + len(covered.reached) + len(covered.starting)
		parts = append(parts, fmt.Sprintf("%d of the %d nodes that it selects", len(covered.missed), selected))
	}
	if len(pools) > 0 {
		parts = append(parts, "the nodes that will come from "+schedule.Abridge(schedule.NodesOf(pools, ""), ", "))
	}
	missed := slices.Concat(covered.missed, pools)
	found := finding.Finding{
		Code: finding.NodesMissed, Severity: finding.Warning, Field: "spec.tolerations",
		Nodes: schedule.NodesOf(missed, ""), Reasons: groupByReasons(missed),
		Message: fmt.Sprintf("it misses %s: %s", strings.Join(parts, ", and "), schedule.Describe(missed, "")),
	}
	found.Selected = selectedNodes(missed)
	if advice := gatherAdvice(missed, finding.TaintNotTolerated, everyNode); advice != "" {
		found.Advice = "If it should run there, " + advice + "."
	} else if advice := gatherAdvice(missed, finding.PlatformRule, anyNode); advice != "" {
		found.Advice = "No toleration helps there. To say so, " + advice + "."
	} else if len(pools) > 0 {
		entry, _ := finding.Lookup(pools[0].Reasons[0].Code)
		found.Field, found.Advice = pools[0].Reasons[0].Field, entry.Advice
	} else {
		found.Advice = "Its pods come once the nodes are healthy."
	}
	return found
}

func selectorOf(set *appsv1.DaemonSet) string {
	if selector := set.Spec.Template.Spec.NodeSelector; len(selector) > 0 {
		return " (its node selector is " + labels.Set(selector).String() + ")"
	}
	return ""
}
