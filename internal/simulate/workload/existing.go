package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// adopt sorts the pods that the workload has already into those that stay and those that a rollout replaces.
func (w *Workload) adopt() {
	w.adopted = true
	if w.Old == nil {
		w.adoptUnlisted()
		return
	}
	for _, pod := range UnfinishedPodsOf(w.cluster, w.Old) {
		switch lost := w.waitsForDeletion(pod); {
		case lost != "" && w.ID.Kind == "StatefulSet":
			w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
		case lost != "":
			w.outdated, w.awaitedNode = append(w.outdated, pod), lost
		case pod.DeletionTimestamp != nil:
			w.deletePod(pod) // Its room is about to be free.
		case w.evictedFrom[cluster.IDOf(pod)] != "" && w.controller.isCurrent(pod):
			w.deletePod(pod) // Its replacement has to pass admission.
		case w.controller.isCurrent(pod):
			w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
		default:
			w.outdated = append(w.outdated, pod)
		}
	}
}

// adoptUnlisted frees the room of pods that are its own, where the snapshot has them without the workload.
func (w *Workload) adoptUnlisted() {
	why := w.cluster.Unlisted(w.ID.GroupKind, w.ID.Namespace)
	if why == "" || w.ID.GroupKind == podKind {
		return
	}
	for _, pod := range UnfinishedPodsOf(w.cluster, w.Object) {
		if metav1.GetControllerOf(pod) != nil {
			w.deletePod(pod)
			gap := w.gap(finding.NotRead, "the rollout of", why)
			gap.Blocking = false
			w.Gaps = append(w.Gaps, gap)
		}
	}
}

// UnfinishedPodsOf leaves out those that have ended, unless the object is that pod.
func UnfinishedPodsOf(c *cluster.Cluster, owner kube.Object) []*corev1.Pod {
	if pod, isPod := owner.(*corev1.Pod); isPod {
		return []*corev1.Pod{pod}
	}
	return slices.DeleteFunc(cluster.PodsOf(c, owner), podutil.IsPodTerminal)
}

func controlledBy(owner kube.Object) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, kube.BuiltInVersions(kube.KindOf(owner))[0].GroupVersionKind)
}

// sameTemplate reports whether an update leaves the pods as they are.
func sameTemplate(old, updated corev1.PodTemplateSpec) bool {
	normal := func(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
		template = *template.DeepCopy()
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		if template.Spec.ServiceAccountName == "" {
			template.Spec.ServiceAccountName = template.Spec.DeprecatedServiceAccount
		}
		template.Spec.DeprecatedServiceAccount = ""
		return template
	}
	return equality.Semantic.DeepEqual(normal(old), normal(updated))
}
