package cis

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
)

// Waiter waits for the Jobs of a plan.
type Waiter struct {
	Scope
	// Look returns the cluster as it is now.
	Look     func() *cluster.Cluster
	Diagnose diagnose.Options
	// Interval is the pause between two looks.
	Interval, Timeout time.Duration
	// Progress is told how many of the Jobs have yet to end, whenever that changes.
	Progress func(open, total int)
}

// Wait returns the cluster once each Job has ended or never will, or the time is up.
func (w Waiter) Wait(ctx context.Context) (*cluster.Cluster, error) {
	deadline, last, wasStuck := time.Now().Add(w.Timeout), -1, false
	for {
		began, c := time.Now(), w.Look()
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
			return c, c.Err()
		}
		// Causes cost far more than counts, and matter only once the count stands still.
		stuck := false
		if len(open) != last {
			w.Progress(len(open), len(jobs))
		} else if stuck, err = w.allStuck(ctx, c, open); err != nil || stuck && wasStuck {
			// Two looks must agree, since one does not see Jobs, pods and rules at the same instant.
			return c, err
		}
		last, wasStuck = len(open), stuck
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(max(w.Interval, 2*time.Since(began)), time.Until(deadline))):
		}
	}
}

func (w Waiter) allStuck(ctx context.Context, c *cluster.Cluster, open map[string]*batchv1.Job) (bool, error) {
	w.Diagnose.NoLogs = true
	answers, err := examineJobs(ctx, c, open, w.Diagnose)
	for _, answer := range answers {
		if !answer.lasting {
			return false, err
		}
	}
	return true, err
}
