// Package wait follows workloads on a live cluster until they are ready, or until it is known that they never will be.
package wait

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// Options say what is waited for.
type Options struct {
	Subjects []diagnose.Subject
	// Home is the namespace in which a kind is read that may not be read across the cluster.
	Home string
	// Timeout is how long to wait, or 0 for ever. With TimeoutAfterCommand it counts from the command's end.
	Timeout             time.Duration
	TimeoutAfterCommand bool
	// Complete makes a bare Pod that can end count only once it has.
	Complete bool
	// Outcome is asked once the workloads are ready, and says whether they have done their work. It may add to the result.
	Outcome func(context.Context, *cluster.Cluster, *diagnose.Selection, *finding.Cluster) (done bool, err error)
	// Profiles, Restarts and NoLogs are those of diagnose.Options.
	Profiles *profile.Set
	Restarts int
	NoLogs   bool
	// Describe gives each view of the cluster the configuration's settings. It may be nil.
	Describe func(*cluster.Cluster)
	// Ignore takes out the findings that are not to end the wait. It may be nil.
	Ignore func(*finding.Cluster)

	// Command is started once the cluster is watched. Of a namespace, only what is made or changed from then on is waited for.
	Command *exec.Cmd
	// KeepGoing lets the command run on after a failure.
	KeepGoing bool
	// Save is called before the command is stopped, with the objects that may have been removed already.
	Save func(seen []kube.Object) error
	// Progress is told each line of news.
	Progress func(line string)
}

const (
	// grace is how long a failure must hold, so that the rest of an apply can arrive and the watches agree.
	grace = 3 * time.Second
	// tick is the longest time between two looks, since what is read by name is not watched.
	tick = time.Second
	// rest is the shortest. On a large cluster it is as long as a look takes.
	rest = 200 * time.Millisecond
	// lastLook is how long the look at the time-out may take.
	lastLook = 10 * time.Second
)

type waiter struct {
	Options
	client  *live.Client
	mirror  *mirror
	logs    diagnose.LogReader
	command *command
	// deadline is zero while there is none.
	deadline time.Time
	pinged   time.Time

	baseline  map[finding.Object]kube.Object
	sightings map[finding.Object]sighting
	// lasting has when each failure that will not clear was first seen.
	lasting map[failure]time.Time
	// doomed are the workloads whose failure has been announced.
	doomed map[finding.Object]bool
	told   map[finding.Object]string
}

type failure struct {
	object finding.Object
	code   finding.Code
}

// Wait returns a finished result, which has an error unless all is ready. If it could not be saved, there is an error beside it.
func Wait(ctx context.Context, client *live.Client, options Options) (*finding.Cluster, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	w := &waiter{
		Options: options, client: client, baseline: map[finding.Object]kube.Object{}, sightings: map[finding.Object]sighting{},
		doomed: map[finding.Object]bool{}, told: map[finding.Object]string{},
	}
	logs, err := diagnose.LiveLogs(client.Config())
	if err != nil {
		return nil, err
	}
	if w.mirror, err = newMirror(watching, client); err != nil {
		return nil, err
	}
	w.logs = remembering(logs)
	if err := w.noteBaseline(ctx); err != nil {
		return nil, err
	}
	if options.Command != nil {
		if w.command, err = start(options.Command); err != nil {
			return nil, err
		}
		defer w.command.stop(ctx.Done())
	}
	last, why, err := w.follow(ctx)
	if err != nil {
		return nil, err
	}
	err = w.save(last)
	return w.conclude(last, why), err
}

// ending is why the wait is over.
type ending int

const (
	notYet ending = iota
	allDone
	doomed
	commandFailed
	timedOut
)

func (w *waiter) follow(ctx context.Context) (*look, ending, error) {
	var failingSince time.Time
	for {
		if w.deadline.IsZero() && w.Timeout > 0 && (!w.TimeoutAfterCommand || !w.command.runs()) {
			w.deadline = time.Now().Add(w.Timeout)
		}
		begun := time.Now()
		l, why, err := w.judge(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, notYet, ctx.Err()
		case err == nil && why != notYet:
			return l, why, nil
		case err == nil:
			failingSince = time.Time{}
		default:
			// An API server that restarts is given as long as one request would be.
			if failingSince = cmp.Or(failingSince, begun); time.Since(failingSince) >= w.client.Config().Timeout || w.isLate() {
				return nil, notYet, err
			} else if failingSince.Equal(begun) {
				w.Progress(err.Error() + "; trying again")
			}
		}
		pause(ctx, min(max(rest, time.Since(begun)), grace/2))
		select {
		case <-ctx.Done():
		case <-w.mirror.changed:
		case <-time.After(tick):
		}
	}
}

func (w *waiter) isLate() bool { return !w.deadline.IsZero() && time.Now().After(w.deadline) }

// judge looks at what is watched. Before it calls the wait over it looks again, at what the server says now.
func (w *waiter) judge(parent context.Context) (l *look, why ending, err error) {
	ctx := parent
	if !w.deadline.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(parent, w.deadline.Add(max(lastLook, w.client.Config().Timeout)))
		defer stop()
	}
	for _, fresh := range []bool{false, true} {
		// A command's last changes are only sure to be seen by a look that begins after its end.
		running, late := w.command.runs(), w.isLate()
		if l, err = w.look(ctx, fresh); err != nil {
			return nil, notYet, err
		}
		w.tell(l)
		newlyDoomed := w.newlyDoomed(l, running)
		switch {
		case !running && w.command.failed():
			why = commandFailed
		case len(newlyDoomed) > 0 || !running && len(w.doomed) > 0:
			why = doomed
		case !running && l.done():
			why = allDone
		case late:
			why = timedOut
		default:
			return l, notYet, nil
		}
		if fresh && why == doomed {
			w.announce(newlyDoomed)
		}
		if fresh && why == doomed && running && w.KeepGoing && !late {
			if err := w.save(l); err != nil {
				w.Progress(err.Error())
			}
			return l, notYet, nil
		}
	}
	return l, why, nil
}

// newlyDoomed returns the failures that will not clear and have held for the grace, one for each object.
func (w *waiter) newlyDoomed(l *look, running bool) []finding.Finding {
	var causes []finding.Finding
	lasting := map[failure]time.Time{}
	for _, found := range l.result.Findings {
		index := slices.IndexFunc(l.selection.Workloads, func(workload diagnose.Workload) bool { return workload.Name() == found.Object })
		// What was broken before the command began may be what it is about to mend.
		old := running && (index < 0 || !w.isNew(l.selection.Workloads[index]))
		if found.Severity != finding.Error || found.MayClear != "" || old {
			continue
		}
		of := failure{found.Object, found.Code}
		lasting[of] = cmp.Or(w.lasting[of], l.begun)
		final := slices.ContainsFunc(l.result.Workloads, func(s finding.Workload) bool { return s.Object == found.Object && s.State == finding.Failed })
		said := w.doomed[found.Object] || slices.ContainsFunc(causes, func(f finding.Finding) bool { return f.Object == found.Object })
		if (final || l.begun.Sub(lasting[of]) >= grace) && !said {
			causes = append(causes, found)
		}
	}
	w.lasting = lasting
	for _, summary := range l.result.Workloads {
		if !slices.Contains(l.unfinished, summary.Object) {
			delete(w.doomed, summary.Object) // The command has mended it.
		}
	}
	return causes
}

func (w *waiter) save(l *look) error {
	if w.Save == nil {
		return nil
	}
	return w.Save(w.evidence(l))
}
