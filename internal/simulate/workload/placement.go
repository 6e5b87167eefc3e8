package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// podsAreAlike reports whether a pod that finds no node speaks for the rest. One with a claim of its own does not.
func (w *Workload) podsAreAlike() bool {
	return w.ID.Kind != "DaemonSet" && w.ID.Kind != "StatefulSet" &&
		!slices.ContainsFunc(w.pod().Spec.Volumes, func(volume corev1.Volume) bool { return volume.Ephemeral != nil })
}

// schedulePending tries the waiting pods again. Where pods are alike, one that fails speaks for the rest.
func (w *Workload) schedulePending() error {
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
func (w *Workload) schedule(r *replica) error {
	if r.placed() || r.triedAt == w.cluster.Revision() || w.pinsEachPod() && len(w.platformRefusals(targetNode(r.pod))) > 0 {
		return nil
	}
	claims := w.scheduler.SettleClaims(r.pod)
	r.triedAt, r.deferred = w.cluster.Revision(), false
	if claims.Stuck() && !w.ignoresRefusals {
		return nil
	}
	if gap, unknowable := w.schedulingGap(r.pod); unknowable {
		w.schedulingGaps, r.deferred = []finding.Gap{gap}, true
		return nil
	}
	placement, err := w.scheduler.Find(w.ctx, withoutDevices(claims.Pod))
	if err != nil && w.ignoresRefusals {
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
func (w *Workload) schedulingGap(pod *corev1.Pod) (finding.Gap, bool) {
	gap := w.gap(finding.SchedulingUnknown, "the scheduling of", "")
	switch {
	case w.knowsNoNodes():
		gap = w.noNodes()
	case pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
		gap.Why = "its pods are for the scheduler " + pod.Spec.SchedulerName
	case len(pod.Spec.SchedulingGates) > 0:
		gap.Why = "its pods wait for a controller to lift the scheduling gate " + pod.Spec.SchedulingGates[0].Name
	default:
		return finding.Gap{}, false
	}
	return gap, true
}

func (w *Workload) noNodes() finding.Gap {
	gap := finding.Gap{
		Code: finding.SchedulingUnknown, Subject: finding.Object{Kind: finding.ClusterKind},
		What: "scheduling", Why: "the snapshot holds no Node", Blocking: true,
	}
	if w.cluster.Fetches() {
		gap.Why = "no Node is known"
	}
	return gap
}

// withoutDevices leaves out a pod's resource claims, which are a gap, so that its other needs are still checked.
func withoutDevices(pod *corev1.Pod) *corev1.Pod {
	plain := *pod
	plain.Spec.ResourceClaims = nil
	return &plain
}

func (w *Workload) evict(placement schedule.Placement) {
	for _, victim := range placement.Victims {
		w.deletePod(victim)
		if !w.ignoresRefusals {
			w.evictions = append(w.evictions, schedule.Refusal{
				Node: placement.Node, Reasons: []schedule.Reason{{Text: "it evicts " + schedule.DescribePod(victim)}},
			})
		}
	}
}

func (w *Workload) awaitAutoscaler(r *replica, pod *corev1.Pod) error {
	if _, isDaemon := w.controller.(*daemonSet); isDaemon {
		return nil
	}
	var err error
	r.deferred, w.growth, err = w.mayGetNode(withoutDevices(pod))
	return err
}
