package wait

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// isDone reports whether a workload is ready or complete, and free of errors.
func (w *waiter) isDone(workload diagnose.Workload, summary finding.Workload, findings []finding.Finding) bool {
	if cause := worst(findings, summary.Object); cause != nil && cause.Severity == finding.Error {
		return false
	}
	// A failure that is no error is an old one, which nobody asked about.
	ended := summary.State == finding.Complete || summary.State == finding.Failed
	switch object := workload.Object.(type) {
	case *batchv1.Job:
		return ended
	case *batchv1.CronJob:
		return summary.State == finding.Idle
	case *corev1.Pod:
		mustEnd := object.Spec.RestartPolicy != corev1.RestartPolicyAlways && (w.Complete || object.Annotations["helm.sh/hook"] != "")
		return ended || summary.State == finding.Ready && !mustEnd
	default:
		return rolledOut(object)
	}
}

// rolledOut follows the status viewers of `kubectl rollout status`, which go by what the controller has written.
func rolledOut(object kube.Object) bool {
	switch o := object.(type) {
	case *appsv1.Deployment:
		status := o.Status
		return status.ObservedGeneration >= o.Generation && status.UpdatedReplicas >= *o.Spec.Replicas &&
			status.Replicas <= status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
	case *appsv1.DaemonSet:
		status := o.Status
		onDelete := o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		updated := onDelete || status.UpdatedNumberScheduled >= status.DesiredNumberScheduled
		return status.ObservedGeneration >= o.Generation && updated && status.NumberAvailable >= status.DesiredNumberScheduled
	case *appsv1.StatefulSet:
		status, strategy := o.Status, o.Spec.UpdateStrategy
		updated := status.UpdateRevision == status.CurrentRevision || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType
		if strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil {
			updated = status.UpdatedReplicas >= *o.Spec.Replicas-*strategy.RollingUpdate.Partition
		}
		return status.ObservedGeneration >= o.Generation && updated && status.ReadyReplicas >= *o.Spec.Replicas
	case *appsv1.ReplicaSet:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.AvailableReplicas >= *o.Spec.Replicas
	case *corev1.ReplicationController:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.AvailableReplicas >= *o.Spec.Replicas
	}
	return false
}
