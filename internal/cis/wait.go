package cis

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
)

// Waiter waits for the Jobs of a plan.
type Waiter struct {
	Scope
	// Target is a live cluster, which is opened again for each look.
	Target   target.Options
	Diagnose diagnose.Options
	// Interval is the pause between two looks.
	Interval, Timeout time.Duration
	// Progress is told how many of the Jobs have yet to end, whenever that changes.
	Progress func(open, total int)
}

// Wait returns the cluster once each Job has ended or never will, or the time is up.
func (w Waiter) Wait(ctx context.Context) (*target.Target, error) {
	deadline, last, wasStuck := time.Now().Add(w.Timeout), -1, false
	for {
		began := time.Now()
		t, err := w.Diagnose.Engine.Open(ctx, w.Target)
		if err != nil {
			return nil, err
		}
		c := t.Cluster
		c.FallBackTo(OwnNamespace)
		hosts, err := hostsIn(c, w.Scope)
		if err != nil {
			return nil, cmp.Or(c.Err(), err)
		}
		jobs, open := latestJobs(c, hosts), map[string]*batchv1.Job{}
		for node, job := range jobs {
			if !jobutil.IsJobFinished(job) {
				open[node] = job
			}
		}
		if len(open) == 0 || !began.Before(deadline) || c.Err() != nil {
			return t, c.Err()
		}
		// Causes cost far more than counts, and matter only once the count stands still.
		stuck := false
		if len(open) != last {
			w.Progress(len(open), len(jobs))
		} else if stuck, err = w.allStuck(ctx, t, open); err != nil || stuck && wasStuck {
			// Two looks must agree, since one does not see Jobs, pods and rules at the same instant.
			return t, err
		}
		last, wasStuck = len(open), stuck
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(max(w.Interval, 2*time.Since(began)), time.Until(deadline))):
		}
	}
}

func (w Waiter) allStuck(ctx context.Context, t *target.Target, open map[string]*batchv1.Job) (bool, error) {
	w.Diagnose.NoLogs = true
	answers, err := examineJobs(ctx, t, open, w.Diagnose)
	for _, answer := range answers {
		if !answer.lasting {
			return false, err
		}
	}
	return true, err
}
