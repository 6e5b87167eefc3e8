package schedule

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"

	"github.com/willrun/willrun/internal/cluster"
)

// preempt picks victims with the DefaultPreemption plugin, and a node as its pickOneNodeForPreemption does.
func (s *Scheduler) preempt(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, crowded []fwk.NodeInfo) Placement {
	if policy := pod.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return Placement{}
	}
	plugin := s.plugins[defaultpreemption.Name].(*defaultpreemption.DefaultPreemption)
	plugin.MoreImportantPod = moreImportant
	outranked := func(other fwk.PodInfo) bool {
		return corev1helpers.PodPriority(other.GetPod()) < corev1helpers.PodPriority(pod)
	}
	type candidate struct {
		Placement
		brokenBudgets int
	}
	var candidates []candidate
	for _, node := range crowded {
		if !slices.ContainsFunc(node.GetPods(), outranked) {
			continue
		}
		budgets := cluster.List[policyv1.PodDisruptionBudget](s.cluster, "")
		victims, brokenBudgets, status := plugin.SelectVictimsOnNode(ctx, state.Clone(), pod, node.Snapshot(), budgets)
		if status.IsSuccess() && len(victims) > 0 {
			candidates = append(candidates, candidate{Placement{Node: node.Node().Name, Victims: victims}, brokenBudgets})
		}
		if len(candidates) == enoughNodes {
			break
		}
	}
	if len(candidates) == 0 {
		return Placement{}
	}
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(a.brokenBudgets, b.brokenBudgets),
			cmp.Compare(corev1helpers.PodPriority(a.Victims[0]), corev1helpers.PodPriority(b.Victims[0])),
			cmp.Compare(len(a.Victims), len(b.Victims)),
			cmp.Compare(a.Node, b.Node),
		)
	}).Placement
}

// moreImportant is the plugin's own order, except that a pod with no start time does not read the clock.
func moreImportant(a, b *corev1.Pod) bool {
	if first, second := corev1helpers.PodPriority(a), corev1helpers.PodPriority(b); first != second {
		return first > second
	}
	if (a.Status.StartTime == nil) != (b.Status.StartTime == nil) {
		return b.Status.StartTime == nil
	}
	if !a.Status.StartTime.Equal(b.Status.StartTime) {
		return a.Status.StartTime.Before(b.Status.StartTime)
	}
	return a.Namespace+"/"+a.Name < b.Namespace+"/"+b.Name
}
