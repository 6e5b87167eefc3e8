package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
)

// How long things may take before they count as stuck.
const (
	// mountTimeout is the kubelet's own wait for a pod's volumes.
	mountTimeout     = 2 * time.Minute
	readinessTimeout = 5 * time.Minute
	// hookTimeout is Helm's default time-out.
	hookTimeout = 5 * time.Minute
	// defaultProgressDeadline is a Deployment's.
	defaultProgressDeadline = 10 * time.Minute
	// A failure is recent for an hour, and history after a day.
	recent  = time.Hour
	history = 24 * time.Hour
)

// presentOf returns when a snapshot was taken. Of a dump it takes the latest time that its nodes, pods and
// events tell, so that the answer does not change as the file gets older.
func presentOf(c *cluster.Cluster) time.Time {
	if !c.Taken.IsZero() {
		return c.Taken
	} else if c.Fetches() {
		return time.Now()
	}
	var latest time.Time
	note := func(times ...metav1.Time) {
		for _, at := range times {
			if at.After(latest) {
				latest = at.Time
			}
		}
	}
	for _, node := range cluster.List[corev1.Node](c, "") {
		for _, condition := range node.Status.Conditions {
			note(condition.LastHeartbeatTime)
		}
	}
	for _, event := range cluster.List[corev1.Event](c, "") {
		note(metav1.NewTime(lastSeen(event)))
	}
	for _, pod := range cluster.List[corev1.Pod](c, "") {
		note(pod.CreationTimestamp)
		for _, condition := range pod.Status.Conditions {
			note(condition.LastTransitionTime)
		}
		for _, container := range containersOf(pod) {
			note(metav1.NewTime(container.runningSince()))
			if end := container.lastEnd(); end != nil {
				note(end.FinishedAt)
			}
		}
	}
	return latest
}

// within reports whether a time is less than span ago. An unknown time is.
func (e *examination) within(span time.Duration, at time.Time) bool {
	return at.IsZero() || e.Now.Sub(at) < span
}

// knownWithin is within for a fault that the cluster has reported, and of which an unknown age is no excuse.
func (e *examination) knownWithin(span time.Duration, at time.Time) bool {
	return !at.IsZero() && e.within(span, at)
}

// stamp writes a time as it is, so that a report does not change by the minute.
func stamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

// since is stamp with its preposition, or "" for an unknown time.
func since(preposition string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return " " + preposition + " " + stamp(at)
}
