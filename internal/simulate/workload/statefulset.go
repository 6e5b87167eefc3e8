package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubecontroller "k8s.io/kubernetes/pkg/controller"

	"github.com/willrun/willrun/internal/kube"
)

const statefulSetUser = "statefulset-controller"

// mostStuckInARow ends a parallel start. Each pod is admitted and scheduled by itself, and more would tell nothing new.
const mostStuckInARow = 200

type statefulSet struct {
	*Workload
	set *appsv1.StatefulSet
}

// wanted leaves out the old pods that a partition keeps.
func (s *statefulSet) wanted() int {
	kept := 0
	for _, pod := range s.outdated {
		ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, s.set.Name+"-"))
		kept += boolRank(err == nil && ordinal >= s.first() && ordinal < min(s.first()+s.partition(), s.end()))
	}
	return s.end() - s.first() - kept
}

func (s *statefulSet) first() int {
	if s.set.Spec.Ordinals == nil {
		return 0
	}
	return int(s.set.Spec.Ordinals.Start)
}

func (s *statefulSet) end() int { return s.first() + int(*s.set.Spec.Replicas) }

func (s *statefulSet) partition() int {
	if rolling := s.set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Partition != nil {
		return int(*rolling.Partition)
	}
	return 0
}

func (s *statefulSet) podName(ordinal int) string { return fmt.Sprintf("%s-%d", s.set.Name, ordinal) }

func (s *statefulSet) children() children {
	return children{pod: s.podAt(s.first()), podCreator: statefulSetUser}
}

// podAt follows the controller's newStatefulSetPod and updateStorage.
func (s *statefulSet) podAt(ordinal int) *corev1.Pod {
	pod := podFor(s.set.Spec.Template, s.set)
	pod.Name = s.podName(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, s.set.Spec.ServiceName
	pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	pod.Labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
	pod.Labels[appsv1.StatefulSetRevisionLabel] = s.set.Name + "-" + kubecontroller.ComputeHash(&s.set.Spec.Template, nil)
	for _, template := range s.set.Spec.VolumeClaimTemplates {
		volume := corev1.Volume{Name: template.Name}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: template.Name + "-" + pod.Name}
		index := slices.IndexFunc(pod.Spec.Volumes, func(other corev1.Volume) bool { return other.Name == template.Name })
		if index >= 0 {
			pod.Spec.Volumes[index] = volume
		} else {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
	}
	return pod
}

func (s *statefulSet) isCurrent(pod *corev1.Pod) bool {
	old := s.Old.(*appsv1.StatefulSet)
	revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
	leftBehind := revision != "" && old.Status.UpdateRevision != "" && revision != old.Status.UpdateRevision
	return !leftBehind && sameTemplate(old.Spec.Template, s.set.Spec.Template)
}

func (s *statefulSet) outdatedAt(ordinal int) *corev1.Pod {
	name := s.podName(ordinal)
	if index := slices.IndexFunc(s.outdated, func(pod *corev1.Pod) bool { return pod.Name == name }); index >= 0 {
		return s.outdated[index]
	}
	return nil
}

// sync follows the controller's updateStatefulSet: missing pods from the first, then old ones from the last.
// With the strategy OnDelete it shows what happens once the user deletes them.
func (s *statefulSet) sync() error {
	end := min(s.end(), s.first()+s.count((*replica).placed)+len(s.outdated)+mostUnplaced)
	current := s.dropSurplus(end)
	inOrder := s.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	if s.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		for _, pod := range slices.Clone(s.outdated) {
			s.deleteOutdated(pod)
		}
	}
	for ordinal, stuck := s.first(), 0; ordinal < end; ordinal++ {
		if old := s.outdatedAt(ordinal); old != nil {
			if waits, err := s.waitsFor(old, inOrder); err != nil || waits {
				return err
			}
			continue
		}
		available, err := s.ensure(ordinal, current[s.podName(ordinal)])
		if stuck++; available {
			stuck = 0
		}
		if err != nil || !available && (inOrder || stuck == mostStuckInARow || s.creation.Refused() || s.claims.Refused()) {
			return err
		}
	}
	for ordinal := end - 1; ordinal >= s.first()+s.partition(); ordinal-- {
		r := current[s.podName(ordinal)]
		if old := s.outdatedAt(ordinal); old != nil {
			s.deleteOutdated(old)
		} else if r == nil {
			return nil // It was created above. The next round goes on from it.
		}
		if available, err := s.ensure(ordinal, r); err != nil || !available {
			return err
		}
	}
	return nil
}

// waitsFor reports whether an old pod stops the controller, which in order replaces no pod until all are ready.
func (s *statefulSet) waitsFor(old *corev1.Pod, inOrder bool) (bool, error) {
	if !inOrder || s.ignoresRefusals || s.count((*replica).available) >= s.wanted() {
		return false, nil
	}
	waits, err := s.staysUnready(old)
	if waits {
		s.stopRollout("spec.podManagementPolicy",
			fmt.Sprintf("the controller replaces no pod until the old pod %s is ready, and it is not: %s",
				old.Name, cmp.Or(failure(old), "its readiness probe fails")),
			fmt.Sprintf("Delete pod %s after the update, so that it is made anew.", old.Name))
	}
	return waits, err
}

// dropSurplus deletes the pods that a smaller set no longer has, and returns the others of the new template by name.
func (s *statefulSet) dropSurplus(end int) map[string]*replica {
	wanted := map[string]bool{}
	for ordinal := s.first(); ordinal < end; ordinal++ {
		wanted[s.podName(ordinal)] = true
	}
	current := map[string]*replica{}
	for _, r := range s.replicas {
		if current[r.pod.Name] = r; !wanted[r.pod.Name] {
			s.deletePod(r.pod)
		}
	}
	for _, pod := range s.outdated {
		if !wanted[pod.Name] {
			s.deletePod(pod)
		}
	}
	s.forgetEvicted()
	return current
}

// ensure creates an ordinal's claims and pod unless it has one, and reports whether the pod is available.
func (s *statefulSet) ensure(ordinal int, r *replica) (bool, error) {
	if r == nil {
		pod := s.podAt(ordinal)
		for _, template := range s.set.Spec.VolumeClaimTemplates {
			claim := template.DeepCopy()
			claim.Name = template.Name + "-" + pod.Name
			if selector := s.set.Spec.Selector; selector != nil {
				claim.Labels = kube.Merged(claim.Labels, selector.MatchLabels)
			}
			if exists, err := s.createClaim(claim, statefulSetUser); err != nil || !exists {
				return false, err
			}
		}
		admitted, err := s.admit(pod, statefulSetUser)
		if err != nil {
			return false, err
		}
		if r, err = s.create(admitted.Object.(*corev1.Pod), admitted); r == nil || err != nil {
			return false, err
		}
	}
	err := s.schedule(r)
	return r.available(), err
}
