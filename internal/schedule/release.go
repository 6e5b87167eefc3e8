package schedule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// sidecarPortsSince is the release in a patch of which the NodePorts plugin began to count sidecars' host ports.
const sidecarPortsSince = 33

// asSeen returns a pod without what the embedded plugins read and the cluster's own scheduler does not.
func (s *Scheduler) asSeen(pod *corev1.Pod) *corev1.Pod {
	hasPorts := func(container corev1.Container) bool { return len(container.Ports) > 0 }
	if s.cluster.Version.Minor() >= sidecarPortsSince || !slices.ContainsFunc(pod.Spec.InitContainers, hasPorts) {
		return pod
	}
	seen := *pod
	seen.Spec.InitContainers = slices.Clone(pod.Spec.InitContainers)
	for i := range seen.Spec.InitContainers {
		seen.Spec.InitContainers[i].Ports = nil
	}
	return &seen
}
