package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// visit is a member that has been read.
type visit struct {
	*member
	// index is its place among the members.
	index   int
	cluster *cluster.Cluster
	// client is set for a live cluster.
	client *live.Client
	// namespace is the flag's, or else a live cluster's context's.
	namespace string
	assumed   *assumptions
}

// visitAll runs a job on the members, several at a time, and returns the finished results in their order.
// Of several, one that fails has a result that says so.
func (t *targetFlags) visitAll(cmd *cobra.Command, job func(*visit) (*finding.Cluster, error)) ([]*finding.Cluster, error) {
	if t.measures && slices.ContainsFunc(t.members, func(m *member) bool { return !m.isLive() }) {
		return nil, usageError(cmd, "--measure-pages needs a live cluster; a snapshot that was taken with it has the sizes already")
	}
	limits, err := t.limitFlags.limits(cmd)
	if err == nil {
		_, err = parseKubeVersion(t.kubeVersion)
	}
	if err != nil {
		return nil, err
	}
	flagged, err := t.assume.read(cmd.InOrStdin(), t.namespace)
	if err != nil {
		return nil, err
	}
	results, tasks := make([]*finding.Cluster, len(t.members)), make([]fleet.Task, len(t.members))
	for i, m := range t.members {
		namespace := t.namespace
		tasks[i] = func() (int64, func() error, error) {
			v := &visit{member: m, index: i, namespace: namespace}
			memory, err := t.open(cmd, v, flagged)
			return memory, func() (err error) {
				results[i], err = t.run(cmd, v, job)
				return err
			}, err
		}
	}
	failures := fleet.Run(cmd.Context(), limits, tasks)
	if err := cmp.Or(cmd.Context().Err(), commonFailure(failures)); err != nil {
		return nil, err
	}
	for i, failure := range failures {
		if failure != nil {
			why := prose.OneLine(failure.Error())
			results[i] = finding.Unchecked(t.members[i].Name, why)
			cmd.PrintErrln(report.Plain(fmt.Sprintf("willrun: %s was not checked: %s", t.members[i].Name, why)))
		} else if len(results) > 1 {
			for j := range results[i].Findings {
				results[i].Findings[j].FixOn = t.members[i].Name
			}
		}
	}
	return results, nil
}

// commonFailure returns the error of every cluster, if they all have the same: it is then the command's.
func commonFailure(failures []error) error {
	if slices.ContainsFunc(failures, func(err error) bool { return err == nil || failures[0] == nil || err.Error() != failures[0].Error() }) {
		return nil
	}
	return failures[0]
}

// open does what takes little memory, and estimates how much the rest will.
func (t *targetFlags) open(cmd *cobra.Command, v *visit, flagged *assumptions) (memory int64, err error) {
	own := assumeFlags{paths: t.config.Paths(v.Assume), azure: flagged.azure}
	own.azure.Libraries = slices.Concat(t.config.Paths(t.config.PolicyLibraries), own.azure.Libraries)
	if v.assumed, err = own.read(nil, v.namespace); err != nil {
		return 0, err
	}
	v.assumed.add(flagged)
	if !v.isLive() {
		return fleet.SnapshotMemory(v.Snapshot), nil
	}
	client, home, err := t.kubectl.connectTo(cmd, v.Context)
	if err != nil {
		return 0, err
	}
	if v.client, v.namespace = client, cmp.Or(v.namespace, home); len(t.members) == 1 {
		return 0, nil
	}
	return fleet.LiveMemory(client.CountPods(cmd.Context())), nil
}

func (t *targetFlags) read(cmd *cobra.Command, v *visit) (c *cluster.Cluster, err error) {
	if !v.isLive() {
		return snapshot.Load(v.Snapshot, cmd.InOrStdin())
	}
	c = v.client.Source(cmd.Context()).Cluster()
	c.AddHomes(v.namespace)
	if t.dryRuns {
		c.DryRun = v.client.DryRunner()
	}
	if t.measures {
		c.Pages, err = v.client.MeasurePages(cmd.Context())
	}
	return c, err
}

func (t *targetFlags) run(cmd *cobra.Command, v *visit, job func(*visit) (*finding.Cluster, error)) (*finding.Cluster, error) {
	c, err := t.read(cmd, v)
	if err != nil {
		return nil, err
	}
	// On standard input, a snapshot's header names it.
	if v.Snapshot != "-" {
		c.Name = v.Name
	}
	// Both versions have been validated.
	if release, _ := parseKubeVersion(cmp.Or(t.kubeVersion, v.KubeVersion)); release != nil {
		c.SupposeVersion(release)
	}
	t.config.Apply(c)
	c.SetScrubber(t.scrubber)
	v.cluster = c
	defer func() { v.cluster = nil }()
	result, err := runOn(cmd.Context(), c, v.assumed, func(*cluster.Cluster) (*finding.Cluster, error) { return job(v) })
	// Once the cluster could not be read, any other error is likely to follow from that.
	return result, cmp.Or(c.Err(), err)
}

// each is visitAll for a job that is about one cluster, which it finds described in t: a live one's client,
// the assumptions, and the context's namespace if the flag was not set.
func (t *targetFlags) each(cmd *cobra.Command, job func(*cluster.Cluster) (*finding.Cluster, error)) ([]*finding.Cluster, error) {
	if t.members == nil {
		if err := t.choose(cmd, whatIsInstalled); err != nil {
			return nil, err
		}
	}
	if len(t.members) > 1 {
		return nil, errors.New(cmd.CommandPath() + " is about one cluster, and these are named: " + namesOf(t.members))
	}
	return t.visitAll(cmd, func(v *visit) (*finding.Cluster, error) {
		t.client, t.assumed, t.namespace = v.client, v.assumed, v.namespace
		return job(v.cluster)
	})
}

func runOn(ctx context.Context, c *cluster.Cluster, assumed *assumptions, job func(*cluster.Cluster) (*finding.Cluster, error)) (*finding.Cluster, error) {
	warnings, err := assumed.layOver(ctx, c)
	if err != nil {
		return nil, err
	}
	c.FillIn()
	result, err := job(c)
	if err != nil {
		return nil, err
	}
	result.Findings = append(result.Findings, warnings...)
	finish(c, result)
	return result, nil
}
