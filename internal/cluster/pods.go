package cluster

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// PodsOf returns, by name, every pod that an object controls or would adopt, the finished ones too.
func PodsOf(c *Cluster, owner kube.Object) []*corev1.Pod {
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
	pods := ControlledBy[corev1.Pod](c, kind.Kind, namespace, owner.GetName())
	if between := map[string]string{"Deployment": "ReplicaSet", "CronJob": "Job"}[kind.Kind]; between != "" {
		betweenKind := schema.GroupKind{Group: kind.Group, Kind: between}
		for _, name := range c.mayControl(owner, betweenKind) {
			if controls(c, owner, betweenKind, name) {
				pods = append(pods, ControlledBy[corev1.Pod](c, between, namespace, name)...)
			}
		}
	}
	if adopts, err := metav1.LabelSelectorAsSelector(selector); selector != nil && err == nil && !adopts.Empty() {
		pods = append(pods, slices.DeleteFunc(ControlledBy[corev1.Pod](c, "", namespace, ""), func(pod *corev1.Pod) bool {
			return !adopts.Matches(labels.Set(pod.Labels))
		})...)
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// controls reports whether a ReplicaSet or a Job is the owner's. A snapshot may lack it, and its name then tells.
func controls(c *Cluster, owner kube.Object, kind schema.GroupKind, name string) bool {
	if held := c.Get(kind, owner.GetNamespace(), name); held != nil {
		if parent := metav1.GetControllerOfNoCopy(held); parent != nil {
			return parent.Name == owner.GetName()
		}
	}
	suffix, named := strings.CutPrefix(name, owner.GetName()+"-")
	return named && !strings.Contains(suffix, "-")
}
