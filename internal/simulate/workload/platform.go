package workload

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule"
)

// pinsEachPod reports whether each of its pods is made for one node.
func (w *Workload) pinsEachPod() bool {
	_, isDaemon := w.controller.(*daemonSet)
	return isDaemon || w.Prediction != nil && w.Prediction.Pin != "" && w.Prediction.Pin != profile.Unpinned
}

// platformRefusals returns why the platform keeps a pod that is made for a node off it.
func (w *Workload) platformRefusals(node string) []schedule.Refusal {
	if len(w.sites) == 0 || w.admitted == nil {
		return nil
	}
	if w.platformRules == nil {
		w.platformRules, w.platformGaps = w.sites.Bars(w.pod())
	}
	var reasons []schedule.Reason
	for _, found := range w.platformRules(node) {
		reasons = append(reasons, schedule.Reason{Code: found.Code, Text: found.Message, Field: found.Field, Advice: found.Advice})
	}
	if reasons == nil {
		return nil
	}
	return []schedule.Refusal{{Node: node, Reasons: reasons}}
}

// allowForPlatform softens what the scheduler says where the platform may make a node for the pod.
func (c *checker) allowForPlatform(findings []finding.Finding) []finding.Finding {
	i := slices.IndexFunc(c.sites, func(site *profile.Site) bool { return site.AddsNodes != "" })
	if i < 0 || c.pinsEachPod() || c.pod().Spec.NodeName != "" {
		return findings
	}
	c.gaps = append(c.gaps, c.gap(finding.NewNodeUnknown, "the scheduling of", "it runs only if "+c.sites[i].AddsNodes))
	return finding.AsWarnings(findings, "no node of today takes it: ")
}

// platformStart returns what the platforms' nodes have against the pods.
func (c *checker) platformStart() ([]finding.Finding, []finding.Gap) {
	if !c.pinsEachPod() {
		return c.sites.Start(c.pod(), nil)
	}
	nodes := []string{}
	for _, r := range c.replicas {
		if r.placed() {
			nodes = append(nodes, r.pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	findings, gaps := c.sites.Start(c.unpinnedPod(), nodes)
	if c.Prediction != nil && c.Prediction.Pin != "" {
		// The operator chose these nodes, so the lack of a selector says nothing.
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Field == "spec.nodeSelector" })
	}
	return findings, gaps
}
