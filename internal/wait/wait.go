// Package wait follows workloads on a live cluster until they are ready, or until it is known that they never will be.
package wait

import (
	"cmp"
	"context"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Options say what is waited for.
type Options struct {
	Engine *engine.Engine
	// Target is a live cluster. It is opened again for each observation.
	Target   target.Options
	Subjects []diagnose.Subject
	// Timeout is how long to wait, or 0 for ever. With TimeoutAfterCommand it counts from the command's end.
	Timeout             time.Duration
	TimeoutAfterCommand bool
	// Settle is how long pods must have stayed ready, with no restart. It may run past the time-out.
	Settle time.Duration
	// Complete makes a bare Pod that can end count only once it has.
	Complete bool
	// Outcome makes workloads that are ready count only once they have done the work that their profiles name.
	Outcome bool
	// Restarts and NoLogs are those of diagnose.Options.
	Restarts int
	NoLogs   bool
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
	// longestPause is the longest time between two observations, since what is read by name is not watched.
	longestPause = time.Second
	// shortestPause grows, on a large cluster, to the time that an observation takes.
	shortestPause = 200 * time.Millisecond
	// overtime is how long the observation at the time-out may take.
	overtime = 10 * time.Second
)

type waiter struct {
	Options
	cache   *watchCache
	logs    diagnose.LogReader
	command *command
	// requestTimeout is how long one request to the API server may take.
	requestTimeout time.Duration
	// deadline is zero while there is none.
	deadline time.Time
	pinged   time.Time
	// begun is when the command was started, by the server's clock and to its second.
	begun time.Time

	// existing are the workloads as they were before the command began.
	existing map[finding.Object]kube.Object
	lastSeen map[finding.Object]unreadyWorkload
	// failingSince has when each failure that will not clear was first seen.
	failingSince map[failure]time.Time
	// failed are the workloads whose failure has been announced.
	failed  map[finding.Object]bool
	settler settler
	// said has each line and each piece of news that has been told, and mentioned the objects that they were about.
	said      map[string]bool
	mentioned map[finding.Object]bool
}

func newWaiter(options Options) *waiter {
	return &waiter{
		Options:   options,
		existing:  map[finding.Object]kube.Object{},
		lastSeen:  map[finding.Object]unreadyWorkload{},
		failed:    map[finding.Object]bool{},
		settler:   settler{span: options.Settle, followed: map[types.UID]bool{}, doomed: map[finding.Object]int64{}},
		said:      map[string]bool{},
		mentioned: map[finding.Object]bool{},
	}
}

// Wait returns a finished result, which has an error unless all is ready. If it could not be saved, there is an error beside it.
func Wait(ctx context.Context, options Options) (*finding.Cluster, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	w := newWaiter(options)
	client := options.Target.Client
	logs, err := diagnose.LiveLogs(client.Config())
	if err != nil {
		return nil, err
	}
	w.logs = cachedLogs(logs)
	w.requestTimeout = client.Config().Timeout
	if w.cache, err = newWatchCache(watching, client); err != nil {
		return nil, err
	}
	if err := w.noteExisting(ctx); err != nil {
		return nil, err
	}
	if options.Command != nil {
		w.begun = w.cache.clock.now().Truncate(time.Second).Add(-time.Second)
		if w.command, err = start(options.Command); err != nil {
			return nil, err
		}
		defer w.command.stop(ctx.Done())
	}
	last, reason, err := w.follow(ctx)
	if err != nil {
		return nil, err
	}
	err = w.save(last)
	return w.conclude(last, reason), err
}

// follow polls until there is a reason to stop.
func (w *waiter) follow(ctx context.Context) (*observation, stopReason, error) {
	var unreachableSince time.Time
	for {
		w.startClock()
		begun := time.Now()
		seen, reason, err := w.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, keepWaiting, ctx.Err()
		case err == nil && reason != keepWaiting:
			return seen, reason, nil
		case err == nil:
			unreachableSince = time.Time{}
		default:
			// An API server that restarts is given as long as one request would be.
			unreachableSince = cmp.Or(unreachableSince, begun)
			if time.Since(unreachableSince) >= w.requestTimeout || w.isLate() {
				return nil, keepWaiting, err
			}
			if unreachableSince.Equal(begun) {
				w.say(err.Error() + "; trying again")
			}
		}
		pause(ctx, min(max(shortestPause, time.Since(begun)), gracePeriod/2))
		select {
		case <-ctx.Done():
		case <-w.cache.changed:
		case <-time.After(longestPause):
		}
	}
}

func (w *waiter) startClock() {
	postponed := w.TimeoutAfterCommand && w.command.runs()
	if w.deadline.IsZero() && w.Timeout > 0 && !postponed {
		w.deadline = time.Now().Add(w.Timeout)
	}
}

func (w *waiter) isLate() bool { return !w.deadline.IsZero() && time.Now().After(w.deadline) }

// settlingEnds is how long pods that got ready just in time are followed.
func (w *waiter) settlingEnds() time.Time { return w.deadline.Add(w.Settle + gracePeriod) }

// poll observes the cache. Before it calls the wait over it observes again, by what the server says now.
func (w *waiter) poll(ctx context.Context) (*observation, stopReason, error) {
	if !w.deadline.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, w.settlingEnds().Add(max(overtime, w.requestTimeout)))
		defer stop()
	}
	seen, now, err := w.assess(ctx, fromCache)
	if err != nil || now.stopReason() == keepWaiting {
		return seen, keepWaiting, err
	}
	if seen, now, err = w.assess(ctx, fromServer); err != nil {
		return nil, keepWaiting, err
	}
	if now.stopReason() != workloadFailed {
		return seen, now.stopReason(), nil
	}
	w.announce(now.newFailures)
	if !w.KeepGoing || !now.commandRuns || now.late {
		return seen, workloadFailed, nil
	}
	if err := w.save(seen); err != nil {
		w.say(err.Error())
	}
	return seen, keepWaiting, nil
}

// assess makes one observation, and gathers all that decides whether the wait is over.
func (w *waiter) assess(ctx context.Context, from listOrigin) (*observation, status, error) {
	// A command's last changes are only sure to be seen by an observation that begins after its end.
	now := status{commandRuns: w.command.runs(), late: w.isLate()}
	seen, err := w.observe(ctx, from)
	if err != nil {
		return nil, now, err
	}
	w.reportProgress(seen)
	now.newFailures = w.newFailures(seen, now.commandRuns)
	now.failedEarlier = len(w.failed) > 0
	now.commandFailed = w.command.failed()
	now.done = seen.done()
	if !now.commandRuns && seen.onlySettles() && seen.begun.Before(w.settlingEnds()) {
		now.late = false
	}
	return seen, now, nil
}

func (w *waiter) save(seen *observation) error {
	if w.Save == nil {
		return nil
	}
	return w.Save(w.evidence(seen))
}
