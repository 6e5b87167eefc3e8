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
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	namespaceKind = cluster.KindFor[corev1.Namespace]()
	podKind       = cluster.KindFor[corev1.Pod]()
)

// view is the source of one look. It takes lists from the mirror, and notes all that it has given.
type view struct {
	ctx    context.Context
	mirror *mirror
	direct cluster.Source
	// fresh makes it ask the server for lists too.
	fresh bool

	mutex sync.Mutex
	given []kube.Object
}

func (v *view) Fetch(query cluster.Query) (objects []kube.Object, err error) {
	if query.Name != "" || v.fresh {
		objects, err = v.direct.Fetch(query)
	} else {
		objects, err = v.mirror.read(v.ctx, query)
	}
	if err == nil && query.Name == "" && query.Labels == "" {
		// A cluster keeps the first object of a name, so one that exists comes before one that has ended.
		objects = slices.Concat(objects, v.mirror.endedIn(query))
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.given = append(v.given, objects...)
	return objects, err
}

// look is what one examination of the cluster has found.
type look struct {
	begun     time.Time
	result    *finding.Cluster
	selection *diagnose.Selection
	// unfinished are the workloads and releases that are not ready or complete.
	unfinished []finding.Object
	// leaving are the workloads that are being removed, which the result leaves out.
	leaving []finding.Object
	// settled is false while the cluster has yet to show an outcome that is waited for.
	settled bool
}

func (l *look) done() bool {
	return len(l.unfinished) == 0 && len(l.selection.Absent) == 0 && l.settled
}

func (w *waiter) open(ctx context.Context, fresh bool) (*view, *cluster.Cluster) {
	v := &view{ctx: ctx, mirror: w.mirror, direct: w.client.Source(ctx), fresh: fresh}
	c := cluster.FromSource(w.client.Name, w.client.Version, w.client.APIs, v)
	c.GitVersion = w.client.GitVersion
	c.AddHomes(w.Home)
	if w.Describe != nil {
		w.Describe(c)
	}
	return v, c
}

// ping notices a server that has stopped answering, to which its watches would only be quiet.
func (w *waiter) ping(v *view) error {
	if time.Since(w.pinged) < tick {
		return nil
	}
	_, err := v.direct.Fetch(cluster.Query{Kind: namespaceKind, Name: metav1.NamespaceDefault})
	if err != nil && !errors.As(err, new(*cluster.UnreadError)) {
		return err
	}
	w.pinged = time.Now()
	return nil
}

func (w *waiter) look(ctx context.Context, fresh bool) (*look, error) {
	begun := time.Now()
	v, c := w.open(ctx, fresh)
	if err := w.ping(v); err != nil {
		return nil, err
	}
	selection, err := diagnose.Select(c, w.Subjects)
	if err != nil {
		return nil, err
	}
	w.narrow(selection)
	// What a next restart depends on is what a snapshot must still hold when the installer has removed it.
	options := diagnose.Options{Profiles: w.Profiles, Logs: w.logs, NoLogs: w.NoLogs, Restarts: w.Restarts, SkipNextRestart: w.Save == nil || w.command == nil}
	result, err := diagnose.Examine(ctx, c, selection, options)
	if err != nil {
		return nil, err
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.AtNextRestart })
	if w.Ignore != nil {
		w.Ignore(result)
	}
	l := &look{begun: begun, result: result, selection: selection, settled: w.command != nil || len(selection.Workloads)+len(selection.Releases) > 0}
	for i, workload := range selection.Workloads {
		if !w.isDone(workload, result.Workloads[i], result.Findings) {
			l.unfinished = append(l.unfinished, workload.Name())
		}
	}
	for _, release := range selection.Releases {
		if release.Status != "deployed" {
			l.unfinished = append(l.unfinished, finding.Object{Kind: diagnose.Release, Namespace: release.Namespace, Name: release.Name})
		}
	}
	if l.done() && w.Outcome != nil && !w.command.runs() {
		if l.settled, err = w.Outcome(ctx, c, selection, result); err != nil {
			return nil, err
		}
	}
	w.remember(l, v, c)
	return l, c.Err()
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
		selection.Absent = slices.DeleteFunc(selection.Absent, func(absent *diagnose.AbsentError) bool { return absent.Subject.Kind == "" })
	}
}

// logSpan is how long a log that was read stands for the container's.
const logSpan = 30 * time.Second

// remembering reads each log once in a while, and keeps it when its pod has gone.
func remembering(read diagnose.LogReader) diagnose.LogReader {
	type subject struct {
		pod, container string
		previous       bool
	}
	type answer struct {
		text string
		err  error
		at   time.Time
	}
	answers := map[subject]answer{}
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
		of := subject{string(pod.UID), container, previous}
		if last := answers[of]; time.Since(last.at) > logSpan {
			if text, err := read(ctx, pod, container, previous); err == nil || last.text == "" {
				last.text, last.err = text, err
			}
			last.at = time.Now()
			answers[of] = last
		}
		return answers[of].text, answers[of].err
	}
}
