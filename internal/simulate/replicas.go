package simulate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// replica is a pod of a workload's new template.
type replica struct {
	pod *corev1.Pod
	// existed marks a pod that the cluster had before the install.
	existed bool
	// deferred marks a pod that something outside the simulation may place: an autoscaler, another scheduler.
	deferred bool
	// triedAt is the cluster's revision when the pod last found no node.
	triedAt int
}

func (r *replica) placed() bool { return r.pod.Spec.NodeName != "" }

// available is what a rollout waits for.
func (r *replica) available() bool { return r.placed() || r.deferred }

// mostUnplaced bounds the pods of one workload that are made and not placed. More would tell nothing new.
const mostUnplaced = 10_000

func (w *workload) count(counts func(*replica) bool) int {
	total := 0
	for _, r := range w.replicas {
		if counts(r) {
			total++
		}
	}
	return total
}

// scaleTo creates pods that are all alike, or deletes some, until it has that many or one is refused.
func (w *workload) scaleTo(target int) error {
	for len(w.replicas) > max(target, 0) {
		last := len(w.replicas) - 1
		index := slices.IndexFunc(w.replicas, func(r *replica) bool { return !r.placed() })
		if index < 0 {
			index = last
		}
		w.deletePod(w.replicas[index].pod)
		w.replicas = slices.Delete(w.replicas, index, index+1)
	}
	unplaced := w.count(func(r *replica) bool { return !r.placed() })
	var stuck *replica
	for len(w.replicas) < target && unplaced < mostUnplaced {
		r, err := w.create(w.anotherPod(), *w.admitted)
		if r == nil || err != nil {
			return err
		}
		if stuck == nil || !w.podsAreAlike() {
			if err := w.schedule(r); err != nil {
				return err
			}
		} else {
			r.deferred = stuck.deferred
		}
		if !r.placed() {
			stuck, unplaced = r, unplaced+1
		}
	}
	return nil
}

// anotherPod returns the admitted pod under a name of its own.
func (w *workload) anotherPod() *corev1.Pod {
	pod := *w.pod()
	prefix := strings.TrimSuffix(pod.Name, admission.RandomSuffix)
	for taken := true; taken; taken = w.cluster.Get(podKind, pod.Namespace, pod.Name) != nil {
		w.created++
		pod.Name = fmt.Sprintf("%s%05s", prefix, strconv.FormatInt(int64(w.created), 36))
	}
	pod.UID, pod.ResourceVersion = "", ""
	return &pod
}

// create stores an admitted pod if the quota has room. It returns nil if the pod is refused.
func (w *workload) create(pod *corev1.Pod, admitted admission.Response) (*replica, error) {
	response := admission.Response{}
	response.Merge(admitted)
	if w.id.kind != podKind {
		response.Merge(w.server.CheckQuota(pod, nil))
	}
	if !w.accepts(response) {
		return nil, nil
	}
	pod.Annotations = merged(pod.Annotations, map[string]string{schedule.PlannedFor: w.object().String()})
	w.cluster.Put(pod)
	r := &replica{pod: pod}
	w.replicas = append(w.replicas, r)
	return r, w.createEphemeralClaims(pod)
}

func (w *workload) createEphemeralClaims(pod *corev1.Pod) error {
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		claim.Name = schedule.ClaimName(pod, volume)
		claim.OwnerReferences = []metav1.OwnerReference{controlledBy(pod)}
		if _, err := w.createClaim(claim, "ephemeral-volume-controller"); err != nil {
			return err
		}
	}
	return nil
}

// retryClaims sends refused claims again, since old pods that have gone may have left room in a quota.
func (w *workload) retryClaims() error {
	if !w.claims.Refused() {
		return nil
	}
	w.claims = admission.Response{}
	for _, r := range w.replicas {
		if r.placed() {
			continue
		}
		if err := w.createEphemeralClaims(r.pod); err != nil || w.claims.Refused() {
			return err
		}
	}
	return nil
}

// createClaim reports whether the claim exists afterwards.
func (w *workload) createClaim(claim *corev1.PersistentVolumeClaim, maker string) (bool, error) {
	if cluster.Get[corev1.PersistentVolumeClaim](w.cluster, w.id.namespace, claim.Name) != nil {
		return true, nil
	}
	response, err := w.admit(claim, maker)
	if err != nil {
		return false, err
	}
	response.Merge(w.server.CheckQuota(response.Object, nil))
	for i := range response.Findings {
		found := &response.Findings[i]
		found.Field, found.Message = "", "claim "+claim.Name+": "+found.Message
	}
	if !w.claims.Refused() && len(response.Findings)+len(response.Gaps) > 0 {
		w.claims = response
	}
	if response.Refused() && !w.supposing {
		return false, nil
	}
	w.cluster.Put(response.Object)
	return true, nil
}

// deletePod also does the garbage collector's work on the claims of the pod's ephemeral volumes.
func (w *workload) deletePod(pod *corev1.Pod) {
	w.cluster.Delete(podKind, pod.Namespace, pod.Name)
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			w.cluster.Delete(cluster.KindFor[corev1.PersistentVolumeClaim](), pod.Namespace, schedule.ClaimName(pod, volume))
		}
	}
}

// podsAreAlike reports whether a pod that finds no node speaks for the rest. One with a claim of its own does not.
func (w *workload) podsAreAlike() bool {
	return w.id.kind.Kind != "DaemonSet" && w.id.kind.Kind != "StatefulSet" &&
		!slices.ContainsFunc(w.pod().Spec.Volumes, func(volume corev1.Volume) bool { return volume.Ephemeral != nil })
}

// forgetEvicted drops the pods that a more important one has preempted.
func (w *workload) forgetEvicted() {
	gone := func(pod *corev1.Pod) bool { return w.cluster.Get(podKind, pod.Namespace, pod.Name) == nil }
	w.replicas = slices.DeleteFunc(w.replicas, func(r *replica) bool { return gone(r.pod) })
	w.outdated = slices.DeleteFunc(w.outdated, gone)
}

// deleteOutdated removes an old pod, which frees its room at once.
func (w *workload) deleteOutdated(pod *corev1.Pod) {
	w.deletePod(pod)
	w.outdated = slices.DeleteFunc(w.outdated, func(other *corev1.Pod) bool { return other == pod })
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
