package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/schedule"
)

// distance is how far a node is from taking a pod. A node that the pod does not select was never meant
// for it, a tainted one hardly, and one that lacks only room very likely was.
func distance(refusal schedule.Refusal) int {
	weights := map[finding.Code]int{finding.NodeNotSelected: 64, finding.NodeUnavailable: 20, finding.TaintNotTolerated: 16}
	total := 0
	for _, code := range codesOf([]schedule.Refusal{refusal}) {
		total += cmp.Or(weights[code], 1)
	}
	return total
}

// nearestCauses gives a finding for each cause on the nodes that come nearest to taking a pod.
// The first finding carries every reason of every node.
func nearestCauses(refusals []schedule.Refusal) []finding.Finding {
	if len(refusals) == 0 {
		return []finding.Finding{{Code: finding.NodeRefusesPod, Severity: finding.Error, Message: "the scheduler finds no node for it"}}
	}
	slices.SortStableFunc(refusals, func(a, b schedule.Refusal) int { return distance(a) - distance(b) })
	isFarther := func(refusal schedule.Refusal) bool { return distance(refusal) > distance(refusals[0]) }
	nearest := slices.DeleteFunc(slices.Clone(refusals), isFarther)
	var findings []finding.Finding
	selected := selectedNodes(refusals)
	for _, code := range codesOf(nearest) {
		found := causeFinding(nearest, code, anyNode)
		found.Selected = selected
		findings = append(findings, found)
	}
	findings[0].Reasons = groupByReasons(refusals)
	return findings
}

// causesByNode gives a finding for each cause, where every node is meant to take a pod of its own.
func causesByNode(refusals []schedule.Refusal, between string) []finding.Finding {
	if len(refusals) == 0 {
		return nearestCauses(nil)
	}
	var findings []finding.Finding
	selected := selectedNodes(refusals)
	for _, code := range codesOf(refusals) {
		found := causeFinding(refusals, code, between)
		found.Selected = selected
		hasOtherCause := func(refusal schedule.Refusal) bool { return refusal.Reasons[0].Code != code }
		found.Reasons = groupByReasons(slices.DeleteFunc(slices.Clone(refusals), hasOtherCause))
		findings = append(findings, found)
	}
	return findings
}

func causeFinding(refusals []schedule.Refusal, code finding.Code, between string) finding.Finding {
	found := finding.Finding{
		Code: code, Severity: finding.Error, Message: schedule.Describe(refusals, code), Nodes: schedule.NodesOf(refusals, code),
	}
	for _, refusal := range refusals {
		for _, reason := range refusal.ReasonsWith(code) {
			found.Field = cmp.Or(found.Field, reason.Field)
		}
	}
	if advice := gatherAdvice(refusals, code, between); advice != "" {
		found.Advice = prose.Sentence(advice)
	}
	return found
}

// selectedNodes groups the nodes that a pod selects by the taints that it would have to tolerate there.
func selectedNodes(refusals []schedule.Refusal) (groups []finding.NodeTaints) {
	indexes := map[string]int{}
	for _, refusal := range refusals {
		if len(refusal.ReasonsWith(finding.NodeNotSelected)) > 0 {
			continue
		}
		var taints []corev1.Taint
		if len(refusal.ReasonsWith(finding.NodeUnavailable)) == 0 {
			for _, reason := range refusal.ReasonsWith(finding.TaintNotTolerated) {
				taints = append(taints, reason.Taint)
			}
		}
		key := fmt.Sprint(taints)
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(groups)
			groups = append(groups, finding.NodeTaints{Untolerated: taints})
		}
		group := &groups[indexes[key]]
		group.Nodes = append(group.Nodes, refusal.Node)
	}
	return groups
}

func codesOf(refusals []schedule.Refusal) []finding.Code {
	var codes []finding.Code
	for _, refusal := range refusals {
		for _, reason := range refusal.Reasons {
			if !slices.Contains(codes, reason.Code) {
				codes = append(codes, reason.Code)
			}
		}
	}
	return codes
}

// The fixes of several nodes are alternatives for a pod that needs one node, and all needed for pods that need each.
const (
	anyNode   = ", or "
	everyNode = " and "
)

// gatherAdvice joins what would help on each node. The fixes of one node are all needed.
func gatherAdvice(refusals []schedule.Refusal, code finding.Code, between string) string {
	var byNode []string
	for _, refusal := range refusals {
		var needed []string
		for _, reason := range refusal.ReasonsWith(code) {
			if reason.Taint.Key != "" {
				needed = append(needed, reason.Taint.ToString())
			} else if reason.Advice != "" {
				needed = append(needed, reason.Advice)
			}
		}
		if advice := strings.Join(needed, " and "); advice != "" && !slices.Contains(byNode, advice) {
			byNode = append(byNode, advice)
		}
	}
	if code == finding.TaintNotTolerated && len(byNode) > 0 {
		return "tolerate " + schedule.Abridge(byNode, between)
	}
	return schedule.Abridge(byNode, between)
}

// groupByReasons collapses nodes that have the same reasons, keeping their order.
func groupByReasons(refusals []schedule.Refusal) []finding.NodeReasons {
	var groups []finding.NodeReasons
	indexes := map[string]int{}
	for _, refusal := range refusals {
		var texts []string
		for _, reason := range refusal.Reasons {
			texts = append(texts, reason.Text)
		}
		key := strings.Join(texts, "\n")
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(groups)
			groups = append(groups, finding.NodeReasons{Reasons: texts})
		}
		groups[indexes[key]].Nodes = append(groups[indexes[key]].Nodes, refusal.Node)
	}
	return groups
}
