package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

func init() {
	Rules.Add(rule{Code: finding.NodeRejectsPod, Stage: finding.Start, Reads: []rules.Read{nodeRead}, Check: wrongOS})
	showsAs(finding.NodeRejectsPod, `PodOS`)
}

// wrongOS finds pods on nodes of another operating system than spec.os or their own label names. The scheduler reads neither.
func wrongOS(v *rules.View, pod *Pod) {
	wanted, field := pod.Labels[corev1.LabelOSStable], "metadata.labels"
	if pod.Spec.OS != nil {
		wanted, field = string(pod.Spec.OS.Name), "spec.os"
	}
	if wanted == "" {
		return
	}
	var refusals []schedule.Refusal
	for _, name := range pod.NewOn {
		node := cluster.Get[corev1.Node](v, "", name)
		if node == nil {
			continue
		}
		if runs := node.Labels[corev1.LabelOSStable]; runs != "" && runs != wanted {
			text := fmt.Sprintf("the pod is for %s, and the node runs %s", wanted, runs)
			refusals = append(refusals, schedule.Refusal{Node: name, Reasons: []schedule.Reason{{Text: text}}})
		}
	}
	if len(refusals) == 0 {
		return
	}
	found := finding.Finding{
		Severity: finding.Error, Field: field, Nodes: schedule.NodesOf(refusals, ""),
		Message: "the node rejects or evicts it: " + schedule.Describe(refusals, ""),
	}
	nodes, _ := rules.List[corev1.Node](v, "")
	fits := func(node *corev1.Node) bool { return node.Labels[corev1.LabelOSStable] == wanted }
	// Where the scheduler has a choice, this is only a risk.
	if !pod.PerNode && pod.Spec.NodeName == "" && slices.ContainsFunc(nodes, fits) {
		found.Severity = finding.Warning
		found.Message = "it may land on a node that rejects it: " + schedule.Describe(refusals[:1], "")
		found.Advice = fmt.Sprintf("Add the node selector %s: %s.", corev1.LabelOSStable, wanted)
	}
	v.Add(found)
}
