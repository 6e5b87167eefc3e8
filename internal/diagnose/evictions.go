package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// ownLimit matches the evictions for a limit of the pod's own, which the next pod has too.
var ownLimit = regexp.MustCompile(`ephemeral local storage usage exceeds|local ephemeral storage limit|Usage of EmptyDir volume`)

// eviction is the kubelet's eviction of one pod.
type eviction struct {
	at      time.Time
	message string
	// pod is nil if only an event is left of it, which does not say of which template it was.
	pod *corev1.Pod
}

// evictions returns those of the last hour, the latest first.
func (w *installedWorkload) evictions() (all []eviction) {
	type identity struct {
		name string
		uid  types.UID
	}
	seen := map[identity]bool{}
	for _, pod := range w.Finished {
		// A pod whose containers end when they are told to may lose the reason in its status.
		if event := w.events.latest(pod, "Evicted"); pod.Status.Reason == "Evicted" {
			all = append(all, eviction{endedAt(pod), pod.Status.Message, pod})
		} else if event != nil {
			all = append(all, eviction{endedAt(pod), event.Message, pod})
		}
		seen[identity{pod.Name, pod.UID}] = true
	}
	// These controllers delete a pod that has ended.
	if kind := w.summary.Kind; kind == "DaemonSet" || kind == "StatefulSet" {
		for _, event := range w.events.evictionsOf(w.object) {
			id := identity{event.InvolvedObject.Name, event.InvolvedObject.UID}
			if !seen[id] && !lastSeen(event).Before(w.object.GetCreationTimestamp().Time) {
				seen[id], all = true, append(all, eviction{lastSeen(event), event.Message, nil})
			}
		}
	}
	all = slices.DeleteFunc(all, func(e eviction) bool { return !w.within(recent, e.at) })
	slices.SortStableFunc(all, func(a, b eviction) int { return b.at.Compare(a.at) })
	return all
}

// examineEvictions reports pods that are evicted again and again. Each new one runs for a while, and looks well.
func (w *installedWorkload) examineEvictions() bool {
	all := w.evictions()
	if len(all) < 2 || w.runsToCompletion() {
		return false
	}
	last := all[0]
	isOwn := ownLimit.MatchString(last.message) && ownLimit.MatchString(all[1].message)
	// A node that runs short evicts many pods at once, which is no loop.
	rounds := 1
	for i, earlier := range all[1:] {
		later := all[i]
		// A replacement is made when the eviction begins, which may be a grace period before the old pod ends.
		isReplacement := later.pod != nil && earlier.pod != nil && later.pod.CreationTimestamp.After(earlier.pod.CreationTimestamp.Time) &&
			later.pod.CreationTimestamp.After(earlier.at.Add(-time.Minute))
		if isReplacement || later.pod == nil && (isOwn || later.at.Sub(earlier.at) > time.Minute) {
			rounds++
		}
	}
	// Pods that have stayed up for much longer than the evicted ones show that the cause has gone.
	interval := last.at.Sub(all[len(all)-1].at) / time.Duration(len(all)-1)
	if rounds < 2 || !isOwn && rounds < w.Restarts || !w.within(max(2*interval, 2*time.Minute), last.at) {
		return false
	}
	found := finding.Finding{
		Code: finding.PodEvicted, Severity: finding.Error, Stage: finding.Run,
		Message: withDetail("its pods are evicted again and again", last.message),
	}
	found.Evidence = []string{fmt.Sprintf("%s in the last hour, the latest%s", prose.Count(len(all), "eviction"), since("at", last.at))}
	found.Effects = []string{"each new pod runs until the kubelet next measures it, and loses its work then"}
	if isOwn {
		found.Advice = "Raise the limit that the message names, or have the pod write less."
	}
	if !isOwn || last.pod == nil {
		found.MayClear = "its controller makes another pod"
	}
	if pod := last.pod; pod == nil || !w.addCause(found, pod, last.message) {
		w.add(found, pod)
	}
	return true
}

// evictionsOf returns the events about evicted pods that have the names of a DaemonSet's or a StatefulSet's.
func (x *eventIndex) evictionsOf(owner kube.Object) []*corev1.Event {
	if x.byNamespace[owner.GetNamespace()] == nil {
		x.read(owner.GetNamespace())
	}
	return x.evictions[finding.Object{Namespace: owner.GetNamespace(), Name: owner.GetName()}]
}

func (x *eventIndex) noteEviction(event *corev1.Event) {
	name := event.InvolvedObject.Name
	if end := strings.LastIndex(name, "-"); end > 0 && event.Reason == "Evicted" && event.InvolvedObject.Kind == podKind.Kind {
		if x.evictions == nil {
			x.evictions = map[finding.Object][]*corev1.Event{}
		}
		owner := finding.Object{Namespace: event.Namespace, Name: name[:end]}
		x.evictions[owner] = append(x.evictions[owner], event)
	}
}
