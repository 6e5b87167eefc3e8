package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// startingReasons are those of a container that is on its way, or that waits for something the input may bring.
var startingReasons = []string{"ContainerCreating", "PodInitializing", "CreateContainerConfigError"}

// staysUnready reports whether a pod that exists is not ready, with no sign that the install will change that.
func (w *Workload) staysUnready(pod *corev1.Pod) (bool, error) {
	if pod.Spec.NodeName != "" {
		statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
		return slices.ContainsFunc(statuses, func(status corev1.ContainerStatus) bool {
			if waiting := status.State.Waiting; waiting != nil {
				return !slices.Contains(startingReasons, waiting.Reason)
			}
			return !kube.IsReady(pod) && !status.Ready && pod.Status.Phase == corev1.PodRunning && status.State.Running != nil
		}), nil
	}
	if _, unknowable := w.schedulingGap(pod); unknowable {
		return false, nil
	}
	claims := w.scheduler.SettleClaims(pod)
	if claims.Stuck() {
		return true, nil
	}
	placement, err := w.scheduler.Find(w.ctx, withoutDevices(claims.Pod))
	if err != nil || placement.Node != "" {
		return false, err
	}
	comes, _, err := w.mayGetNode(withoutDevices(claims.Pod))
	return !comes, err
}

// stopRollout notes why the controller goes no further, though nothing may be wrong with the pods that it has yet to make.
func (w *Workload) stopRollout(field, message, advice string) {
	w.stuckRollout = []finding.Finding{{
		Code: finding.RolloutStuck, Severity: finding.Error, Field: field, Message: message, Advice: advice,
	}}
}
