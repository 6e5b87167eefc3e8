package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// SettleClaim does the volume controller's work for a claim that no pod uses, and returns why it cannot bind.
func (m *Manager) SettleClaim(claim *corev1.PersistentVolumeClaim) []finding.Finding {
	pod := &corev1.Pod{}
	pod.Namespace, pod.Spec.Volumes = claim.Namespace, make([]corev1.Volume, 1)
	pod.Spec.Volumes[0].PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
	return m.scheduler.SettleClaims(pod).Findings
}
