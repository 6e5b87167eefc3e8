package cis

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
)

// latestJobs returns the newest Job of any plan for each of the nodes.
func latestJobs(c *cluster.Cluster, hosts []*host) map[string]*batchv1.Job {
	latest, wanted := map[string]*batchv1.Job{}, map[string]bool{}
	for _, h := range hosts {
		wanted[h.Name] = true
	}
	for _, object := range c.Select(cluster.KindFor[batchv1.Job](), "", jobLabels) {
		job, isJob := object.(*batchv1.Job)
		if !isJob || job.DeletionTimestamp != nil {
			continue
		}
		node := pinnedNode(&job.Spec.Template.Spec)
		if other := latest[node]; wanted[node] && (other == nil || isNewer(job, other)) {
			latest[node] = job
		}
	}
	return latest
}

// isNewer breaks a tie, since times are in whole seconds, for the Job that has yet to end.
func isNewer(job, other *batchv1.Job) bool {
	if job.CreationTimestamp.Equal(&other.CreationTimestamp) {
		return jobutil.IsJobFinished(other)
	}
	return other.CreationTimestamp.Before(&job.CreationTimestamp)
}

// standstill is why a Job has not succeeded.
type standstill struct {
	Cause
	// lasting means that waiting will not help.
	lasting bool
}

// examineJobs asks `why` about those of the Jobs that have not succeeded, and answers by node.
func examineJobs(ctx context.Context, c *cluster.Cluster, jobs map[string]*batchv1.Job, options diagnose.Options) (map[string]standstill, error) {
	nodes, answers := map[finding.Object]string{}, map[string]standstill{}
	var subjects []diagnose.Subject
	for node, job := range jobs {
		if jobutil.IsJobSucceeded(job) {
			continue
		}
		nodes[finding.Object{Kind: "Job", Namespace: job.Namespace, Name: job.Name}] = node
		answers[node] = standstill{Cause{Code: finding.NotReadyYet, Message: "its Job has not finished", Advice: "Wait for it with --wait."}, jobutil.IsJobFinished(job)}
		if subject := (diagnose.Subject{Namespace: job.Namespace}); !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	if len(nodes) == 0 {
		return answers, nil
	}
	// It only adds a cause, so what cannot be read for it is no gap.
	c, options.SkipNextRestart = c.Clone(), true
	selection, err := diagnose.Select(c, subjects)
	if err != nil {
		return nil, err
	}
	selection.Namespaces = nil
	selection.Workloads = slices.DeleteFunc(selection.Workloads, func(w diagnose.Workload) bool { return nodes[w.Name()] == "" })
	for i := range selection.Workloads {
		selection.Workloads[i].Named = true
	}
	result, err := diagnose.Examine(ctx, c, selection, options)
	if err != nil {
		return nil, err
	}
	result.Finish()
	c.HideConcealed(result)
	// The worst come first, and so are written last.
	for _, found := range slices.Backward(result.Findings) {
		node := nodes[found.Object]
		if node == "" || found.Severity == finding.Info {
			continue
		}
		cause := causeOf(found, node)
		if len(found.Log) > 0 {
			cause.Message += "; its log ends: " + strings.TrimSpace(found.Log[len(found.Log)-1])
		}
		answers[node] = standstill{cause, answers[node].lasting || isError(found) && found.MayClear == ""}
	}
	return answers, nil
}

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
