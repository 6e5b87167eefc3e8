package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// podsAreAlike reports whether a pod that finds no node speaks for the rest. One with a claim of its own does not.
func (w *workload) podsAreAlike() bool {
	return w.id.kind.Kind != "DaemonSet" && w.id.kind.Kind != "StatefulSet" &&
		!slices.ContainsFunc(w.pod().Spec.Volumes, func(volume corev1.Volume) bool { return volume.Ephemeral != nil })
}

// schedulePending tries the waiting pods again. Where pods are alike, one that fails speaks for the rest.
func (w *workload) schedulePending() error {
	alike := w.podsAreAlike()
	var stuck *replica
	for _, r := range w.replicas {
		if r.placed() {
			continue
		}
		if alike && stuck != nil {
			r.deferred = stuck.deferred
			continue
		}
		if err := w.schedule(r); err != nil {
			return err
		}
		if !r.placed() {
			stuck = r
		}
	}
	return nil
}

// schedule binds a pod to a node, if one takes it.
func (w *workload) schedule(r *replica) error {
	if r.placed() || r.triedAt == w.cluster.Revision() || w.pinsEachPod() && len(w.barred(targetNode(r.pod))) > 0 {
		return nil
	}
	claims := w.scheduler.SettleClaims(r.pod)
	r.triedAt, r.deferred = w.cluster.Revision(), false
	if claims.Stuck() && !w.supposing {
		return nil
	}
	if gap, unknowable := w.schedulingGap(r.pod); unknowable {
		w.schedulingGaps, r.deferred = []finding.Gap{gap}, true
		return nil
	}
	placement, err := w.scheduler.Find(w.ctx, withoutDevices(claims.Pod))
	if err != nil && w.supposing {
		return nil // A refused pod may be too broken to schedule.
	} else if err != nil {
		return err
	}
	if placement.Node == "" {
		return w.awaitAutoscaler(r, claims.Pod)
	}
	w.evict(placement)
	w.overlapped = w.overlapped || len(w.outdated) > 0
	w.scheduler.BindClaims(claims.Pod, placement.Node)
	bound := *r.pod
	bound.Spec.NodeName, bound.Status = placement.Node, corev1.PodStatus{Phase: corev1.PodRunning}
	r.pod = &bound
	w.cluster.Put(r.pod)
	return nil
}

// schedulingGap says why it cannot be known where a pod goes.
func (w *workload) schedulingGap(pod *corev1.Pod) (finding.Gap, bool) {
	gap := finding.Gap{What: "the scheduling of " + w.object().String(), Blocking: true}
	switch {
	case w.knowsNoNodes():
		gap = noNodes
	case pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
		gap.Why = "its pods are for the scheduler " + pod.Spec.SchedulerName
	case len(pod.Spec.SchedulingGates) > 0:
		gap.Why = "its pods wait for a controller to lift the scheduling gate " + pod.Spec.SchedulingGates[0].Name
	}
	return gap, gap.Why != ""
}

var noNodes = finding.Gap{What: "scheduling", Why: "the snapshot holds no Node", Blocking: true}

// withoutDevices leaves out a pod's resource claims, which are a gap, so that its other needs are still checked.
func withoutDevices(pod *corev1.Pod) *corev1.Pod {
	plain := *pod
	plain.Spec.ResourceClaims = nil
	return &plain
}

func (w *workload) evict(placement schedule.Placement) {
	for _, victim := range placement.Victims {
		w.deletePod(victim)
		if !w.supposing {
			w.evictions = append(w.evictions, schedule.Refusal{
				Node: placement.Node, Reasons: []schedule.Reason{{Text: "it evicts " + schedule.DescribePod(victim)}},
			})
		}
	}
}

func (w *workload) awaitAutoscaler(r *replica, pod *corev1.Pod) error {
	if _, isDaemon := w.controller.(*daemonSet); isDaemon {
		return nil
	}
	var err error
	r.deferred, w.growth, err = w.mayGetNode(withoutDevices(pod))
	return err
}
