package workload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

func (c *checker) explainEvictions() {
	if len(c.evictions) > 0 {
		c.add(finding.Schedule, []finding.Finding{{
			Code: finding.PreemptsPods, Severity: finding.Warning, Field: "spec.priorityClassName",
			Message: "to make room, " + schedule.Describe(c.evictions, ""), Nodes: schedule.NodesOf(c.evictions, ""),
		}}, nil)
	}
}

// explainClaims reports the claims that do not bind, for the first pod that has any, and whether one stops it.
func (c *checker) explainClaims() bool {
	if c.claims.Refused() && !c.ignoresRefusals {
		return false
	}
	for _, r := range c.replicas {
		if r.existed && r.placed() {
			continue
		}
		claims := c.scheduler.SettleClaims(r.pod)
		if len(claims.Findings)+len(claims.Gaps) > 0 {
			c.add(finding.Schedule, claims.Findings, claims.Gaps)
			return claims.Stuck()
		}
	}
	return false
}

// explainPending says why the pods that wait have no node.
func (c *checker) explainPending() error {
	c.gaps = append(c.gaps, c.schedulingGaps...)
	if len(c.pod().Spec.ResourceClaims) > 0 {
		c.gaps = append(c.gaps, c.gap(finding.SchedulingUnknown, "the resource claims of", "willrun does not allocate devices"))
	}
	pending := slices.DeleteFunc(slices.Clone(c.replicas), (*replica).placed)
	if len(pending) == 0 || len(c.schedulingGaps) > 0 {
		return nil
	}
	findings, pending, err := c.explainRefusals(pending)
	if err != nil && c.ignoresRefusals {
		return nil //nolint:nilerr // A refused pod may be too broken to schedule.
	} else if err != nil || len(pending) == 0 {
		return err
	}
	if c.growth.Autoscaler != "" && !slices.ContainsFunc(pending, func(r *replica) bool { return !r.deferred }) {
		findings = c.allowForAutoscaler(findings, len(pending))
	} else if stuck, err := c.waitsForOldPods(pending[0].pod); err != nil {
		return err
	} else if stuck {
		first := findings[0]
		first.Code, first.Advice, first.Field = finding.RolloutStuck, "", ""
		first.Message = "the rollout keeps the old pods until a new one runs, and the new one fits only without them: " + first.Message
		findings = []finding.Finding{first}
	}
	if len(findings) > 0 && c.growth.Ignored != "" && len(c.scheduler.NodePools()) == 0 {
		findings[0].Message += "; " + c.growth.Ignored
	}
	c.add(finding.Schedule, c.doubtUnread(c.allowForPlatform(findings)), nil)
	return nil
}

func (c *checker) schedulable(pod *corev1.Pod) *corev1.Pod {
	return withoutDevices(c.scheduler.SettleClaims(pod).Pod)
}

// explainRefusals returns the pods that no pool has a node for, and why they wait.
func (c *checker) explainRefusals(pending []*replica) ([]finding.Finding, []*replica, error) {
	if _, isDaemon := c.controller.(*daemonSet); isDaemon {
		pending = slices.DeleteFunc(pending, func(r *replica) bool { return c.isDeparting(targetNode(r.pod)) })
		findings, err := c.explainEachNode(pending)
		return findings, pending, err
	}
	provision, err := c.provision(pending)
	if pending = pending[provision.Taken:]; err != nil || len(pending) == 0 {
		return nil, nil, err
	}
	refusals := provision.Refusals
	if refusals == nil {
		refusals, err = c.scheduler.Explain(c.ctx, c.schedulable(pending[0].pod), nil, nil)
	}
	return causesWithPools(refusals), pending, err
}

func (c *checker) explainEachNode(pending []*replica) ([]finding.Finding, error) {
	var refusals []schedule.Refusal
	for _, r := range pending {
		if refused := c.platformRefusals(targetNode(r.pod)); len(refused) > 0 {
			refusals = append(refusals, refused...)
			continue
		}
		refusal, err := c.scheduler.Explain(c.ctx, c.schedulable(r.pod), []string{targetNode(r.pod)}, nil)
		if err != nil {
			return nil, err
		}
		refusals = append(refusals, refusal...)
	}
	return causesByNode(refusals, anyNode), nil
}

// allowForAutoscaler turns lack of room into a warning, unless all the nodes that may be added are too few.
func (c *checker) allowForAutoscaler(findings []finding.Finding, pending int) []finding.Finding {
	growth := c.growth
	outlook := fmt.Sprintf("waits for %s to add a node like %s", growth.Autoscaler, growth.Like)
	if growth.Like == "" {
		outlook = fmt.Sprintf("runs only if %s adds another kind of node", growth.Autoscaler)
	}
	advice := "It " + outlook + ". Make sure that one may be added."
	if growth.Doubt == "" && pending > growth.Room {
		advice = fmt.Sprintf("The nodes that %s may still add take %d of the %d pods that wait. Raise its maximum, or ask for less.",
			growth.Autoscaler, growth.Room, pending)
	} else {
		findings = finding.AsWarnings(findings, "it "+outlook+": ")
	}
	if growth.Doubt != "" {
		c.gaps = append(c.gaps, finding.Gap{
			Code: finding.NewNodeUnknown, Subject: finding.Object{Kind: finding.ClusterKind},
			What: "the nodes that " + growth.Autoscaler + " could add", Why: growth.Doubt, Blocking: true,
		})
	}
	for i := range findings {
		findings[i].Advice = advice
	}
	return findings
}

// waitsForOldPods reports whether a pod would fit if the workload's old pods were gone.
func (c *checker) waitsForOldPods(pod *corev1.Pod) (stuck bool, err error) {
	if len(c.outdated) == 0 || c.ID.Kind == "StatefulSet" {
		return false, nil
	}
	err = c.manager.Try(func() error {
		for _, old := range c.outdated {
			c.deletePod(old)
		}
		// One new pod in the place of each old one: if they do not all fit, the strategy is not the cause.
		for range min(len(c.outdated), c.summary.Wanted-c.count((*replica).placed)) {
			placement, err := c.scheduler.Find(c.ctx, c.schedulable(pod))
			if stuck = placement.Node != ""; err != nil || !stuck || c.ID.Kind == "DaemonSet" {
				return err
			}
			twin := c.anotherPod()
			twin.Spec.NodeName = placement.Node
			c.cluster.Put(twin)
		}
		return nil
	})
	return stuck, err
}
