package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var cordoned = Reason{Code: finding.NodeUnavailable, Text: "the node is cordoned"}

// UntoleratedTaints returns a reason for each of the node's taints, of the given effects, that the pod does not tolerate.
func UntoleratedTaints(pod *corev1.Pod, node *corev1.Node, effects ...corev1.TaintEffect) []Reason {
	var reasons []Reason
	for _, taint := range node.Spec.Taints {
		if !slices.Contains(effects, taint.Effect) {
			continue
		} else if corev1helpers.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, &taint, false) {
			continue
		}
		reason := Reason{
			Code: finding.TaintNotTolerated, Field: "spec.tolerations",
			Taint: corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect},
			Text:  "taint " + taint.ToString() + " is not tolerated" + nearToleration(pod, taint),
		}
		if taint.Key == corev1.TaintNodeUnschedulable {
			reason = cordoned
		} else if kube.KindOfTaint(taint) == kube.Departing {
			reason = Reason{Code: finding.NodeUnavailable, Text: kube.WhyNoPodRuns(taint)}
		} else if kube.IsPassingTaint(taint) {
			// It tells of the node's state. To tolerate one is no cure.
			reason = Reason{Code: finding.NodeUnavailable, Text: "the node has the taint " + taint.Key}
		}
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// Selects returns a test of whether a pod's node selector and required affinity match a node.
func Selects(pod *corev1.Pod) func(*corev1.Node) bool {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *corev1.Node) bool {
		matches, _ := required.Match(node) // It fails only on a term that validation has refused.
		return matches
	}
}

// nearToleration points at a toleration that was meant for the taint and misses it.
func nearToleration(pod *corev1.Pod, taint corev1.Taint) (respelt string) {
	for _, toleration := range pod.Spec.Tolerations {
		switch {
		case toleration.Key != taint.Key && strings.EqualFold(spelling.Replace(toleration.Key), spelling.Replace(taint.Key)):
			respelt = fmt.Sprintf(" (the toleration spells it %s)", toleration.Key)
		case toleration.Key != taint.Key:
		case toleration.Operator != corev1.TolerationOpExists && toleration.Value != taint.Value:
			return fmt.Sprintf(" (the toleration has the value %q)", toleration.Value)
		default:
			return fmt.Sprintf(" (the toleration is for %s)", toleration.Effect)
		}
	}
	return respelt
}

// spelling drops what tells control-plane from controlplane.
var spelling = strings.NewReplacer("-", "", "_", "")

func (s *Scheduler) unmetSelectors(pod *corev1.Pod, node *corev1.Node) []Reason {
	var reasons []Reason
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		want := pod.Spec.NodeSelector[key]
		if value, labelled := node.Labels[key]; !labelled || value != want {
			reasons = append(reasons, Reason{
				Code: finding.NodeNotSelected, Field: "spec.nodeSelector[" + key + "]", Advice: s.renamedLabel(key),
				Text: "not selected: the node selector needs the label " + strings.TrimSuffix(key+"="+want, "="),
			})
		}
	}
	affinity := pod.Spec.Affinity
	if Selects(&corev1.Pod{Spec: corev1.PodSpec{Affinity: affinity}})(node) {
		return reasons
	}
	reason := Reason{Code: finding.NodeNotSelected, Field: "spec.affinity.nodeAffinity"}
	var alternatives []string
	for _, term := range kube.RequiredNodeTerms(&pod.Spec) {
		alternatives = append(alternatives, unmetRequirements(term, node))
		for _, requirement := range term.MatchExpressions {
			reason.Advice += s.renamedLabel(requirement.Key)
		}
	}
	reason.Text = "not selected: the node affinity needs " + strings.Join(slices.Compact(alternatives), ", or ")
	return append(reasons, reason)
}

// unmetRequirements words the parts of a term that a node does not meet.
func unmetRequirements(term corev1.NodeSelectorTerm, node *corev1.Node) string {
	var unmet []string
	check := func(requirement corev1.NodeSelectorRequirement, alone corev1.NodeSelectorTerm) {
		selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{alone}}
		if matches, _ := corev1helpers.MatchNodeSelectorTerms(node, selector); matches {
			return
		}
		switch requirement.Operator {
		case corev1.NodeSelectorOpExists:
			unmet = append(unmet, "the label "+requirement.Key)
		case corev1.NodeSelectorOpDoesNotExist:
			unmet = append(unmet, "no label "+requirement.Key)
		default:
			unmet = append(unmet, fmt.Sprintf("%s %s (%s)", requirement.Key, requirement.Operator, strings.Join(requirement.Values, ", ")))
		}
	}
	for i, requirement := range term.MatchExpressions {
		check(requirement, corev1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions[i : i+1]})
	}
	for i, requirement := range term.MatchFields {
		check(requirement, corev1.NodeSelectorTerm{MatchFields: term.MatchFields[i : i+1]})
	}
	if len(unmet) == 0 {
		return "an empty term, which matches no node"
	}
	return strings.Join(unmet, " and ")
}

// successors are the labels that took the place of ones that Kubernetes no longer sets.
var successors = map[string]string{
	"node-role.kubernetes.io/master":    "node-role.kubernetes.io/control-plane",
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
}

// Successor returns the label that took the place of one, or "".
func Successor(label string) string { return successors[label] }

func (s *Scheduler) renamedLabel(key string) string {
	successor, renamed := successors[key]
	if !renamed {
		return ""
	}
	if s.usedLabels == nil {
		s.usedLabels = map[string]bool{}
		for _, node := range cluster.List[corev1.Node](s.cluster, "") {
			for label := range node.Labels {
				s.usedLabels[label] = true
			}
		}
	}
	if s.usedLabels[key] || !s.usedLabels[successor] {
		return ""
	}
	return "select " + successor + ", which replaces " + key
}

func takenPorts(pod *corev1.Pod, node fwk.NodeInfo) []Reason {
	var reasons []Reason
	for _, wanted := range schedulerutil.GetHostPorts(pod) {
		for _, other := range node.GetPods() {
			held := fwk.HostPortInfo{}
			for _, port := range schedulerutil.GetHostPorts(other.GetPod()) {
				held.Add(port.HostIP, string(port.Protocol), port.HostPort)
			}
			if held.CheckConflict(wanted.HostIP, string(wanted.Protocol), wanted.HostPort) {
				reasons = append(reasons, Reason{
					Code: finding.HostPortTaken, Field: portField(pod, wanted),
					Text: fmt.Sprintf("host port %d/%s is held by %s", wanted.HostPort, wanted.Protocol, DescribePod(other.GetPod())),
				})
				break
			}
		}
	}
	return reasons
}

func portField(pod *corev1.Pod, port corev1.ContainerPort) string {
	for i, container := range pod.Spec.Containers {
		if j := slices.Index(container.Ports, port); j >= 0 {
			return fmt.Sprintf("spec.containers[%d].ports[%d]", i, j)
		}
	}
	return "spec.initContainers"
}

func (s *Scheduler) shortResources(pod *corev1.Pod, node fwk.NodeInfo) []Reason {
	var reasons []Reason
	options := noderesources.ResourceRequestsOptions{EnablePodLevelResources: true}
	shortages := noderesources.Fits(pod, node, s.framework.SharedDRAManager(), options)
	slices.SortFunc(shortages, func(a, b noderesources.InsufficientResource) int {
		return strings.Compare(string(a.ResourceName), string(b.ResourceName))
	})
	for _, short := range shortages {
		name, free := short.ResourceName, max(short.Capacity-short.Used, 0)
		reason := Reason{Code: finding.InsufficientResources, Field: "spec.containers[0].resources"}
		switch {
		case short.Capacity == 0:
			reason.Text = fmt.Sprintf("the node has no allocatable %s", name)
		case name == corev1.ResourcePods:
			reason = Reason{Code: finding.TooManyPods, Text: fmt.Sprintf("the node holds all the %d pods that it may", short.Capacity)}
		default:
			reason.Text = fmt.Sprintf("%s is %s short: the pod asks for %s, and %s of %s is free",
				name, amount(name, short.Requested-free), amount(name, short.Requested), amount(name, free), amount(name, short.Capacity))
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

// amount writes a number of the scheduler's units as a manifest would.
func amount(name corev1.ResourceName, value int64) string {
	const mebibyte = 1 << 20
	switch {
	case name == corev1.ResourceCPU:
		return resource.NewMilliQuantity(value, resource.DecimalSI).String()
	case strings.Contains(string(name), "/"):
		return fmt.Sprint(value)
	case value > mebibyte:
		value = (value + mebibyte/2) / mebibyte * mebibyte
	}
	return resource.NewQuantity(value, resource.BinarySI).String()
}
