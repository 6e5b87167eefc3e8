package wait

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// noteBaseline learns what exists before the command runs.
func (w *waiter) noteBaseline(ctx context.Context) error {
	_, c := w.open(ctx, false)
	selection, err := diagnose.Select(c, w.Subjects)
	if err != nil {
		return err
	}
	if err := unreadable(selection); err != nil {
		return err
	}
	for _, workload := range selection.Workloads {
		w.baseline[workload.Name()] = workload.Object
	}
	return nil
}

// unreadable refuses to wait for what cannot be seen, since its absence would pass for success.
func unreadable(selection *diagnose.Selection) error {
	for _, gap := range selection.Gaps {
		if gap.Blocking && len(selection.Workloads) == 0 && strings.Contains(gap.What, podKind.Kind) {
			return fmt.Errorf("cannot tell %s: %s", gap.What, gap.Why)
		}
	}
	return nil
}

// isNew reports whether a workload was created, or given another pod template, since the command began.
func (w *waiter) isNew(workload diagnose.Workload) bool {
	before := w.baseline[workload.Name()]
	return before == nil || before.GetUID() != workload.GetUID() ||
		before.GetGeneration() != workload.GetGeneration() && !equality.Semantic.DeepEqual(kube.TemplateOf(before), kube.TemplateOf(workload.Object))
}

// sighting is a workload that was not ready when it was last seen, and all that was read to say why.
type sighting struct {
	summary  finding.Workload
	findings []finding.Finding
	members  []kube.Object
	view     *view
}

func (w *waiter) remember(l *look, v *view, c *cluster.Cluster) {
	for i, workload := range l.selection.Workloads {
		name := workload.Name()
		if !slices.Contains(l.unfinished, name) {
			delete(w.sightings, name)
			continue
		}
		// While it is being removed, what is wrong with it is the removal.
		namespace := cluster.Get[corev1.Namespace](c, "", name.Namespace)
		if workload.GetDeletionTimestamp() != nil || namespace != nil && namespace.DeletionTimestamp != nil {
			l.leaveOut(name)
			continue
		}
		findings := slices.DeleteFunc(slices.Clone(l.result.Findings), func(f finding.Finding) bool { return f.Object != name })
		w.sightings[name] = sighting{l.result.Workloads[i], findings, workload.Members, v}
	}
	l.result.Workloads = slices.DeleteFunc(l.result.Workloads, func(summary finding.Workload) bool { return slices.Contains(l.leaving, summary.Object) })
}

// leaveOut takes a workload as gone. One that was named is still waited for, since it may be made again.
func (l *look) leaveOut(name finding.Object) {
	l.leaving = append(l.leaving, name)
	l.result.Findings = slices.DeleteFunc(l.result.Findings, func(f finding.Finding) bool { return f.Object == name })
	if !slices.ContainsFunc(l.selection.Workloads, func(workload diagnose.Workload) bool { return workload.Named && workload.Name() == name }) {
		l.unfinished = slices.DeleteFunc(l.unfinished, func(other finding.Object) bool { return other == name })
	}
}

// vanished returns, in order, the last sightings of the workloads that a look no longer has.
func (w *waiter) vanished(l *look) []sighting {
	var gone []sighting
	for _, name := range slices.SortedFunc(maps.Keys(w.sightings), func(a, b finding.Object) int { return strings.Compare(a.String(), b.String()) }) {
		if !slices.ContainsFunc(l.result.Workloads, func(summary finding.Workload) bool { return summary.Object == name }) {
			gone = append(gone, w.sightings[name])
		}
	}
	return gone
}

// evidence returns what a snapshot needs for `why` to explain the workloads that have been removed.
func (w *waiter) evidence(l *look) []kube.Object {
	var objects []kube.Object
	for _, gone := range w.vanished(l) {
		objects = append(objects, gone.members...)
		for _, object := range gone.view.given {
			// Other workloads' pods and nodes come and go, and would be out of place among today's.
			bears := object.GetNamespace() == gone.summary.Namespace || object.GetNamespace() == "" && kube.KindOf(object).Kind != "Node"
			if bears && kube.TemplateOf(object) == nil {
				objects = append(objects, object)
			}
		}
	}
	for _, workload := range l.selection.Workloads {
		for _, member := range workload.Members {
			if hasEnded(member) {
				objects = append(objects, member)
			}
		}
	}
	return objects
}
