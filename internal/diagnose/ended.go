package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/simulate"
)

// lastFailed returns its latest pod that has failed, or nil.
func (p *patient) lastFailed() *corev1.Pod {
	var last *corev1.Pod
	for _, pod := range p.Finished {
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
func (p *patient) explainEnd(pod *corev1.Pod) {
	reason := pod.Status.Reason
	found := finding.Finding{Code: finding.PodEvicted, Severity: finding.Error, Stage: finding.Run}
	found.Message = strings.TrimSuffix(fmt.Sprintf("its node ended it (%s): %s", reason, quote(pod.Status.Message)), ": ")
	switch {
	case reason == "" || reason == "DeadlineExceeded":
		for _, c := range containersOf(pod) {
			if end := c.State.Terminated; end != nil && end.ExitCode != 0 && reason == "" {
				p.examineContainer(pod, c)
			}
		}
		return
	case strings.HasPrefix(reason, "OutOf") || len(containersOf(pod)) == 0 && reason != "Evicted":
		found.Code, found.Stage = finding.NodeRejectsPod, finding.Start
		found.Message = strings.Replace(found.Message, "ended", "rejected", 1)
		p.addObserved(found, pod)
	default:
		p.add(found, pod)
	}
}

// excuseTries softens the end of a container whose pod has yet to fail for it. Whether that is the end is the Job's to say.
func (p *patient) excuseTries() {
	if job, isJob := p.object.(*batchv1.Job); !isJob || job.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyNever {
		return
	}
	for i, found := range p.findings {
		if found.Code == finding.JobFailed || found.Code == finding.OOMKilled {
			p.findings[i].Severity, p.findings[i].MayClear = finding.Warning, "its controller makes another pod"
		}
	}
}

// examineEnded tells of the last pod that failed, where the controller goes on to make another.
func (p *patient) examineEnded() {
	pod := p.lastFailed()
	if pod == nil || !p.within(recent, endedAt(pod)) && !p.finishes() {
		return
	}
	before := len(p.findings)
	p.explainEnd(pod)
	for i := before; i < len(p.findings); i++ {
		found := &p.findings[i]
		if found.Code == finding.WrongArchitecture || found.Code == finding.ContainerCannotStart {
			if len(p.Current) == 0 || !slices.ContainsFunc(p.Current, kube.IsReady) {
				continue // The next try ends the same way.
			}
		}
		found.MayClear = "its controller makes another pod"
		if p.finishes() || len(p.Current) >= p.Wanted {
			found.Severity = finding.Warning
		}
	}
}

// explainFailure gives the cause of a Job or a Pod that has failed, with the failure beneath it.
func (p *patient) explainFailure() error {
	outcome, at := "", time.Time{}
	pod := p.lastFailed()
	if pod != nil {
		p.explainEnd(pod)
		outcome, at = strings.TrimSuffix(pod.Status.Reason+": "+quote(pod.Status.Message), ": "), endedAt(pod)
	}
	if job, isJob := p.object.(*batchv1.Job); isJob {
		condition := jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget)
		outcome, at = strings.TrimSuffix(condition.Reason+": "+quote(condition.Message), ": "), condition.LastTransitionTime.Time
		if err := p.explainVanished(job); err != nil {
			return err
		}
	}
	effect := strings.TrimSuffix(fmt.Sprintf("%s failed%s: %s", nameOf(p.object), since("at", at), outcome), ": ")
	if root := p.rootCause(); root == nil {
		p.add(finding.Finding{Code: finding.JobFailed, Severity: finding.Error, Stage: finding.Run, Message: effect}, nil)
	} else if p.summary.Kind != podKind.Kind {
		root.Effects = append(root.Effects, effect)
	}
	for i := range p.findings {
		found := &p.findings[i]
		if found.MayClear = ""; !p.workload.Named && p.workload.run == nil && !p.within(history, at) && found.Severity == finding.Error {
			found.Severity = finding.Warning
		}
	}
	p.addEffects()
	return nil
}

// explainVanished recomputes for a Job whose pods are gone: at its deadline a Job deletes those that never ran.
func (p *patient) explainVanished(job *batchv1.Job) error {
	for _, pod := range slices.Concat(p.Current, p.Leaving) {
		if p.rootCause() == nil {
			p.examinePod(pod)
		}
	}
	if p.rootCause() != nil || len(p.Finished) > 0 || jobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget).Reason != batchv1.JobReasonDeadlineExceeded {
		return nil
	}
	causes, err := p.recompute((*simulate.Recomputer).AtRestart, withoutStatus(job))
	for _, found := range causes.Findings {
		if found.Severity == finding.Error {
			found.Evidence = []string{"its pods are gone, so this is what would stop them today"}
			p.addRecomputed(found)
		}
	}
	return err
}
