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

// noteExisting learns what exists before the command runs.
func (w *waiter) noteExisting(ctx context.Context) error {
	t, _, err := w.open(ctx, fromCache)
	if err != nil {
		return err
	}
	selection, err := diagnose.Select(t.Cluster, w.Subjects)
	if err != nil {
		return err
	}
	for _, workload := range selection.Workloads {
		w.existing[workload.Name()] = workload.Object
	}
	return refuseUnreadable(selection)
}

// refuseUnreadable refuses to wait for what cannot be seen, since its absence would pass for success.
func refuseUnreadable(selection *diagnose.Selection) error {
	gap, unread := selection.Unlisted[podKind]
	if unread && len(selection.Workloads) == 0 {
		return fmt.Errorf("cannot tell %s: %s", gap.What, gap.Why)
	}
	return nil
}

// isNew reports whether a workload was created, or given another pod template, since the command began.
func (w *waiter) isNew(workload diagnose.Workload) bool {
	before := w.existing[workload.Name()]
	if before == nil || before.GetUID() != workload.GetUID() {
		return true
	}
	changed := before.GetGeneration() != workload.GetGeneration()
	return changed && !equality.Semantic.DeepEqual(kube.TemplateOf(before), kube.TemplateOf(workload.Object))
}

// unreadyWorkload is a workload that was not ready when it was last seen, and all that was read to say why.
type unreadyWorkload struct {
	summary  finding.Workload
	findings []finding.Finding
	members  []kube.Object
	source   *recordingSource
}

// remember keeps the workloads that are not ready, and takes those that are being deleted out of the observation.
func (w *waiter) remember(seen *observation, source *recordingSource, c *cluster.Cluster) {
	var terminating []diagnose.Workload
	for i, workload := range seen.selection.Workloads {
		name := workload.Name()
		switch {
		case !slices.Contains(seen.unfinished, name) && !seen.unsettled[name]:
			delete(w.lastSeen, name)
		case isTerminating(c, workload):
			terminating = append(terminating, workload)
		case seen.unsettled[name]: // If it is between two crashes, what was last seen tells more.
		default:
			findings := slices.DeleteFunc(slices.Clone(seen.result.Findings), func(f finding.Finding) bool { return f.Object != name })
			w.lastSeen[name] = unreadyWorkload{seen.result.Workloads[i], findings, workload.Members, source}
		}
	}
	for _, workload := range terminating {
		seen.leaveOut(workload)
	}
}

func isTerminating(c *cluster.Cluster, workload diagnose.Workload) bool {
	namespace := cluster.Get[corev1.Namespace](c, "", workload.GetNamespace())
	return workload.GetDeletionTimestamp() != nil || namespace != nil && namespace.DeletionTimestamp != nil
}

// leaveOut takes a workload as gone, since what is wrong with it now is its removal. One that was named is still
// waited for: it may be made again.
func (o *observation) leaveOut(workload diagnose.Workload) {
	name := workload.Name()
	o.result.Findings = slices.DeleteFunc(o.result.Findings, about(name))
	o.result.Workloads = slices.DeleteFunc(o.result.Workloads, func(summary finding.Workload) bool { return summary.Object == name })
	if !workload.Named {
		delete(o.unsettled, name)
		o.unfinished = slices.DeleteFunc(o.unfinished, func(other finding.Object) bool { return other == name })
	}
}

// removed returns, in order, the workloads that were not ready and that an observation no longer has.
func (w *waiter) removed(seen *observation) []unreadyWorkload {
	var gone []unreadyWorkload
	byName := func(a, b finding.Object) int { return strings.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(w.lastSeen), byName) {
		if seen.summary(name) == nil {
			gone = append(gone, w.lastSeen[name])
		}
	}
	return gone
}

// evidence returns what a snapshot needs for `why` to explain the workloads that have been removed.
func (w *waiter) evidence(seen *observation) []kube.Object {
	var objects []kube.Object
	for _, gone := range w.removed(seen) {
		objects = append(objects, gone.members...)
		for _, object := range gone.source.given {
			// Other workloads' pods and nodes come and go, and would be out of place among today's.
			clusterWide := object.GetNamespace() == "" && kube.KindOf(object).Kind != "Node"
			if (clusterWide || object.GetNamespace() == gone.summary.Namespace) && kube.TemplateOf(object) == nil {
				objects = append(objects, object)
			}
		}
	}
	for _, workload := range seen.selection.Workloads {
		for _, member := range workload.Members {
			if hasEnded(member) {
				objects = append(objects, member)
			}
		}
	}
	return objects
}
