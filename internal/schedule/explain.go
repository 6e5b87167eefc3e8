package schedule

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/willrun/willrun/internal/finding"
)

// Reason is one thing that keeps a pod off a node.
type Reason struct {
	Code finding.Code
	Text string
	// Field is the pod's field that would have to change.
	Field string
	// Advice replaces the catalogue's.
	Advice string
	// Taint is the one that a toleration would cure.
	Taint corev1.Taint
}

// Refusal is a node with every reason for which it does not take a pod.
type Refusal struct {
	Node    string
	Reasons []Reason
}

// KubeletFilters are the filters that a kubelet repeats for a pod that names its node.
var KubeletFilters = []string{names.NodeAffinity, names.NodePorts, names.NodeResourcesFit}

// Explain runs each filter on each node, where the scheduler stops at a node's first failure.
// Without node names it takes all nodes, and without filter names all filters. The result is by node name.
func (s *Scheduler) Explain(ctx context.Context, pod *corev1.Pod, nodeNames, filters []string) ([]Refusal, error) {
	pod = s.asSeen(pod)
	all, err := s.nodes()
	if err != nil {
		return nil, err
	}
	nodes := all
	if nodeNames != nil {
		nodes = s.named(nodeNames)
	}
	if filters == nil {
		for _, plugin := range s.framework.ListPlugins().Filter.Enabled {
			filters = append(filters, plugin.Name)
		}
	}
	reasons := make([][]Reason, len(nodes))
	for _, name := range filters {
		state, prefiltered := framework.NewCycleState(), (*fwk.Status)(nil)
		if plugin, ok := s.plugins[name].(fwk.PreFilterPlugin); ok {
			_, prefiltered = plugin.PreFilter(ctx, state, pod, all)
		}
		if prefiltered.IsSkip() {
			continue
		}
		for i, node := range nodes {
			status := prefiltered
			if status.IsSuccess() {
				status = s.plugins[name].(fwk.FilterPlugin).Filter(ctx, state, pod, node)
			}
			if status.IsRejected() {
				reasons[i] = append(reasons[i], s.evidence(name, status, pod, node)...)
			} else if !status.IsSuccess() {
				return nil, status.AsError()
			}
		}
	}
	var refusals []Refusal
	for i, node := range nodes {
		if len(reasons[i]) > 0 {
			refusals = append(refusals, Refusal{Node: node.Node().Name, Reasons: reasons[i]})
		}
	}
	slices.SortFunc(refusals, func(a, b Refusal) int { return strings.Compare(a.Node, b.Node) })
	return refusals, nil
}

// evidence names the thing behind a plugin's verdict. The plugin's own words are the fallback.
func (s *Scheduler) evidence(plugin string, status *fwk.Status, pod *corev1.Pod, node fwk.NodeInfo) []Reason {
	var reasons []Reason
	switch plugin {
	case names.NodeUnschedulable:
		return []Reason{cordoned}
	case names.TaintToleration:
		reasons = UntoleratedTaints(pod, node.Node(), corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
		if node.Node().Spec.Unschedulable {
			// The cordon's own taint would say it twice.
			return slices.DeleteFunc(reasons, func(reason Reason) bool { return reason == cordoned })
		}
	case names.NodeAffinity:
		reasons = s.unmetSelectors(pod, node.Node())
	case names.NodePorts:
		reasons = takenPorts(pod, node)
	case names.NodeResourcesFit:
		reasons = s.shortResources(pod, node)
	case names.InterPodAffinity:
		reasons = s.unmetPodAffinity(status, pod, node.Node())
	case names.PodTopologySpread:
		reasons = unmetSpread(status, pod, node.Node())
	case names.VolumeBinding, names.VolumeZone, names.VolumeRestrictions, names.NodeVolumeLimits:
		reasons = s.unusableVolumes(status, pod, node.Node())
	}
	if len(reasons) == 0 {
		return []Reason{{Code: finding.NodeRefusesPod, Text: plugin + ": " + status.Message()}}
	}
	return reasons
}
