package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
)

// A workload that has settled sleeps through the later steps of an install, until an event comes after which its controller
// might act. So a step costs the same however many came before it.

// event is a change to the cluster, as far as a sleeping workload needs to tell it from others.
type event struct {
	what happening
	// An empty namespace or name stands for any.
	kind            schema.GroupKind
	namespace, name string
}

type happening int

const (
	// changed is that an object was made, updated or deleted.
	changed happening = iota
	// ruleChanged is such a change to what may bear on the pods of any namespace.
	ruleChanged
	// storageChanged is such a change to a volume, a class or a driver.
	storageChanged
	// podPlaced and podLeft are that a pod has taken room on a node, and that one has given it up.
	podPlaced
	podLeft
	// usageFell is that an object which a quota may count was updated or deleted.
	usageFell
)

var (
	nodeKind      = cluster.KindFor[corev1.Node]()
	namespaceKind = cluster.KindFor[corev1.Namespace]()
)

// eventsOf returns the events that a change is. Either object may be nil.
func eventsOf(old, current kube.Object) []event {
	object := current
	if object == nil {
		object = old
	}
	kind, namespace := kube.KindOf(object), object.GetNamespace()
	events := []event{{changed, kind, namespace, object.GetName()}, {changed, kind, namespace, ""}, {changed, kind, "", ""}}
	before, _ := old.(*corev1.Pod)
	after, _ := current.(*corev1.Pod)
	if after != nil && schedule.HoldsRoom(after) {
		events = append(events, event{what: podPlaced}, event{what: podPlaced, namespace: namespace})
	}
	if before != nil && schedule.HoldsRoom(before) {
		events = append(events, event{what: podLeft})
	}
	if isBinding := before != nil && after != nil && before.Spec.NodeName == "" && schedule.HoldsRoom(after); old != nil && !isBinding {
		events = append(events, event{what: usageFell, namespace: namespace})
	}
	switch {
	case kind.Group == storagev1.GroupName, kind == cluster.KindFor[corev1.PersistentVolume]():
		events = append(events, event{what: storageChanged})
	case cluster.HoldsRules(kind), namespace == "" && isForAllPods(kind):
		events = append(events, event{what: ruleChanged})
	}
	return events
}

// isForAllPods is false for the kinds without a namespace that many an application brings. Whoever depends on one has read it.
func isForAllPods(kind schema.GroupKind) bool {
	return kind != namespaceKind && kind.Group != rbacv1.GroupName && kind.Kind != "CustomResourceDefinition"
}

// isComplete reports whether it has all its pods on nodes, and no others, so that no answer of admission makes it act.
func (w *Workload) isComplete() bool {
	if w.admitted == nil || w.Refused() {
		return true // It was refused itself, and never acts.
	}
	awaitsOwner := w.ownerResponse.Object != nil && !w.ownerStored
	if awaitsOwner || w.creation.Refused() || w.claims.Refused() || len(w.outdated) > 0 || w.stuckRollout != nil {
		return false
	}
	return !slices.ContainsFunc(w.replicas, func(r *replica) bool { return !r.placed() }) && len(w.replicas) >= w.controller.wanted()
}

// podEvents are those after which it may have a pod to replace, or a node to cover.
func (w *Workload) podEvents() []event {
	events := []event{{what: changed, kind: nodeKind}}
	for _, r := range w.replicas {
		events = append(events, event{changed, podKind, r.pod.Namespace, r.pod.Name})
	}
	for _, pod := range w.outdated {
		events = append(events, event{changed, podKind, pod.Namespace, pod.Name})
	}
	return events
}

// admissionEvents are those after which admission may answer otherwise. Its plugins read through informers, which leaves no record.
func (w *Workload) admissionEvents() []event {
	events := []event{{what: ruleChanged}, {changed, namespaceKind, "", w.ID.Namespace}}
	for _, kind := range []string{"LimitRange", "ResourceQuota"} {
		events = append(events, event{changed, schema.GroupKind{Kind: kind}, w.ID.Namespace, ""})
	}
	for _, read := range w.reads {
		events = append(events, event{changed, read.Kind, read.Namespace, read.Name})
	}
	exceedsQuota := func(found finding.Finding) bool { return found.Code == finding.QuotaExceeded }
	if slices.ContainsFunc(w.creation.Findings, exceedsQuota) || slices.ContainsFunc(w.claims.Findings, exceedsQuota) {
		events = append(events, event{what: usageFell, namespace: w.ID.Namespace})
	}
	if slices.ContainsFunc(w.pod().Spec.Volumes, hasClaim) {
		claims := cluster.KindFor[corev1.PersistentVolumeClaim]()
		events = append(events, event{what: storageChanged}, event{changed, claims, w.ID.Namespace, ""})
	}
	return events
}

func hasClaim(volume corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil
}

// schedulingEvents are those after which a node may take a pod that waits, besides admissionEvents.
func (w *Workload) schedulingEvents() (events []event) {
	waiting := slices.Clone(w.outdated)
	for _, r := range w.replicas {
		waiting = append(waiting, r.pod)
	}
	for _, pod := range slices.DeleteFunc(waiting, schedule.HoldsRoom) {
		events = append(events, event{what: podLeft})
		if len(pod.Spec.TopologySpreadConstraints) > 0 {
			events = append(events, event{what: podPlaced, namespace: pod.Namespace})
		}
		affinity := pod.Spec.Affinity
		if affinity != nil && affinity.PodAffinity != nil {
			events = append(events, event{what: podPlaced})
		}
		if affinity != nil && slices.ContainsFunc(requiredTerms(affinity), selectsNamespaces) {
			events = append(events, event{what: changed, kind: namespaceKind})
		}
	}
	return events
}

func requiredTerms(affinity *corev1.Affinity) (terms []corev1.PodAffinityTerm) {
	if affinity.PodAffinity != nil {
		terms = append(terms, affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if affinity.PodAntiAffinity != nil {
		terms = append(terms, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	return terms
}

func selectsNamespaces(term corev1.PodAffinityTerm) bool { return term.NamespaceSelector != nil }

// sleepers knows which workloads sleep, and what wakes each.
type sleepers struct {
	awaiting map[event]map[*Workload]bool
	// woken have their turn in the present step if it is still settling, and else in the next.
	woken []*Workload
	// recent are the events since the present step began to settle.
	recent map[event]bool
}

func (s *sleepers) notice(old, current kube.Object) {
	for _, happened := range eventsOf(old, current) {
		if s.recent != nil {
			s.recent[happened] = true
		}
		for w := range s.awaiting[happened] {
			s.wake(w)
		}
		delete(s.awaiting, happened)
	}
}

func (s *sleepers) wake(w *Workload) {
	if w.asleep {
		w.asleep, s.woken = false, append(s.woken, w)
	}
}

// takeWoken returns them in no order.
func (s *sleepers) takeWoken() (woken []*Workload) {
	woken, s.woken = s.woken, nil
	return slices.DeleteFunc(woken, func(w *Workload) bool { return w.retired })
}

// lull puts a workload that has settled to sleep, unless what its admission read has changed since.
func (s *sleepers) lull(w *Workload) {
	w.asleep = true
	events := w.podEvents()
	if !w.isComplete() {
		ofAdmission := w.admissionEvents()
		if slices.ContainsFunc(ofAdmission, func(one event) bool { return s.recent[one] }) {
			s.wake(w)
			return
		}
		events = slices.Concat(events, ofAdmission, w.schedulingEvents())
	}
	for _, one := range events {
		if s.awaiting[one] == nil {
			s.awaiting[one] = map[*Workload]bool{}
		}
		s.awaiting[one][w] = true
	}
}
