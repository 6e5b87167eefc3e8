package fleet

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/scrub"
)

// Baseline is an earlier JSON report, whose findings and gaps are not new.
type Baseline struct {
	clusters []*finding.Cluster
}

// NewBaseline is the baseline of results that are at hand. They must be finished.
func NewBaseline(results ...*finding.Cluster) *Baseline { return &Baseline{results} }

// Scrubbed returns the baseline as this run would have reported it, so that it has a mark wherever a result has one.
func (b *Baseline) Scrubbed(scrubber *scrub.Scrubber) *Baseline { return scrub.Value(scrubber, b) }

// Mark suppresses what the baseline has for the cluster of the same name. The result must be finished.
func (b *Baseline) Mark(result *finding.Cluster) {
	if result.Error != "" {
		return
	}
	i := slices.IndexFunc(b.clusters, func(earlier *finding.Cluster) bool { return earlier.Name == result.Name && earlier.Error == "" })
	if i < 0 {
		note := fmt.Sprintf("The baseline has no result for a cluster named %s, so everything here is new.", result.Name)
		result.Notes = append(result.Notes, note)
		return
	}
	c := compare(b.clusters[i], result)
	c.markFindings()
	c.markGaps()
	if gone := c.goneErrors(); gone > 0 && !isIncomplete(result) {
		result.Notes = append(result.Notes, fmt.Sprintf("Gone since the baseline: %s.", prose.Count(gone, "error")))
	}
}

// comparison is one cluster's result beside its baseline.
type comparison struct {
	earlier, today *finding.Cluster
	// comparesCounts is unset where counts of pods and nodes change by themselves: as nodes come and go, and in what is installed.
	comparesCounts bool
	// worse holds the workloads that ran in part, and have lost more pods.
	worse map[finding.Object]bool
	// newlyUnknown means that a workload is in doubt which was not before.
	newlyUnknown bool
}

func compare(earlier, today *finding.Cluster) *comparison {
	c := &comparison{earlier: earlier, today: today, worse: map[finding.Object]bool{}}
	c.comparesCounts = today.NodeCount == earlier.NodeCount && !today.Observed
	before := map[finding.Object]finding.Workload{}
	for _, workload := range earlier.Workloads {
		before[workload.Object] = workload
	}
	for _, is := range today.Workloads {
		was, known := before[is.Object]
		lostPods := is.Verdict == finding.Blocked || c.comparesCounts && unplaced(is) > unplaced(was)
		c.worse[is.Object] = was.Verdict == finding.Partial && lostPods
		if is.Verdict == finding.Unknown && (!known || was.Verdict == finding.Runs) {
			c.newlyUnknown = true
		}
	}
	return c
}

func unplaced(w finding.Workload) int { return w.Wanted - w.Placed - w.AwaitingNodes }

// excuses reports whether an earlier finding with the same fingerprint is the same fault, and no milder.
func (c *comparison) excuses(old, found finding.Finding) bool {
	var nothing finding.Reference
	countsNodes := found.Code == finding.NodesMissed || found.Code == finding.RequiredNodesUnselected
	switch {
	case old.Missing != nothing && found.Missing != nothing && old.Missing != found.Missing:
		return false
	case found.Object == finding.Object{} && old.Application != "" && old.Application != found.Application:
		// All charts that do not render have one fingerprint.
		return false
	case c.comparesCounts && countsNodes && len(found.Nodes) > len(old.Nodes):
		return false
	}
	return finding.CompareSeverities(old.Severity, found.Severity) <= 0
}

// markFindings lets each earlier finding excuse one of today's, since several may share a fingerprint.
func (c *comparison) markFindings() {
	unmatched := map[string][]finding.Finding{}
	for _, old := range c.earlier.Findings {
		// What an ignore excused counts again once that is removed or has expired.
		if old.Suppressed.By != finding.ByIgnore {
			unmatched[old.Fingerprint] = append(unmatched[old.Fingerprint], old)
		}
	}
	// The unchanged ones go first, so that the one which is left is the new one. How many are left does not depend on that.
	for _, unchanged := range []bool{true, false} {
		for i := range c.today.Findings {
			found := &c.today.Findings[i]
			if !found.Stands() || c.worse[found.Object] && found.IsError() {
				continue
			}
			candidates := unmatched[found.Fingerprint]
			at := slices.IndexFunc(candidates, func(old finding.Finding) bool {
				return c.excuses(old, *found) && (!unchanged || old.Message == found.Message)
			})
			if at >= 0 {
				found.Suppressed.By = finding.ByBaseline
				unmatched[found.Fingerprint] = slices.Delete(candidates, at, at+1)
			}
		}
	}
}

// goneErrors counts the earlier errors that are gone from the applications that were checked.
func (c *comparison) goneErrors() (gone int) {
	present, checked := map[string]bool{}, map[string]bool{}
	for _, found := range c.today.Findings {
		present[found.Fingerprint] = true
	}
	for _, application := range c.today.Applications {
		checked[application.Name] = true
	}
	for _, old := range c.earlier.Findings {
		if old.IsError() && checked[old.Application] && !present[old.Fingerprint] {
			gone++
		}
	}
	return gone
}

// markGaps excuses a blocking gap if the baseline has one with its identity.
func (c *comparison) markGaps() {
	earlier, names := map[finding.GapIdentity][]finding.Gap{}, map[string]bool{}
	for _, old := range adoptCodes(c.earlier.Gaps, c.today.Gaps) {
		if old.Blocking && old.Suppressed.By != finding.ByIgnore {
			earlier[old.Identity()] = append(earlier[old.Identity()], old)
		}
	}
	for _, gap := range c.today.Gaps {
		names[gap.What] = true
	}
	for i := range c.today.Gaps {
		gap := &c.today.Gaps[i]
		excuses := func(old finding.Gap) bool {
			// One subject may have two gaps of a code. An earlier one that is still there does not excuse the other as well.
			isTaken := old.What != gap.What && names[old.What]
			return !isTaken && c.reachesNoFurther(old, *gap)
		}
		if gap.Blocking && gap.Stands() && slices.ContainsFunc(earlier[gap.Identity()], excuses) {
			gap.Suppressed.By = finding.ByBaseline
		}
	}
}

// reachesNoFurther reports whether a gap leaves nothing in doubt that the earlier one did not.
func (c *comparison) reachesNoFurther(old, gap finding.Gap) bool {
	if old.Application == "" || gap.Application == "" {
		// A gap about the whole cluster, such as a webhook, holds for each new workload.
		return !c.newlyUnknown
	}
	// An application that is gone may be this one, under the new name of its file or release.
	isOld := func(a finding.Application) bool { return a.Name == old.Application }
	return old.Application == gap.Application || !slices.ContainsFunc(c.today.Applications, isOld)
}
