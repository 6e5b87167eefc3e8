package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// backOffReset is how long a container must run for the kubelet to forget its crashes.
const backOffReset = 10 * time.Minute

func restarts(c container) string {
	if c.RestartCount == 0 {
		return ""
	}
	return "; it has restarted " + prose.Count(int(c.RestartCount), "time")
}

func (w *installedWorkload) killedForMemory(pod *corev1.Pod, c container) {
	found := finding.Finding{Code: finding.OOMKilled, Severity: finding.Error, Stage: finding.Run}
	found.Field = w.field(c.path + ".resources.limits.memory")
	killed := c.lastEnd().FinishedAt.Time
	if limit := c.spec.Resources.Limits.Memory(); limit.IsZero() {
		found.Message = fmt.Sprintf("%s was OOMKilled with no memory limit of its own, so its node or its pod ran out", c)
		found.Advice = "Request the memory that it really uses, so that it gets a node with room."
	} else {
		found.Message = fmt.Sprintf("%s was OOMKilled at its memory limit of %s", c, limit)
		if request := c.spec.Resources.Requests.Memory(); !request.IsZero() && request.Cmp(*limit) != 0 {
			found.Message += fmt.Sprintf(" (its request is %s)", request)
		}
	}
	found.Evidence = []string{"killed" + since("at", killed) + restarts(c)}
	switch {
	case c.State.Running == nil:
		if c.RestartCount == 0 && c.State.Terminated != nil && pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			found.MayClear = "it was killed once, and is started again"
		}
	case c.RestartCount > 1 && w.within(recent, killed):
		if kube.IsReady(pod) {
			found.Effects = []string{"the pod is Running and Ready between two kills, and loses its work at each"}
		}
	case w.within(history, killed):
		found.Severity = finding.Warning
	default:
		found.Severity = finding.Info
	}
	if !found.IsError() || !w.addCause(found, pod, "OOMKilled") {
		w.add(found, pod)
	}
}

// keepsRestarting reports whether a container that runs is only between two crashes.
func (w *installedWorkload) keepsRestarting(c container) bool {
	end := c.LastTerminationState.Terminated
	if c.State.Running == nil || end == nil || end.StartedAt.IsZero() || int(c.RestartCount) < w.Restarts {
		return false
	}
	return w.knownWithin(backOffReset, c.runningSince()) && c.lastRun() < backOffReset
}

// hasJustCrashed reports whether a container runs again after one of its first crashes, and has yet to outlast that short run.
func (w *installedWorkload) hasJustCrashed(c container) bool {
	end := c.LastTerminationState.Terminated
	if c.State.Running == nil || end == nil || end.StartedAt.IsZero() || end.Reason == "Unknown" || c.lastRun() >= settled {
		return false
	}
	return w.knownWithin(2*c.lastRun()+2*time.Second, c.runningSince())
}

// lastRun is how long the container ran before it last ended, or 0 if that is not known.
func (c container) lastRun() time.Duration {
	if end := c.lastEnd(); end != nil && !end.StartedAt.IsZero() {
		return end.FinishedAt.Sub(end.StartedAt.Time)
	}
	return 0
}

func ending(c container) string {
	switch end := c.lastEnd(); {
	case end == nil:
		return "keeps ending"
	case end.ExitCode == 0:
		return "ends with exit code 0, where it should keep running"
	default:
		return fmt.Sprintf("ends with exit code %d", end.ExitCode)
	}
}

func (w *installedWorkload) crashed(pod *corev1.Pod, c container) {
	found := finding.Finding{Code: finding.CrashLoop, Severity: finding.Error, Stage: finding.Run, Field: w.field(c.path)}
	found.Message = fmt.Sprintf("%s %s", c, ending(c))
	if end := c.lastEnd(); end != nil {
		found.Evidence = []string{"it last ended" + since("at", end.FinishedAt.Time) + restarts(c)}
	}
	if probe, event := w.killingProbe(pod, c); event != nil {
		found.Code, found.Field = finding.ProbeFailing, w.field(c.path+"."+probe+"Probe")
		found.Message = fmt.Sprintf("%s fails its %s probe", c, probe)
		w.quoteProbe(&found, pod, event)
		found.Effects = []string{"the kubelet kills it, which looks like a crash loop" + restarts(c)}
	}
	// The count is of the pod's whole life, so it tells of a loop only if the last run was short.
	loops := int(c.RestartCount) >= w.Restarts && (c.waiting().Reason == "CrashLoopBackOff" || c.lastRun() < backOffReset)
	switch {
	case c.State.Running != nil:
		found.MayClear = "it runs for now"
	case w.runsToCompletion():
		found.MayClear = "it is tried again"
	case !loops:
		found.MayClear = "what it needs may be starting too"
	}
	if w.hasRecovered(c) || !loops && c.waiting().Reason != "CrashLoopBackOff" {
		found.Severity = finding.Warning
	}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		found.Code, found.Severity, found.MayClear = finding.JobFailed, finding.Error, ""
	}
	if !w.crashedAtStart(&found, pod, c) {
		w.add(found, pod)
	}
}

// shortRun is the longest run that makes a few restarts a loop, and settled how long a container must run to show that it has ended.
const shortRun, settled = 5 * time.Minute, 30 * time.Second

// hasRecovered reports whether a container that runs has probably left its crashes behind. To be Ready shows little, since one
// without a probe is Ready for as long as it lives.
func (w *installedWorkload) hasRecovered(c container) bool {
	if c.State.Running == nil {
		return false
	}
	longer := 2*c.lastRun() + time.Second
	// A restart of the node ends a container with the reason Unknown.
	if int(c.RestartCount) > w.Restarts && c.lastRun() < shortRun && c.lastEnd().Reason != "Unknown" {
		return !w.within(max(longer, settled), c.runningSince())
	}
	return c.Ready || !w.within(longer, c.runningSince())
}

// crashedAtStart reads the log, once for all pods that fail alike, and reports a program that the node could not execute.
func (w *installedWorkload) crashedAtStart(found *finding.Finding, pod *corev1.Pod, c container) bool {
	architecture := w.architectureOf(pod.Spec.NodeName)
	alike := w.first(func(f finding.Finding) bool {
		sameCrash := f.Code == found.Code && f.Field == found.Field
		sameCause := sameCrash || f.Code == finding.WrongArchitecture && f.Field == w.field(c.path+".image")
		return sameCause && slices.ContainsFunc(f.Nodes, func(node string) bool { return w.architectureOf(node) == architecture })
	})
	if alike != nil {
		found.Log, found.TerminalLog, found.LogLeftOut = alike.Log, alike.TerminalLog, alike.LogLeftOut
	} else {
		w.attachLog(found, pod, c)
	}
	if end := c.lastEnd(); end != nil && c.State.Running == nil && found.Code != finding.ProbeFailing &&
		w.addCause(*found, pod, fmt.Sprintf("exit code %d", end.ExitCode)) {
		return true
	}
	if index := slices.IndexFunc(found.Log, otherPlatform.MatchString); index >= 0 && len(found.Log) <= 2 {
		w.wrongArchitecture(pod, c, found.Log[index])
		return true
	} else if said := otherPlatform.FindString(strings.Join(found.TerminalLog, "\n")); said != "" && len(found.TerminalLog) <= 2 {
		w.wrongArchitecture(pod, c, said)
		return true
	} else if alike != nil && alike.Code == finding.WrongArchitecture {
		w.wrongArchitecture(pod, c, alike.Evidence[0])
		return true
	}
	return false
}

func (e *examination) architectureOf(name string) string {
	node := cluster.Get[corev1.Node](e.cluster, "", name)
	if node == nil {
		return ""
	}
	return cmp.Or(node.Labels[corev1.LabelArchStable], node.Status.NodeInfo.Architecture)
}

func (w *installedWorkload) wrongArchitecture(pod *corev1.Pod, c container, said string) {
	found := finding.Finding{Code: finding.WrongArchitecture, Severity: finding.Error, Stage: finding.Start}
	found.Field = w.field(c.path + ".image")
	architecture := w.architectureOf(pod.Spec.NodeName)
	found.Message = fmt.Sprintf("the image %s of %s does not run on %s", c.spec.Image, c, cmp.Or(architecture, "its node's processor"))
	found.Evidence = []string{said}
	for _, sibling := range w.Current {
		if other := w.architectureOf(sibling.Spec.NodeName); kube.IsReady(sibling) && other != architecture && other != "" {
			selector := corev1.LabelArchStable + ": " + other
			found.Advice = fmt.Sprintf("It runs on %s: add the node selector %s, or use an image for several platforms.", other, selector)
		}
	}
	w.add(found, pod)
}
