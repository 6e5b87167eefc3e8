package simulate

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Standing is what an installed workload wants, and the pods that it has.
type Standing struct {
	Wanted int
	// Current are the pods of its present template, and Outdated those that a rollout has yet to replace.
	Current, Outdated []*corev1.Pod
	// Finished are the pods of its present template that have ended.
	Finished []*corev1.Pod
	// Leaving are the pods that are being deleted or were left behind, and count for nothing.
	Leaving []*corev1.Pod
	// Lingering are a DaemonSet's pods on nodes that would get no new one.
	Lingering []*corev1.Pod
	// MissedNodes are those that a DaemonSet selects, and has no pod for.
	MissedNodes []string
	// Maker is what creates its pods: the workload itself or a Deployment's ReplicaSet. It is nil until that exists.
	Maker kube.Object
}

// StandingOf reads a workload's standing from the cluster. It is false for an object that makes no pods.
func StandingOf(c *cluster.Cluster, object kube.Object) (Standing, bool) {
	w, standing := (&simulation{cluster: c}).installed(object)
	return standing, w != nil
}

// installed returns an object that the cluster holds as a workload that has adopted its pods.
func (s *simulation) installed(object kube.Object) (*workload, Standing) {
	a := &attempt{origin: origin{&manifest.Object{}, identityOf(object)}, old: object, stored: true}
	a.Object = object
	w := s.newWorkload(a)
	if w == nil {
		return nil, Standing{}
	}
	standing := Standing{Maker: object}
	for _, pod := range PodsOf(s.cluster, object) {
		switch current := keepsOldPods(object) || w.controller.isCurrent(pod); {
		case s.isOfNamesake(pod, object):
			standing.Leaving = append(standing.Leaving, pod)
		case isFinished(pod) && current:
			standing.Finished = append(standing.Finished, pod)
		case isFinished(pod) || pod.DeletionTimestamp != nil:
			standing.Leaving = append(standing.Leaving, pod)
		case current:
			standing.Current = append(standing.Current, pod)
		default:
			standing.Outdated = append(standing.Outdated, pod)
		}
	}
	switch controller := w.controller.(type) {
	case *daemonSet:
		controller.setAsideLingering(&standing)
	case *deployment:
		standing.Maker = controller.currentSet()
		w.ownerStored = standing.Maker != nil
	}
	w.adopted, w.outdated = true, slices.Clone(standing.Outdated)
	for _, pod := range standing.Current {
		w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
	}
	standing.Wanted = max(w.controller.wanted(), 0)
	return w, standing
}

// isOfNamesake reports whether a pod was made by an earlier object of the same name. Only a real cluster's UIDs tell.
func (s *simulation) isOfNamesake(pod *corev1.Pod, object kube.Object) bool {
	owner := metav1.GetControllerOf(pod)
	return s.cluster.Fetches() && owner != nil && owner.Kind == kube.KindOf(object).Kind && owner.UID != object.GetUID()
}

// keepsOldPods reports whether pods of an earlier template stay on purpose.
func keepsOldPods(object kube.Object) bool {
	switch object := object.(type) {
	case *appsv1.Deployment:
		return object.Spec.Paused
	case *appsv1.DaemonSet:
		return object.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	case *appsv1.StatefulSet:
		return object.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	}
	return false
}

func (d *deployment) currentSet() kube.Object {
	for _, set := range cluster.List[appsv1.ReplicaSet](d.cluster, d.id.namespace) {
		owner := metav1.GetControllerOf(set)
		if owner != nil && owner.Kind == "Deployment" && owner.Name == d.id.name && sameTemplate(set.Spec.Template, d.deployment.Spec.Template) {
			return set
		}
	}
	return nil
}

// setAsideLingering finds the pods that were there before a taint. Their nodes are not missed yet.
func (d *daemonSet) setAsideLingering(standing *Standing) {
	covered := d.coverage()
	wants := map[string]bool{}
	for _, node := range covered.reached {
		wants[node] = true
	}
	d.overlooked = map[string]bool{}
	lingers := func(pod *corev1.Pod) bool {
		node := targetNode(pod)
		if wants[node] || cluster.Get[corev1.Node](d.cluster, "", node) == nil {
			return false
		}
		d.overlooked[node], standing.Lingering = true, append(standing.Lingering, pod)
		return true
	}
	standing.Current, standing.Outdated = slices.DeleteFunc(standing.Current, lingers), slices.DeleteFunc(standing.Outdated, lingers)
	for _, refusal := range covered.missed {
		if !d.overlooked[refusal.Node] {
			standing.MissedNodes = append(standing.MissedNodes, refusal.Node)
		}
	}
}
