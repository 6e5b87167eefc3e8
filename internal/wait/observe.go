package wait

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	namespaceKind = cluster.KindFor[corev1.Namespace]()
	podKind       = cluster.KindFor[corev1.Pod]()
)

// listOrigin is where an observation gets its lists. What it reads by name always comes from the server.
type listOrigin int

const (
	fromCache listOrigin = iota
	fromServer
)

// recordingSource is the source of one observation. It keeps all that it has given.
type recordingSource struct {
	ctx    context.Context
	cache  *watchCache
	server cluster.Source
	lists  listOrigin

	mutex sync.Mutex
	given []kube.Object
}

func (s *recordingSource) Fetch(query cluster.Query) (objects []kube.Object, err error) {
	if query.Name != "" || s.lists == fromServer {
		objects, err = s.server.Fetch(query)
	} else {
		objects, err = s.cache.read(s.ctx, query)
	}
	if err == nil && query.Name == "" && query.Labels == "" {
		// A cluster keeps the first object of a name, so one that exists comes before one that has ended.
		objects = slices.Concat(objects, s.cache.endedIn(query))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.given = append(s.given, objects...)
	return objects, err
}

// observation is what one examination of the cluster has found.
type observation struct {
	// begun is before it read the workloads and their pods, and read is after.
	begun, read time.Time
	result      *finding.Cluster
	selection   *diagnose.Selection
	// unfinished are the workloads and releases that are not ready or complete.
	unfinished []finding.Object
	// unsettled are the workloads that are ready, and have not stayed so for long enough.
	unsettled map[finding.Object]bool
	// expectsMore is set while the cluster has yet to show a first workload, or an outcome that is waited for.
	expectsMore bool
	// hasConnections is set if the stage connect has examined something that shows whether the workloads do their work.
	hasConnections bool
}

func (o *observation) done() bool { return o.allReady() && len(o.unsettled) == 0 }

func (o *observation) onlySettles() bool { return o.allReady() && len(o.unsettled) > 0 }

func (o *observation) allReady() bool {
	return len(o.unfinished) == 0 && len(o.selection.Absent) == 0 && !o.expectsMore
}

// workload returns one of the selection's, or nil.
func (o *observation) workload(name finding.Object) *diagnose.Workload {
	for i, workload := range o.selection.Workloads {
		if workload.Name() == name {
			return &o.selection.Workloads[i]
		}
	}
	return nil
}

// summary returns one of the result's, or nil.
func (o *observation) summary(name finding.Object) *finding.Workload {
	for i, summary := range o.result.Workloads {
		if summary.Object == name {
			return &o.result.Workloads[i]
		}
	}
	return nil
}

func (w *waiter) open(ctx context.Context, from listOrigin) (*target.Target, *recordingSource, error) {
	options := w.Target
	source := &recordingSource{ctx: ctx, cache: w.cache, server: options.Client.Source(ctx), lists: from}
	options.Source = source
	t, err := w.Engine.Open(ctx, options)
	return t, source, err
}

// ping notices a server that has stopped answering, to which its watches would only be quiet.
func (w *waiter) ping(server cluster.Source) error {
	if time.Since(w.pinged) < longestPause {
		return nil
	}
	_, err := server.Fetch(cluster.Query{Kind: namespaceKind, Name: metav1.NamespaceDefault})
	if err != nil && !errors.As(err, new(*cluster.UnreadError)) {
		return err
	}
	w.pinged = time.Now()
	return nil
}

func (w *waiter) observe(ctx context.Context, from listOrigin) (*observation, error) {
	seen := &observation{begun: time.Now()}
	t, source, err := w.open(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := w.ping(source.server); err != nil {
		return nil, err
	}
	if seen.selection, err = diagnose.Select(t.Cluster, w.Subjects); err != nil {
		return nil, err
	}
	seen.read = time.Now()
	w.narrow(seen.selection)
	if seen.result, err = w.examine(ctx, t, seen.selection); err != nil {
		return nil, err
	}
	seen.unfinished = w.unfinished(seen)
	seen.unsettled = w.settler.unsettled(seen, t.Cluster, w.cache.clock.now().Add(-time.Since(seen.begun)))
	seen.expectsMore = w.command == nil && len(seen.selection.Workloads)+len(seen.selection.Releases)+len(seen.selection.Objects) == 0
	if seen.done() && (w.Outcome || len(seen.selection.Objects) > 0) && !w.command.runs() {
		if err := w.addConnections(ctx, t, seen); err != nil {
			return nil, err
		}
	}
	if seen.done() && w.Outcome && !w.command.runs() {
		errorsBefore := seen.result.Count(finding.Error)
		if err := diagnose.AddOutcomes(ctx, w.Engine, t, seen.selection, seen.result); err != nil {
			return nil, err
		}
		seen.expectsMore = seen.result.Count(finding.Error) > errorsBefore || lacksOutcome(seen.result)
		seen.addUnknownOutcomes()
	}
	w.remember(seen, source, t.Cluster)
	return seen, t.Cluster.Err()
}

func (w *waiter) examine(ctx context.Context, t *target.Target, selection *diagnose.Selection) (*finding.Cluster, error) {
	options := diagnose.Options{Engine: w.Engine, Logs: w.logs, NoLogs: w.NoLogs, Restarts: w.Restarts}
	// What a next restart depends on is what a snapshot must still hold when the installer has removed it.
	options.SkipNextRestart = w.Save == nil || w.command == nil
	result, err := diagnose.Examine(ctx, t, selection, options)
	if err != nil {
		return nil, err
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.AtNextRestart })
	if w.Ignore != nil {
		w.Ignore(result)
	}
	return result, nil
}

func (w *waiter) unfinished(seen *observation) (names []finding.Object) {
	for i, workload := range seen.selection.Workloads {
		if !w.isDone(workload, seen.result.Workloads[i], seen.result.Findings) {
			names = append(names, workload.Name())
		}
	}
	for _, release := range seen.selection.Releases {
		if release.Status != "deployed" {
			names = append(names, finding.Object{Kind: diagnose.Release, Namespace: release.Namespace, Name: release.Name})
		}
	}
	return names
}

// narrow leaves what is waited for: what was named, and of a namespace what is new since the command began, or else all.
func (w *waiter) narrow(selection *diagnose.Selection) {
	selection.Workloads = slices.DeleteFunc(selection.Workloads, func(workload diagnose.Workload) bool {
		// A CronJob's runs come and go by the clock.
		return !workload.Named && (workload.Name().Kind == "CronJob" || w.command != nil && !w.isNew(workload))
	})
	// Claims and releases that stop no workload are not waited for.
	selection.Namespaces, selection.Notes = nil, nil
	if w.command != nil {
		isNamespace := func(absent *diagnose.AbsentError) bool { return absent.Subject.Kind == "" }
		selection.Absent = slices.DeleteFunc(selection.Absent, isNamespace)
	}
}
