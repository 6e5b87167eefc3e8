package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// probeEvent returns the latest failure of a container's readiness, liveness or startup probe, or nil.
func (w *installedWorkload) probeEvent(pod *corev1.Pod, c container, probe string) *corev1.Event {
	for _, event := range w.eventsOf(pod, c, "Unhealthy") {
		if strings.HasPrefix(strings.ToLower(quote(event.Message)), probe+" probe") {
			return event
		}
	}
	return nil
}

// killingProbe finds the probe that had a container killed. One that ends with an error of its own has crashed,
// and fails its probes for that.
func (w *installedWorkload) killingProbe(pod *corev1.Pod, c container) (string, *corev1.Event) {
	const sigkill, sigterm = 137, 143
	end := c.lastEnd()
	if end == nil || !slices.Contains([]int32{0, sigkill, sigterm}, end.ExitCode) {
		return "", nil
	}
	for _, probe := range []string{"startup", "liveness"} {
		event := w.probeEvent(pod, c, probe)
		if event != nil && (lastSeen(event).IsZero() || end.StartedAt.Sub(lastSeen(event)) < backOffReset) {
			return probe, event
		}
	}
	return "", nil
}

func (w *installedWorkload) examineReadiness(pod *corev1.Pod, c container) {
	name, probe := "readiness", c.spec.ReadinessProbe
	if c.spec.StartupProbe != nil && c.Started != nil && !*c.Started {
		name, probe = "startup", c.spec.StartupProbe
	}
	if c.State.Running == nil || c.Ready || c.runsOnce {
		return
	}
	event, begun := w.probeEvent(pod, c, name), unreadySince(pod)
	if c.runningSince().After(begun) {
		begun = c.runningSince()
	}
	allowed := readinessTimeout
	if probe != nil {
		allowed += time.Duration(probe.InitialDelaySeconds) * time.Second
	}
	// A startup probe is meant to fail until the container is up, and kills it when its time is over.
	if name == "startup" || event == nil && (probe == nil || w.within(allowed, begun)) {
		return
	}
	found := finding.Finding{
		Code: finding.ProbeFailing, Severity: finding.Error, Stage: finding.Run, Field: w.field(c.path + ".readinessProbe"),
		Message: fmt.Sprintf("%s runs, and fails its readiness probe%s", c, describeProbe(probe)),
	}
	found.MayClear = "what it needs may be starting too"
	if w.knownWithin(allowed, begun) {
		found.Severity = finding.Warning
	}
	if event != nil {
		w.quoteProbe(&found, pod, event)
	}
	if added := w.add(found, pod); len(added.Pods) == 1 {
		w.attachLog(added, pod, c)
	}
}

// describeProbe leaves out a command and a query, which may hold credentials.
func describeProbe(probe *corev1.Probe) string {
	switch {
	case probe == nil:
		return ""
	case probe.HTTPGet != nil && redact.Is(probe.HTTPGet.Path):
		return fmt.Sprintf(" (GET on port %s)", probe.HTTPGet.Port.String())
	case probe.HTTPGet != nil:
		path, _, _ := strings.Cut(probe.HTTPGet.Path, "?")
		return fmt.Sprintf(" (GET %s on port %s)", path, probe.HTTPGet.Port.String())
	case probe.TCPSocket != nil:
		return fmt.Sprintf(" (port %s)", probe.TCPSocket.Port.String())
	case probe.GRPC != nil:
		return fmt.Sprintf(" (gRPC on port %d)", probe.GRPC.Port)
	}
	return ""
}
