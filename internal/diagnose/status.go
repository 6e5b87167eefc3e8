package diagnose

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// counts is what a workload's controller has written of its pods.
type counts struct{ desired, existing, updated, ready int }

func countsOf(object kube.Object) counts {
	of := func(desired, existing, updated, ready int32) counts {
		return counts{int(desired), int(max(existing, ready)), int(updated), int(ready)}
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		if !o.Spec.Paused && o.Status.ObservedGeneration > 0 {
			return of(*o.Spec.Replicas, o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas)
		}
		return of(*o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas, o.Status.ReadyReplicas)
	case *appsv1.StatefulSet:
		return of(*o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas, o.Status.ReadyReplicas)
	case *appsv1.ReplicaSet:
		return of(*o.Spec.Replicas, o.Status.Replicas, o.Status.Replicas, o.Status.ReadyReplicas)
	case *corev1.ReplicationController:
		return of(*o.Spec.Replicas, o.Status.Replicas, o.Status.Replicas, o.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		return of(o.Status.DesiredNumberScheduled, o.Status.CurrentNumberScheduled, o.Status.NumberReady, o.Status.NumberReady)
	case *batchv1.Job:
		return of(0, o.Status.Active, o.Status.Active, ptr.Deref(o.Status.Ready, 0))
	}
	return counts{}
}

// endOf returns Complete or Failed for a Job or a Pod that has ended, and else "".
func endOf(object kube.Object, finished []*corev1.Pod) finding.State {
	switch o := object.(type) {
	case *corev1.Pod:
		return map[corev1.PodPhase]finding.State{corev1.PodSucceeded: finding.Complete, corev1.PodFailed: finding.Failed}[o.Status.Phase]
	case *batchv1.Job:
		if jobCondition(o, batchv1.JobFailed, batchv1.JobFailureTarget) != nil {
			return finding.Failed
		}
		// The Job's own status comes a moment after its pods', and a snapshot that was written by hand may have none.
		succeeded := 0
		for _, pod := range finished {
			if pod.Status.Phase == corev1.PodSucceeded {
				succeeded++
			}
		}
		succeeded = max(succeeded, int(o.Status.Succeeded))
		if jobCondition(o, batchv1.JobComplete, batchv1.JobSuccessCriteriaMet) != nil ||
			succeeded >= int(ptr.Deref(o.Spec.Completions, 1)) && o.Status.Active == 0 {
			return finding.Complete
		}
	}
	return ""
}

func jobCondition(job *batchv1.Job, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if slices.Contains(types, condition.Type) && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func withoutStatus(job *batchv1.Job) *batchv1.Job {
	fresh := *job
	fresh.Status = batchv1.JobStatus{}
	return &fresh
}

func (w *installedWorkload) pastDeadline() bool {
	deployment, isDeployment := w.object.(*appsv1.Deployment)
	if !isDeployment || deployment.Status.ObservedGeneration < deployment.Generation || w.summary.State != finding.NotReady {
		return false
	}
	condition := deploymentutil.GetDeploymentCondition(deployment.Status, appsv1.DeploymentProgressing)
	if condition == nil || condition.Reason != deploymentutil.TimedOutReason {
		return false
	}
	// The condition stays until a pod is ready. One that has reached a node since shows that the cause has gone.
	gaveUp := condition.LastUpdateTime.Time
	placedSince := func(pod *corev1.Pod) bool { return !isUnplaced(pod) && unreadySince(pod).After(gaveUp) }
	return gaveUp.IsZero() || !slices.ContainsFunc(w.Current, placedSince)
}
