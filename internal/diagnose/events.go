package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// eventIndex reads a namespace's events when one of its objects is first asked about.
type eventIndex struct {
	cluster     *cluster.Cluster
	byNamespace map[string]map[finding.Object][]*corev1.Event
	// evictions are by the namespace and the name of a pod without its last part.
	evictions map[finding.Object][]*corev1.Event
}

// of returns an object's events of some reasons, the latest first. Those of an earlier object of its name are left out.
func (x *eventIndex) of(object kube.Object, reasons ...string) []*corev1.Event {
	namespace := object.GetNamespace()
	if x.byNamespace[namespace] == nil {
		x.read(namespace)
	}
	return slices.DeleteFunc(slices.Clone(x.byNamespace[namespace][cluster.ObjectOf(object)]), func(event *corev1.Event) bool {
		uid := event.InvolvedObject.UID
		invented := object.GetUID() == cluster.UIDFor(kube.KindOf(object), namespace, object.GetName())
		return !slices.Contains(reasons, event.Reason) || uid != "" && !invented && uid != object.GetUID()
	})
}

func (x *eventIndex) latest(object kube.Object, reasons ...string) *corev1.Event {
	if events := x.of(object, reasons...); len(events) > 0 {
		return events[0]
	}
	return nil
}

func (x *eventIndex) read(namespace string) {
	events := cluster.List[corev1.Event](x.cluster, namespace)
	slices.Reverse(events) // Their names end in the time, which decides within one second.
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	index := map[finding.Object][]*corev1.Event{}
	for _, event := range events {
		about := finding.Object{Kind: event.InvolvedObject.Kind, Namespace: namespace, Name: event.InvolvedObject.Name}
		index[about] = append(index[about], event)
		x.noteEviction(event)
	}
	if x.byNamespace == nil {
		x.byNamespace = map[string]map[finding.Object][]*corev1.Event{}
	}
	x.byNamespace[namespace] = index
}

func lastSeen(event *corev1.Event) time.Time {
	times := []time.Time{event.LastTimestamp.Time, event.EventTime.Time, event.FirstTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
