package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// killedExitCodes are those of a container that the kubelet has stopped: its own clean exit, SIGKILL and SIGTERM.
var killedExitCodes = []int32{0, 137, 143}

// failedPostStart reports a container that the kubelet kills because its postStart hook fails. Its status names the hook only for
// a moment, and then looks like any crash loop.
func (w *installedWorkload) failedPostStart(pod *corev1.Pod, c container) bool {
	said, end := c.waiting().Message, c.lastEnd()
	if c.waiting().Reason != "PostStartHookError" {
		events := w.eventsOf(pod, c, "FailedPostStartHook")
		// One that ends with an error of its own has crashed, and its hook fails for that.
		if len(events) == 0 || end == nil || c.State.Running != nil || !slices.Contains(killedExitCodes, end.ExitCode) ||
			!lastSeen(events[0]).IsZero() && end.StartedAt.Sub(lastSeen(events[0])) > backOffReset {
			return false
		}
		said = events[0].Message
	}
	found := finding.Finding{
		Code: finding.ContainerCannotStart, Severity: finding.Error, Stage: finding.Start, Field: w.field(c.path + ".lifecycle.postStart"),
		Message: fmt.Sprintf("the postStart hook of %s fails", c),
		Advice:  "Mend the hook or remove it. It starts at the same time as the container's program, so it must wait for what it needs.",
	}
	found.Effects = []string{"the kubelet kills the container, which looks like a crash loop" + restarts(c)}
	// The kubelet's message may quote the hook's command and its output.
	switch unread, shown := w.learnPodSecrets(pod).either(), quote(w.scrubbed(said)); {
	case shown == "":
	case unread == "" || shown == "PostStartHook failed":
		found.Evidence = []string{shown}
	default:
		withhold(&found, unread, shown)
	}
	if w.addCause(found, pod, "PostStartHook") {
		return true
	}
	if int(c.RestartCount) < w.Restarts && pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		found.MayClear = "the kubelet tries again"
	}
	w.add(found, pod)
	return true
}

// awaitedHook returns the container whose postStart hook may be what a pod waits for, or nil.
// The kubelet writes no status until the hook has ended.
func awaitedHook(pod *corev1.Pod) *container {
	for _, c := range containersOf(pod) {
		if hooks := c.spec.Lifecycle; hooks != nil && hooks.PostStart != nil && !c.hasBegun() {
			return &c
		}
	}
	return nil
}
