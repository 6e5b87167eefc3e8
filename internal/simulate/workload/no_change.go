package workload

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// explainNoChange reports an apply after which nothing happens, though something is wrong or was meant to change.
func (c *checker) explainNoChange() {
	if c.Refused() {
		return
	}
	found := finding.Finding{Code: finding.NothingChanges, Severity: finding.Warning}
	failing := slices.IndexFunc(c.replicas, func(r *replica) bool { return r.existed && r.placed() && failure(r.pod) != "" })
	switch controller := c.controller.(type) {
	case *deployment:
		if controller.deployment.Spec.Paused {
			found.Message = "the Deployment is paused, so no new pod is made"
			found.Advice = "Remove spec.paused, or run kubectl rollout resume."
		}
	case *job:
		if slices.ContainsFunc(controller.job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Type == batchv1.JobFailed && condition.Status == corev1.ConditionTrue
		}) {
			found.Message, found.Advice = "the Job exists and has failed, and applying it does not run it again", "Delete the Job first."
		}
	case *barePod:
		if old, exists := c.Old.(*corev1.Pod); exists && old.Status.Phase == corev1.PodFailed {
			found.Message, found.Advice = "the Pod exists and has failed, and applying it does not run it again", "Delete the Pod first."
		}
	}
	if found.Message == "" && failing >= 0 && c.ID.GroupKind != podKind {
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
