package connect

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

var (
	autoscalerKind = cluster.KindFor[autoscalingv2.HorizontalPodAutoscaler]()
	// scalableKinds are the built-in kinds that have a scale subresource.
	scalableKinds = kinds(
		cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.StatefulSet](), cluster.KindFor[appsv1.ReplicaSet](),
		cluster.KindFor[corev1.ReplicationController]())
)

// autoscalerOf returns an autoscaler in its current version, or nil.
func autoscalerOf(object kube.Object) *autoscalingv2.HorizontalPodAutoscaler {
	autoscaler, _ := object.(*autoscalingv2.HorizontalPodAutoscaler)
	return autoscaler
}

// ScaleTarget names what an autoscaler scales. Like its controller, it goes by the group and passes over the version.
func ScaleTarget(autoscaler *autoscalingv2.HorizontalPodAutoscaler) cluster.ID {
	reference := autoscaler.Spec.ScaleTargetRef
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	return cluster.ID{GroupKind: kind, Namespace: autoscaler.Namespace, Name: reference.Name}
}
