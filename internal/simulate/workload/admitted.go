package workload

import corev1 "k8s.io/api/core/v1"

// AdmittedPod returns its pod as admission has made it, with any sidecars, or nil if none was sent.
func (w *Workload) AdmittedPod() *corev1.Pod {
	if w.admitted == nil {
		return nil
	}
	pod, _ := w.admitted.Object.(*corev1.Pod)
	return pod
}
