package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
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

func (w *Workload) count(counts func(*replica) bool) int {
	total := 0
	for _, r := range w.replicas {
		if counts(r) {
			total++
		}
	}
	return total
}

// scaleTo creates pods that are all alike, or deletes some, until it has that many or one is refused.
func (w *Workload) scaleTo(target int) error {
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
func (w *Workload) anotherPod() *corev1.Pod {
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
func (w *Workload) create(pod *corev1.Pod, admitted admission.Response) (*replica, error) {
	response := admission.Response{}
	response.Merge(admitted)
	if w.ID.GroupKind != podKind || w.Prediction != nil && w.Prediction.Numbered {
		quota := w.server.CheckQuota(pod, nil)
		if response.Merge(quota); len(quota.Gaps) > 0 {
			w.doubtedQuota = quota
		}
	}
	if !w.accepts(response) {
		return nil, nil
	}
	pod.Annotations = kube.Merged(pod.Annotations, map[string]string{schedule.PlannedFor: w.Name().String()})
	w.cluster.Put(pod)
	r := &replica{pod: pod}
	w.replicas = append(w.replicas, r)
	return r, w.createPodClaims(pod)
}

// deletePod also does the garbage collector's work on the claims of the pod's ephemeral volumes.
func (w *Workload) deletePod(pod *corev1.Pod) {
	w.cluster.Delete(podKind, pod.Namespace, pod.Name)
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			w.cluster.Delete(cluster.KindFor[corev1.PersistentVolumeClaim](), pod.Namespace, schedule.ClaimName(pod, volume))
		}
	}
}

// forgetEvicted drops the pods that a more important one has preempted.
func (w *Workload) forgetEvicted() {
	gone := func(pod *corev1.Pod) bool { return w.cluster.Get(podKind, pod.Namespace, pod.Name) == nil }
	w.replicas = slices.DeleteFunc(w.replicas, func(r *replica) bool { return gone(r.pod) })
	w.outdated = slices.DeleteFunc(w.outdated, gone)
}

// deleteOutdated removes an old pod, which frees its room at once.
func (w *Workload) deleteOutdated(pod *corev1.Pod) {
	w.deletePod(pod)
	w.outdated = slices.DeleteFunc(w.outdated, func(other *corev1.Pod) bool { return other == pod })
}
