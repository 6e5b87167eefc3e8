package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/simulate"
)

// lastFailed returns its latest pod that has failed, or nil.
func (w *installedWorkload) lastFailed() *corev1.Pod {
	var last *corev1.Pod
	for _, pod := range w.Finished {
		if pod.Status.Phase == corev1.PodFailed && (last == nil || !pod.CreationTimestamp.Before(&last.CreationTimestamp)) {
			last = pod
		}
	}
	return last
}

func endedAt(pod *corev1.Pod) time.Time {
	at := unreadySince(pod)
	for _, c := range containersOf(pod) {
		if end := c.State.Terminated; end != nil && end.FinishedAt.After(at) {
			at = end.FinishedAt.Time
		}
	}
	return at
}

// explainEnd says why a pod has failed: by its node's doing, or by a container's.
func (w *installedWorkload) explainEnd(pod *corev1.Pod) {
	reason := pod.Status.Reason
	found := finding.Finding{Code: finding.PodEvicted, Severity: finding.Error, Stage: finding.Run}
	found.Message = withDetail("its node ended it ("+reason+")", pod.Status.Message)
	switch {
	case reason == "" || reason == "DeadlineExceeded":
		for _, c := range containersOf(pod) {
			if end := c.State.Terminated; end != nil && end.ExitCode != 0 && reason == "" {
				w.examineContainer(pod, c)
			}
		}
		return
	case strings.HasPrefix(reason, "OutOf") || len(containersOf(pod)) == 0 && reason != "Evicted":
		found.Code, found.Stage = finding.NodeRejectsPod, finding.Start
		found.Message = withDetail("its node rejected it ("+reason+")", pod.Status.Message)
		found.Advice = adviceFor(pod.Status.Message, rejectionHints)
		if !w.addCause(found, pod, reason+": "+pod.Status.Message) {
			w.addObserved(found, pod)
		}
	case !w.addCause(found, pod, pod.Status.Message):
		w.add(found, pod)
	}
}

// allowForRetries softens the end of a container whose pod has yet to fail for it. Whether that is the end is the Job's to say.
func (w *installedWorkload) allowForRetries() {
	if job, isJob := w.object.(*batchv1.Job); !isJob || job.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyNever {
		return
	}
	for i, found := range w.findings {
		if found.Code == finding.JobFailed || found.Code == finding.OOMKilled {
			w.findings[i].Severity, w.findings[i].MayClear = finding.Warning, "its controller makes another pod"
		}
	}
}

// examineEnded tells of the last pod that failed, where the controller goes on to make another.
func (w *installedWorkload) examineEnded() {
	pod := w.lastFailed()
	if pod == nil || !w.within(recent, endedAt(pod)) && !w.runsToCompletion() {
		return
	}
	before := len(w.findings)
	w.explainEnd(pod)
	for i := before; i < len(w.findings); i++ {
		found := &w.findings[i]
		if w.isRuleFinding(*found) {
			continue // The next pod has the same fault.
		}
		if found.Code == finding.WrongArchitecture || found.Code == finding.ContainerCannotStart {
			if len(w.Current) == 0 || !slices.ContainsFunc(w.Current, kube.IsReady) {
				continue // The next try ends the same way.
			}
		}
		found.MayClear = "its controller makes another pod"
		if w.runsToCompletion() || len(w.Current) >= w.Wanted {
			found.Severity = finding.Warning
		}
	}
}

// explainFailure gives the cause of a Job or a Pod that has failed, with the failure beneath it.
func (w *installedWorkload) explainFailure() error {
	failure, at := "", time.Time{}
	pod := w.lastFailed()
	if pod != nil {
		w.explainEnd(pod)
		failure, at = withDetail(pod.Status.Reason, pod.Status.Message), endedAt(pod)
	}
	if job, isJob := w.object.(*batchv1.Job); isJob {
		condition := jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget)
		failure, at = withDetail(condition.Reason, condition.Message), condition.LastTransitionTime.Time
		if err := w.explainDeletedPods(job); err != nil {
			return err
		}
	}
	effect := strings.TrimSuffix(fmt.Sprintf("%s failed%s: %s", cluster.ObjectOf(w.object), since("at", at), failure), ": ")
	if root := w.rootCause(); root == nil {
		w.add(finding.Finding{Code: finding.JobFailed, Severity: finding.Error, Stage: finding.Run, Message: effect}, nil)
	} else if w.summary.Kind != podKind.Kind {
		root.Effects = append(root.Effects, effect)
	}
	for i := range w.findings {
		found := &w.findings[i]
		found.MayClear = ""
		if !w.workload.Named && w.workload.run == nil && !w.within(history, at) && found.Severity == finding.Error {
			found.Severity = finding.Warning
		}
	}
	w.addEffects()
	return nil
}

// explainDeletedPods recomputes for a Job whose pods are gone: at its deadline a Job deletes those that never ran.
func (w *installedWorkload) explainDeletedPods(job *batchv1.Job) error {
	for _, pod := range slices.Concat(w.Current, w.Leaving) {
		if w.rootCause() == nil {
			w.examinePod(pod)
		}
	}
	timedOut := jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget).Reason == batchv1.JobReasonDeadlineExceeded
	if !timedOut || w.rootCause() != nil || len(w.Finished) > 0 {
		return nil
	}
	causes, err := w.recompute((*simulate.Recomputer).AtRestart, withoutStatus(job))
	for _, found := range causes.Findings {
		if found.Severity == finding.Error {
			found.Evidence = []string{"its pods are gone, so this is what would stop them today"}
			w.addRecomputed(found)
		}
	}
	return err
}
