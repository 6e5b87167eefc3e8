package schedule

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// weighsAlike reports whether two pods surely have the same requests and affinity terms, as replicas do.
func weighsAlike(a, b *corev1.Pod) bool {
	return a.Namespace == b.Namespace && a.Spec.Affinity == b.Spec.Affinity && isPlain(a) && isPlain(b) &&
		sameAmounts(a.Spec.Overhead, b.Spec.Overhead) &&
		sameRequests(a.Spec.Containers, b.Spec.Containers) && sameRequests(a.Spec.InitContainers, b.Spec.InitContainers) &&
		sameGrants(a.Status.ContainerStatuses, b.Status.ContainerStatuses) &&
		sameGrants(a.Status.InitContainerStatuses, b.Status.InitContainerStatuses)
}

// isPlain reports whether a pod's requests follow from its containers and its overhead.
func isPlain(pod *corev1.Pod) bool {
	isResize := func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodResizePending }
	return pod.Spec.Resources == nil && len(pod.Status.NodeAllocatableResourceClaimStatuses) == 0 &&
		!slices.ContainsFunc(pod.Status.Conditions, isResize)
}

func sameRequests(a, b []corev1.Container) bool {
	return slices.EqualFunc(a, b, func(a, b corev1.Container) bool {
		return a.Name == b.Name && ptr.Equal(a.RestartPolicy, b.RestartPolicy) && sameAmounts(a.Resources.Requests, b.Resources.Requests)
	})
}

func sameGrants(a, b []corev1.ContainerStatus) bool {
	return slices.EqualFunc(a, b, func(a, b corev1.ContainerStatus) bool {
		if a.Name != b.Name || a.Resources == nil || b.Resources == nil {
			return a.Name == b.Name && a.Resources == b.Resources
		}
		return sameAmounts(a.Resources.Requests, b.Resources.Requests) && sameAmounts(a.AllocatedResources, b.AllocatedResources)
	})
}

func sameAmounts(a, b corev1.ResourceList) bool { return maps.EqualFunc(a, b, resource.Quantity.Equal) }
