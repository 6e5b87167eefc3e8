package wait

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// DefaultSettle is how long pods must stay ready. A container with no probe is ready for the second that it lives.
const DefaultSettle = 10 * time.Second

const (
	// shortRun is the longest run that counts as one turn of a loop.
	shortRun = 2 * time.Minute
	// evictionPeriod is how long a kubelet may take to see that a pod is over a limit of storage: it measures once in one to
	// two minutes.
	evictionPeriod = 2 * time.Minute
	// statusLag is how late a kubelet on a busy node may tell that a container has ended.
	statusLag = 30 * time.Second
	// stampPrecision is what Kubernetes cuts off its times.
	stampPrecision = time.Second
)

// readySpell is a pod's time of being ready without a restart. Any change in it begins another.
type readySpell struct {
	pod      types.UID
	began    int64
	restarts int32
}

// settler tells which workloads have been ready for long enough.
type settler struct {
	span time.Duration
	// since has, by this machine's clock, when each spell of the last observation began.
	since map[readySpell]time.Time
	// followed are the workloads that an earlier observation has had.
	followed map[types.UID]bool
	// doomed has the generation at which a workload was seen with a start error that only an edit can mend.
	doomed map[finding.Object]int64
}

// settleCheck is the settler's work on one observation.
type settleCheck struct {
	*settler
	cluster *cluster.Cluster
	// The cluster was read between now and read, by this machine's clock. clusterNow is the API server's time at now.
	now, read, clusterNow time.Time
	earlier               map[readySpell]time.Time
	// events are by namespace.
	events map[string]podEvents
}

// unsettled returns the workloads that are ready, and have not been for long enough.
func (s *settler) unsettled(seen *observation, c *cluster.Cluster, clusterNow time.Time) map[finding.Object]bool {
	if s.span == 0 {
		return nil
	}
	check := settleCheck{s, c, seen.begun, seen.read, clusterNow, s.since, map[string]podEvents{}}
	s.since = map[readySpell]time.Time{}
	unsettled, isDoomed := map[finding.Object]bool{}, map[finding.Object]bool{}
	for _, found := range seen.result.Findings {
		if found.Severity == finding.Error && found.Stage == finding.Start && found.MayClear == "" {
			isDoomed[found.Object] = true
		}
	}
	for i, workload := range seen.selection.Workloads {
		// Unready workloads are looked at too, since their first pods settle while the others start.
		summary := seen.result.Workloads[i]
		if isDoomed[summary.Object] {
			s.doomed[workload.Name()] = workload.GetGeneration()
		}
		if (summary.State == finding.Ready || summary.State == finding.NotReady) && !check.hasSettled(workload, summary.Wanted) {
			unsettled[summary.Object] = true
		}
		s.followed[workload.GetUID()] = true
	}
	for _, name := range seen.unfinished {
		delete(unsettled, name)
	}
	return unsettled
}

func (c *settleCheck) hasSettled(workload diagnose.Workload, wanted int) bool {
	var pods, evicted []*corev1.Pod
	for _, member := range workload.Members {
		if pod, isPod := member.(*corev1.Pod); isPod {
			pods = append(pods, pod)
			if pod.Status.Reason == "Evicted" {
				evicted = append(evicted, pod)
			}
		}
	}
	if len(pods) == 0 {
		// The user may not see them, and has only the controller's word.
		return rolledOut(workload.Object) && c.age(readySpell{pod: workload.GetUID(), began: workload.GetGeneration()}, 0) >= c.span
	}
	// A controller's counts come a moment after its pods' statuses, so the pods are counted again.
	ready, settled, span := 0, true, c.span
	if generation, isDoomed := c.doomed[workload.Name()]; isDoomed && generation == workload.GetGeneration() {
		span += statusLag
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || !kube.IsReady(pod) {
			continue
		}
		ready++
		spell, began := spellOf(pod)
		var claimed time.Duration
		// A node's clock may be wrong, so it is believed only about what the wait has not seen for itself.
		if !c.followed[workload.GetUID()] {
			claimed = max(0, c.clusterNow.Sub(began)-stampPrecision)
		}
		age := c.age(spell, claimed) - span
		if age < lastShortRun(pod) || age < evictionPeriod && c.followsEviction(pod, evicted) || c.mayBeKilled(pod) {
			settled = false
		}
	}
	return settled && ready >= wanted
}

// age returns how long a spell has lasted at least. One that is new has lasted as long as is claimed.
// The time that an observation takes does not count, since it may have read the pod at any moment.
func (c *settleCheck) age(spell readySpell, claimed time.Duration) time.Duration {
	since, known := c.earlier[spell]
	if !known {
		since = c.read.Add(-claimed)
	}
	c.since[spell] = since
	return c.now.Sub(since)
}

// spellOf looks at the containers too, since a quick restart may never show in the pod's condition.
func spellOf(pod *corev1.Pod) (spell readySpell, began time.Time) {
	began = pod.CreationTimestamp.Time
	note := func(at time.Time) {
		if at.After(began) {
			began = at
		}
	}
	if condition := podutil.GetPodReadyCondition(pod.Status); condition != nil {
		note(condition.LastTransitionTime.Time)
	}
	for _, status := range runningIn(pod) {
		spell.restarts += status.RestartCount
		note(status.State.Running.StartedAt.Time)
	}
	spell.pod, spell.began = pod.UID, began.Unix()
	return spell, began
}

func runningIn(pod *corev1.Pod) []corev1.ContainerStatus {
	all := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return slices.DeleteFunc(all, func(status corev1.ContainerStatus) bool { return status.State.Running == nil })
}

// lastShortRun is how long a container ran before it was restarted. It has to outlive that to be out of its loop.
func lastShortRun(pod *corev1.Pod) (longest time.Duration) {
	for _, status := range runningIn(pod) {
		if end := status.LastTerminationState.Terminated; end != nil && end.FinishedAt.Sub(end.StartedAt.Time) <= shortRun {
			longest = max(longest, end.FinishedAt.Sub(end.StartedAt.Time))
		}
	}
	return longest
}

// followsEviction reports whether a pod takes the place of one that its node has just evicted. A DaemonSet and a StatefulSet
// delete such a pod, and leave only its event.
func (c *settleCheck) followsEviction(pod *corev1.Pod, evicted []*corev1.Pod) bool {
	if c.clusterNow.Sub(pod.CreationTimestamp.Time) > c.span+2*evictionPeriod {
		return false
	}
	isRecent := func(at time.Time) bool { return pod.CreationTimestamp.Sub(at) < shortRun }
	wasReplaced := func(old *corev1.Pod) bool {
		ended := podutil.GetPodReadyCondition(old.Status)
		return stemOf(old.Name) == stemOf(pod.Name) && ended != nil && isRecent(ended.LastTransitionTime.Time)
	}
	return isRecent(c.eventsIn(pod.Namespace).lastEviction[stemOf(pod.Name)]) || slices.ContainsFunc(evicted, wasReplaced)
}

// stemOf returns what the names of one controller's pods have in common.
func stemOf(podName string) string { return podName[:strings.LastIndex(podName, "-")+1] }

// mayBeKilled reports whether a young container is failing its liveness probe. It stays ready until the kubelet has killed it.
func (c *settleCheck) mayBeKilled(pod *corev1.Pod) bool {
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range runningIn(pod) {
		at := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == status.Name })
		started := status.State.Running.StartedAt.Time
		if at < 0 || specs[at].LivenessProbe == nil || c.clusterNow.Sub(started) > shortRun {
			continue
		}
		probe := specs[at].LivenessProbe
		for _, event := range c.eventsIn(pod.Namespace).livenessFailures[pod.UID] {
			if !strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+status.Name+"}") || event.LastTimestamp.Time.Before(started) {
				continue
			}
			// If the next probe fails too, the event tells of it within this time.
			quiet := time.Duration(probe.PeriodSeconds+probe.TimeoutSeconds)*time.Second + 2*stampPrecision
			if event.Count >= probe.FailureThreshold {
				grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
				quiet += time.Duration(ptr.Deref(probe.TerminationGracePeriodSeconds, grace)) * time.Second
			}
			if c.clusterNow.Sub(event.LastTimestamp.Time) < quiet {
				return true
			}
		}
	}
	return false
}

// podEvents are those of a namespace that tell of a pod's coming end.
type podEvents struct {
	livenessFailures map[types.UID][]*corev1.Event
	// lastEviction is by the stem of the pod's name.
	lastEviction map[string]time.Time
}

func (c *settleCheck) eventsIn(namespace string) podEvents {
	events, known := c.events[namespace]
	if known {
		return events
	}
	events = podEvents{map[types.UID][]*corev1.Event{}, map[string]time.Time{}}
	for _, event := range cluster.List[corev1.Event](c.cluster, namespace) {
		pod, stem := event.InvolvedObject.UID, stemOf(event.InvolvedObject.Name)
		if event.Reason == "Unhealthy" && strings.Contains(event.Message, "Liveness probe failed") {
			events.livenessFailures[pod] = append(events.livenessFailures[pod], event)
		} else if event.Reason == "Evicted" && stem != "" && event.LastTimestamp.After(events.lastEviction[stem]) {
			events.lastEviction[stem] = event.LastTimestamp.Time
		}
	}
	c.events[namespace] = events
	return events
}
