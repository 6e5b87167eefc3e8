package simulate

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// explainStandstill reports an apply after which nothing happens, though something is wrong or was meant to change.
func (c *conclusion) explainStandstill() {
	if c.refused() {
		return
	}
	found := finding.Finding{Code: finding.NothingChanges, Severity: finding.Warning}
	failing := slices.IndexFunc(c.replicas, func(r *replica) bool { return r.existed && r.placed() && failure(r.pod) != "" })
	switch controller := c.controller.(type) {
	case *deployment:
		if controller.deployment.Spec.Paused {
			found.Message, found.Advice = "the Deployment is paused, so no new pod is made", "Remove spec.paused, or run kubectl rollout resume."
		}
	case *job:
		if slices.ContainsFunc(controller.job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Type == batchv1.JobFailed && condition.Status == corev1.ConditionTrue
		}) {
			found.Message, found.Advice = "the Job exists and has failed, and applying it does not run it again", "Delete the Job first."
		}
	case *barePod:
		if old, exists := c.old.(*corev1.Pod); exists && old.Status.Phase == corev1.PodFailed {
			found.Message, found.Advice = "the Pod exists and has failed, and applying it does not run it again", "Delete the Pod first."
		}
	case *statefulSet:
		if pod := controller.heldUpBy(); pod != nil {
			found.Code, found.Advice = finding.RolloutStuck, fmt.Sprintf("Delete pod %s after the update, so that it is made anew.", pod.Name)
			found.Message = fmt.Sprintf("the controller replaces no pod until %s is ready, and it is not: %s", pod.Name, failure(pod))
			if c.summary.Placed < c.summary.Wanted {
				found.Severity = finding.Error
			}
		}
	}
	if found.Message == "" && failing >= 0 && c.id.kind != podKind {
		pod := c.replicas[failing].pod
		found.Message = fmt.Sprintf("its pods stay as they are, and %s is failing now: %s", pod.Name, failure(pod))
	}
	if found.Message != "" {
		c.add(finding.Create, []finding.Finding{found}, nil)
	}
}

// failure says how a pod is failing, or "" if it runs or is just starting.
func failure(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "it has no node"
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return "container " + status.Name + " is in " + waiting.Reason
		}
	}
	if pod.Spec.NodeName == "" {
		return "it has no node"
	}
	return ""
}

// heldUpBy returns an old pod that an ordered StatefulSet waits for, and that will not become ready.
func (s *statefulSet) heldUpBy() *corev1.Pod {
	if s.set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement || s.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	if index := slices.IndexFunc(s.outdated, func(pod *corev1.Pod) bool { return failure(pod) != "" }); index >= 0 {
		return s.outdated[index]
	}
	return nil
}
