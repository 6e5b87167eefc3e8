package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/rules"
)

// Status is what an installed workload wants, and the pods that it has.
type Status struct {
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

// StatusOf reads a workload's status from the cluster. It is false for an object that makes no pods.
func StatusOf(c *cluster.Cluster, around *surroundings.Surroundings, object kube.Object) (Status, bool) {
	w, status := (&Manager{cluster: c, surroundings: around}).installed(object)
	return status, w != nil
}

// installed returns an object that the cluster holds as a workload that has adopted its pods.
func (m *Manager) installed(object kube.Object) (*Workload, Status) {
	a := Applied{Origin: rules.Origin{Written: &manifest.Object{}, ID: cluster.IDOf(object)}, Old: object}
	a.Object = object
	w := m.New(a)
	if w == nil {
		return nil, Status{}
	}
	status := Status{Maker: object}
	for _, pod := range cluster.PodsOf(m.cluster, object) {
		switch current := keepsOldPods(object) || w.controller.isCurrent(pod); {
		case m.hasEarlierOwner(pod, object):
			status.Leaving = append(status.Leaving, pod)
		case podutil.IsPodTerminal(pod) && current:
			status.Finished = append(status.Finished, pod)
		case podutil.IsPodTerminal(pod) || pod.DeletionTimestamp != nil:
			status.Leaving = append(status.Leaving, pod)
		case current:
			status.Current = append(status.Current, pod)
		default:
			status.Outdated = append(status.Outdated, pod)
		}
	}
	switch controller := w.controller.(type) {
	case *daemonSet:
		controller.setAsideLingering(&status)
	case *deployment:
		status.Maker = controller.currentSet()
		w.ownerStored = status.Maker != nil
	}
	w.adopted, w.outdated = true, slices.Clone(status.Outdated)
	for _, pod := range status.Current {
		w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
	}
	status.Wanted = max(w.controller.wanted(), 0)
	return w, status
}

// hasEarlierOwner reports whether a pod was made by an earlier object of the same name. Only a real cluster's UIDs tell.
func (m *Manager) hasEarlierOwner(pod *corev1.Pod, object kube.Object) bool {
	owner := metav1.GetControllerOf(pod)
	return m.cluster.Fetches() && owner != nil && owner.Kind == kube.KindOf(object).Kind && owner.UID != object.GetUID()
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
	for _, set := range cluster.ControlledBy[appsv1.ReplicaSet](d.cluster, "Deployment", d.ID.Namespace, d.ID.Name) {
		if sameTemplate(set.Spec.Template, d.deployment.Spec.Template) {
			return set
		}
	}
	return nil
}

// setAsideLingering finds the pods that were there before a taint. Their nodes are not missed yet.
func (d *daemonSet) setAsideLingering(status *Status) {
	covered := d.coverage()
	wants := map[string]bool{}
	for _, node := range covered.reached {
		wants[node] = true
	}
	d.ignoredNodes = map[string]bool{}
	lingers := func(pod *corev1.Pod) bool {
		node := targetNode(pod)
		if wants[node] || cluster.Get[corev1.Node](d.cluster, "", node) == nil {
			return false
		}
		d.ignoredNodes[node], status.Lingering = true, append(status.Lingering, pod)
		return true
	}
	status.Current, status.Outdated = slices.DeleteFunc(status.Current, lingers), slices.DeleteFunc(status.Outdated, lingers)
	for _, refusal := range covered.missed {
		if !d.ignoredNodes[refusal.Node] {
			status.MissedNodes = append(status.MissedNodes, refusal.Node)
		}
	}
}
