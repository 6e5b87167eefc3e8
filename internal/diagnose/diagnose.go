// Package diagnose says why what is installed does not run. It reads what kubelets and controllers have
// observed, and has the simulator recompute the rest, since events expire and leave out the details.
package diagnose

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule/nodepool"
	"github.com/willrun/willrun/internal/simulate"
)

// DefaultRestarts is how often a container may restart before its crashes count as lasting.
const DefaultRestarts = 3

// Options say how a cluster is examined. An engine alone suits a snapshot.
type Options struct {
	// Engine recomputes what the cluster does not say.
	Engine *engine.Engine
	// Logs reads containers' logs. It is nil where there are none.
	Logs LogReader
	// NoLogs keeps containers' logs and termination messages out of the result.
	NoLogs bool
	// Now is the present of a live cluster. A snapshot's is when it was taken.
	Now time.Time
	// Restarts replaces DefaultRestarts.
	Restarts int
	// SkipNextRestart leaves out what would happen to the pods that run if they were replaced.
	SkipNextRestart bool
	// OnlyWorkloads leaves out the stage connect.
	OnlyWorkloads bool
}

// examination is one look at a cluster.
type examination struct {
	Options
	ctx    context.Context
	target *target.Target
	// cluster is the target's.
	cluster *cluster.Cluster
	events  eventIndex
	// recomputer is made when it is first needed, since it reads every node and pod.
	recomputer *simulate.Recomputer
	// workloads are all that are examined, and restarting those of a live cluster whose next pods are sure to be tried.
	workloads, restarting []kube.Object
	logsRead              int
}

func newExamination(ctx context.Context, t *target.Target, options Options) *examination {
	e := &examination{Options: options, ctx: ctx, target: t, cluster: t.Cluster, events: eventIndex{cluster: t.Cluster}}
	e.Restarts = cmp.Or(e.Restarts, DefaultRestarts)
	if e.Now.IsZero() {
		e.Now = presentOf(t.Cluster)
	}
	return e
}

// Why examines the subjects, and leaves the cluster as it was. The caller finishes the result, whose gaps
// include what could not be read: those block only where they hide whether something runs.
func Why(ctx context.Context, t *target.Target, subjects []Subject, options Options) (*finding.Cluster, error) {
	selection, err := Select(t.Cluster, subjects)
	if err != nil {
		return nil, err
	}
	if len(selection.Absent) > 0 {
		return nil, selection.Absent[0]
	}
	result, err := Examine(ctx, t, selection, options)
	if err != nil {
		return nil, err
	}
	if err := AddOutcomes(ctx, options.Engine, t, selection, result); err != nil {
		return nil, err
	}
	if !options.OnlyWorkloads {
		if _, err := AddConnections(ctx, t, selection, Scope{Namespaces: selection.Namespaces}, options, result); err != nil {
			return nil, err
		}
	}
	result.Findings = append(result.Findings, t.Warnings...)
	return result, nil
}

// Examine is Why, without the add-ons' outcomes, for a selection that the caller may have narrowed.
func Examine(ctx context.Context, t *target.Target, selection *Selection, options Options) (*finding.Cluster, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c, e := t.Cluster, newExamination(ctx, t, options)
	result := &finding.Cluster{
		Name: c.Name, KubernetesVersion: c.Version.String(), NodeCount: len(c.List(nodeKind, "")), Pools: nodepool.Group(c),
		Observed: true, Gaps: slices.Clone(selection.Gaps), Notes: slices.Concat(t.Surroundings.Notes, selection.Notes),
	}
	for _, workload := range selection.Workloads {
		e.workloads = append(e.workloads, workload.Object)
	}
	e.readAhead(selection)
	var examined []*installedWorkload
	for _, workload := range selection.Workloads {
		w, err := e.examine(workload)
		if err = cmp.Or(ctx.Err(), c.Err(), err); err != nil {
			return nil, err
		}
		examined = append(examined, w)
	}
	e.traceWebhooks(examined)
	result.Findings = slices.Concat(e.explainReleases(selection, examined), e.explainIdleClaims(selection))
	for _, w := range examined {
		result.Workloads = append(result.Workloads, w.summary)
		t.Surroundings.Scrubber.Public(w.summary.Name)
		if len(w.findings)+len(w.gaps) > 0 {
			// An event may quote anything of it.
			e.learn(w.object)
		}
		result.Findings, result.Gaps = append(result.Findings, w.findings...), append(result.Gaps, w.gaps...)
	}
	for _, gap := range slices.Concat(t.Surroundings.Gaps, c.UnreadGaps()) {
		gap.Blocking = false
		result.Gaps = append(result.Gaps, gap)
	}
	return result, c.Err()
}

// experiment is one of the Recomputer's methods.
type experiment func(*simulate.Recomputer, kube.Object) (simulate.Causes, error)

// recompute runs an experiment. Its failure on one workload leaves the others their answers.
func (w *installedWorkload) recompute(run experiment, object kube.Object) (simulate.Causes, error) {
	if w.recomputer == nil {
		recomputer, err := w.Engine.Recomputer(w.ctx, w.target)
		if err != nil {
			return simulate.Causes{}, err
		}
		if err := cmp.Or(recomputer.AskAhead(w.restarting), recomputer.Rehearse(w.workloads)); err != nil {
			return simulate.Causes{}, err
		}
		w.recomputer = recomputer
	}
	causes, err := run(w.recomputer, object)
	if err != nil {
		causes = simulate.Causes{Gaps: []finding.Gap{{
			Code: finding.SchedulingUnknown, Subject: w.summary.Object,
			What: "the admission and scheduling of " + w.summary.String(), Why: quote(err.Error()), Blocking: true,
		}}}
	}
	return causes, nil
}
