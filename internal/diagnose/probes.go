package diagnose

import (
	"fmt"
	"regexp"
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
	end := c.lastEnd()
	if end == nil || !slices.Contains(killedExitCodes, end.ExitCode) {
		return "", nil
	}
	for _, probe := range []string{"startup", "liveness"} {
		event := w.probeEvent(pod, c, probe)
		if event != nil && !probeErred.MatchString(event.Message) &&
			(lastSeen(event).IsZero() || end.StartedAt.Sub(lastSeen(event)) < backOffReset) {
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
	erred := event != nil && probeErred.MatchString(event.Message)
	if name == "startup" && !erred || event == nil && (probe == nil || w.within(allowed, begun)) {
		return
	}
	found := finding.Finding{
		Code: finding.ProbeFailing, Severity: finding.Error, Stage: finding.Run, Field: w.field(c.path + "." + name + "Probe"),
		Message: fmt.Sprintf("%s runs, and fails its readiness probe%s", c, describeProbe(probe)),
	}
	found.MayClear = "what it needs may be starting too"
	if w.knownWithin(allowed, begun) {
		found.Severity = finding.Warning
	}
	if event != nil {
		w.quoteProbe(&found, pod, event)
		if w.addCause(found, pod, event.Message) {
			return
		}
	}
	if erred {
		found.Message = fmt.Sprintf("%s runs, and the kubelet cannot run its %s probe%s", c, name, describeProbe(probe))
		found.Advice = unusableProbeAdvice
		if unusableProbe.MatchString(event.Message) {
			found.Severity, found.MayClear = finding.Error, ""
		}
	}
	if added := w.add(found, pod); len(added.Pods) == 1 && !erred {
		w.attachLog(added, pod, c)
	}
}

var (
	// probeErred matches a probe that gave no result. The kubelet then leaves the container as it is.
	probeErred = regexp.MustCompile(`^(\(combined from similar events\): )?\w+ probe errored`)
	// unusableProbe matches the errors that every try repeats.
	unusableProbe = regexp.MustCompile(`strconv\.Atoi|executable file not found|exec: .*(no such file or directory|permission denied)`)
)

const unusableProbeAdvice = "Give the probe a command that the image has, or a port that the container has."

// examineProbeErrors reports a liveness probe that the kubelet cannot run, which shows nowhere in the pod's status.
func (w *installedWorkload) examineProbeErrors(pod *corev1.Pod, c container) {
	if c.State.Running == nil || c.spec.LivenessProbe == nil {
		return
	}
	event := w.probeEvent(pod, c, "liveness")
	if event == nil || !probeErred.MatchString(event.Message) || !unusableProbe.MatchString(event.Message) {
		return
	}
	found := finding.Finding{
		Code: finding.ProbeFailing, Severity: finding.Warning, Stage: finding.Run, Field: w.field(c.path + ".livenessProbe"),
		Message: fmt.Sprintf("the kubelet cannot run the liveness probe of %s, so the probe checks nothing", c),
		Advice:  unusableProbeAdvice,
	}
	if w.quoteProbe(&found, pod, event); !w.addCause(found, pod, event.Message) {
		w.add(found, pod)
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
