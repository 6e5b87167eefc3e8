package simulate

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// adopt sorts the pods that the workload has already into those that stay and those that a rollout replaces.
func (w *workload) adopt() {
	w.adopted = true
	if w.old == nil {
		w.adoptUnseen()
		return
	}
	for _, pod := range podsOf(w.cluster, w.old) {
		switch {
		case pod.DeletionTimestamp != nil:
			w.deletePod(pod) // Its room is about to be free.
		case w.controller.isCurrent(pod):
			w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
		default:
			w.outdated = append(w.outdated, pod)
		}
	}
}

// adoptUnseen frees the room of pods that are its own, where the snapshot has them without the workload.
func (w *workload) adoptUnseen() {
	why := w.cluster.Unlisted(w.id.kind, w.id.namespace)
	if why == "" || w.id.kind == podKind {
		return
	}
	for _, pod := range podsOf(w.cluster, w.Object) {
		if metav1.GetControllerOf(pod) != nil {
			w.deletePod(pod)
			w.Gaps = append(w.Gaps, finding.Gap{What: "the rollout of " + w.object().String(), Why: why})
		}
	}
}

// podsOf returns the unfinished pods that an object controls, or would adopt.
func podsOf(c *cluster.Cluster, owner kube.Object) []*corev1.Pod {
	if pod, isPod := owner.(*corev1.Pod); isPod {
		return []*corev1.Pod{pod}
	}
	return slices.DeleteFunc(allPodsOf(c, owner), isFinished)
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func allPodsOf(c *cluster.Cluster, owner kube.Object) []*corev1.Pod {
	var selector *metav1.LabelSelector
	switch owner := owner.(type) {
	case *corev1.Pod:
		return []*corev1.Pod{owner}
	case *appsv1.Deployment:
		selector = owner.Spec.Selector
	case *appsv1.ReplicaSet:
		selector = owner.Spec.Selector
	case *appsv1.DaemonSet:
		selector = owner.Spec.Selector
	case *appsv1.StatefulSet:
		selector = owner.Spec.Selector
	case *corev1.ReplicationController:
		selector = &metav1.LabelSelector{MatchLabels: owner.Spec.Selector}
	case *batchv1.Job, *batchv1.CronJob:
	default:
		return nil
	}
	orphans, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || orphans.Empty() {
		orphans = labels.Nothing()
	}
	return slices.DeleteFunc(cluster.List[corev1.Pod](c, owner.GetNamespace()), func(pod *corev1.Pod) bool {
		if metav1.GetControllerOf(pod) == nil {
			return !orphans.Matches(labels.Set(pod.Labels))
		}
		return !controls(c, owner, pod)
	})
}

// controls follows a pod's controller, and that one's. A snapshot may lack the one in between, whose name then tells.
func controls(c *cluster.Cluster, owner kube.Object, pod *corev1.Pod) bool {
	kind, parent := kube.KindOf(owner), metav1.GetControllerOf(pod)
	between, indirect := map[string]string{"Deployment": "ReplicaSet", "CronJob": "Job"}[kind.Kind]
	if !indirect || parent.Kind != between {
		return parent.Kind == kind.Kind && parent.Name == owner.GetName()
	}
	suffix, named := strings.CutPrefix(parent.Name, owner.GetName()+"-")
	kind.Kind = between
	if held := c.Get(kind, pod.Namespace, parent.Name); held != nil && metav1.GetControllerOf(held) != nil {
		return metav1.GetControllerOf(held).Name == owner.GetName()
	}
	return named && !strings.Contains(suffix, "-")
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

// isReady takes a bound pod that was written without conditions as ready.
func isReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodPending
}
