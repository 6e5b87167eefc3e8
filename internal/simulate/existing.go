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
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	for _, pod := range unfinishedPodsOf(w.cluster, w.old) {
		switch lost := w.waitsForDeletion(pod); {
		case lost != "" && w.id.kind.Kind == "StatefulSet":
			w.replicas = append(w.replicas, &replica{pod: pod, existed: true})
		case lost != "":
			w.outdated, w.awaitedNode = append(w.outdated, pod), lost
		case pod.DeletionTimestamp != nil:
			w.deletePod(pod) // Its room is about to be free.
		case w.evictedFrom[identityOf(pod)] != "" && w.controller.isCurrent(pod):
			w.deletePod(pod) // Its replacement has to pass admission.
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
	for _, pod := range unfinishedPodsOf(w.cluster, w.Object) {
		if metav1.GetControllerOf(pod) != nil {
			w.deletePod(pod)
			w.Gaps = append(w.Gaps, finding.Gap{What: "the rollout of " + w.object().String(), Why: why})
		}
	}
}

// unfinishedPodsOf leaves out those that have ended, unless the object is that pod.
func unfinishedPodsOf(c *cluster.Cluster, owner kube.Object) []*corev1.Pod {
	if pod, isPod := owner.(*corev1.Pod); isPod {
		return []*corev1.Pod{pod}
	}
	return slices.DeleteFunc(PodsOf(c, owner), isFinished)
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// PodsOf returns, by name, every pod that an object controls or would adopt, the finished ones too.
func PodsOf(c *cluster.Cluster, owner kube.Object) []*corev1.Pod {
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
	kind, namespace := kube.KindOf(owner), owner.GetNamespace()
	pods := c.PodsControlledBy(kind.Kind, namespace, owner.GetName())
	if between := map[string]string{"Deployment": "ReplicaSet", "CronJob": "Job"}[kind.Kind]; between != "" {
		for _, name := range c.PodControllers(between, namespace) {
			if controls(c, owner, schema.GroupKind{Group: kind.Group, Kind: between}, name) {
				pods = append(pods, c.PodsControlledBy(between, namespace, name)...)
			}
		}
	}
	if adopts, err := metav1.LabelSelectorAsSelector(selector); selector != nil && err == nil && !adopts.Empty() {
		pods = append(pods, slices.DeleteFunc(c.PodsControlledBy("", namespace, ""), func(pod *corev1.Pod) bool {
			return !adopts.Matches(labels.Set(pod.Labels))
		})...)
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// controls reports whether a ReplicaSet or a Job is the owner's. A snapshot may lack it, and its name then tells.
func controls(c *cluster.Cluster, owner kube.Object, kind schema.GroupKind, name string) bool {
	if held := c.Get(kind, owner.GetNamespace(), name); held != nil {
		if parent := metav1.GetControllerOfNoCopy(held); parent != nil {
			return parent.Name == owner.GetName()
		}
	}
	suffix, named := strings.CutPrefix(name, owner.GetName()+"-")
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
