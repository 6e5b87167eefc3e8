package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cli/heap"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// clusterRun is what a job gets for its work on one member.
type clusterRun struct {
	// index is the member's place among the others.
	index  int
	engine *engine.Engine
	// target was opened with options. Their namespace is the flag's, or else a live cluster's context's.
	target  *target.Target
	options target.Options
}

// runOnAll runs a job on the members, several at a time, and returns the results in their order.
// Of several, one that fails has a result that says so.
func (t *targetFlags) runOnAll(
	cmd *cobra.Command, engines *engineFlags, job func(context.Context, clusterRun) (*finding.Cluster, error),
) ([]*finding.Cluster, error) {
	results := make([]*finding.Cluster, len(t.members))
	failures, err := t.runOnEach(cmd, engines, func(ctx context.Context, run clusterRun) (err error) {
		results[run.index], err = job(ctx, run)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, failure := range failures {
		if failure != nil {
			why := prose.OneLine(failure.Error())
			results[i] = finding.Unchecked(t.members[i].Name, why)
			cmd.PrintErrln(report.Plain(fmt.Sprintf("willrun: %s was not checked: %s", t.members[i].Name, why)))
		}
	}
	return results, nil
}

// runOnOne is for a command that is about one cluster.
func (t *targetFlags) runOnOne(cmd *cobra.Command, engines *engineFlags, job func(context.Context, clusterRun) error) error {
	if t.members == nil {
		if err := t.choose(cmd, whatIsInstalled); err != nil {
			return err
		}
	}
	if len(t.members) > 1 {
		return errors.New(cmd.CommandPath() + " is about one cluster, and these are named: " + namesOf(t.members))
	}
	_, err := t.runOnEach(cmd, engines, job)
	return err
}

// runOnEach returns each member's failure, or an error that ends the command.
func (t *targetFlags) runOnEach(cmd *cobra.Command, engines *engineFlags, job func(context.Context, clusterRun) error) ([]error, error) {
	if err := engines.setUpImages(t.assume.azure.Offline); err != nil {
		return nil, err
	}
	limits, err := t.limitFlags.limits(cmd)
	if err != nil {
		return nil, err
	}
	common, err := t.commonOptions(cmd)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(cmd.Context())
	defer abort(nil)
	work := func(run clusterRun) (err error) {
		if run.target, err = run.engine.Open(ctx, run.options); err != nil {
			return err
		}
		err = run.target.RootCause(job(ctx, run))
		if runaway := limit.Runaway(err); runaway != nil {
			// It takes memory for as long as the process lives, so the other clusters are not waited for.
			abort(runaway)
		}
		return err
	}
	if len(t.members) == 1 && !t.members[0].isLive() {
		// A cluster takes a little more memory than its text.
		heap.Prepare(fleet.SnapshotSize(t.members[0].Snapshot))
	}
	progress := newProgressLine(cmd.ErrOrStderr())
	tasks := make([]fleet.Task, len(t.members))
	for i, m := range t.members {
		tasks[i] = func() (_ int64, _ func() error, err error) {
			run := clusterRun{index: i}
			if run.engine, err = engines.engineFor(t.config, m); err != nil {
				return 0, nil, err
			}
			if run.engine.OnProgress = progress.of(""); len(t.members) > 1 {
				run.engine.OnProgress = progress.of(m.Name)
			}
			if run.options, err = t.optionsFor(cmd, m, common); err != nil {
				return 0, nil, err
			}
			return t.memoryFor(ctx, run.options), func() error { return work(run) }, nil
		}
	}
	var failures []error
	err = untilCancelled(ctx, func() error {
		failures = fleet.Run(ctx, limits, tasks)
		return nil
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return failures, commonFailure(failures)
}

// commonFailure returns the error of every cluster, if they all have the same: it is then the command's.
func commonFailure(failures []error) error {
	first := failures[0]
	if first == nil || slices.ContainsFunc(failures, func(err error) bool { return err == nil || err.Error() != first.Error() }) {
		return nil
	}
	return first
}

// commonOptions are those that the flags give every member.
func (t *targetFlags) commonOptions(cmd *cobra.Command) (options target.Options, err error) {
	if t.measurePages && slices.ContainsFunc(t.members, func(m *member) bool { return !m.isLive() }) {
		return options, usageError(cmd, "--measure-pages needs a live cluster; a snapshot that was taken with it has the sizes already")
	}
	options = target.Options{
		Stdin: cmd.InOrStdin(), Namespace: t.namespace, DryRun: t.dryRun, MeasurePages: t.measurePages, Config: t.config,
	}
	if options.Version, err = parseKubeVersion(t.kubeVersion); err != nil {
		return options, err
	}
	options.Assumptions, err = t.assume.read(cmd.InOrStdin(), t.namespace)
	return options, err
}

// optionsFor adds what the configuration says of a member, and connects to a live one. It takes little memory.
func (t *targetFlags) optionsFor(cmd *cobra.Command, m *member, common target.Options) (target.Options, error) {
	options := common
	options.Snapshot = m.Snapshot
	// On standard input, a snapshot's header names it.
	if m.Snapshot != "-" {
		options.Name = m.Name
	}
	if options.Version == nil {
		options.Version, _ = parseKubeVersion(m.KubeVersion) // The configuration has been validated.
	}
	configured := assumeFlags{paths: t.config.Paths(m.Assume), azure: t.assume.azure}
	configured.azure.Libraries = slices.Concat(t.config.Paths(t.config.PolicyLibraries), configured.azure.Libraries)
	var err error
	if options.Assumptions, err = configured.read(nil, t.namespace); err != nil {
		return options, err
	}
	options.Assumptions.Add(common.Assumptions)
	if !m.isLive() {
		return options, nil
	}
	client, contextNamespace, err := t.kubectl.connectTo(cmd, m.Context)
	options.Client, options.Namespace = client, cmp.Or(t.namespace, contextNamespace)
	return options, err
}

// memoryFor estimates what the work on a cluster needs.
func (t *targetFlags) memoryFor(ctx context.Context, options target.Options) int64 {
	switch {
	case options.Client == nil:
		return fleet.SnapshotMemory(options.Snapshot)
	case len(t.members) == 1:
		return 0
	}
	return fleet.LiveMemory(options.Client.CountPods(ctx))
}
