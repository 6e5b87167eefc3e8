// Package target opens the cluster that a check is about, and lays the user's assumptions over it.
package target

import (
	"cmp"
	"context"
	"io"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/scrub"
)

// Options say which cluster to open, and what the user knows or supposes of it.
type Options struct {
	// Name replaces the cluster's own, unless it is "".
	Name string
	// Snapshot is the path of a file or folder, or "-" for Stdin. It is read if there is no Client.
	Snapshot string
	Stdin    io.Reader

	Client *live.Client
	// Source answers in the place of the Client, as a cache of watches does. The API server then judges no request.
	Source cluster.Source
	// Namespace is where a kind is listed that the Client may not list across the cluster.
	Namespace string
	// DryRun lets the Client's API server judge the pods too, and MeasurePages has it list every object for its size.
	DryRun, MeasurePages bool

	// Version replaces the cluster's, unless it is nil.
	Version *version.Version
	// Config may be nil.
	Config      *config.Config
	Assumptions Assumptions
}

// Target is a cluster as a check sees it. One goroutine uses it at a time.
type Target struct {
	Cluster *cluster.Cluster
	// Assumptions have been laid over the cluster, and Warnings are about them.
	Assumptions Assumptions
	Warnings    []finding.Finding
}

// Open reads a snapshot whole. A live cluster is fetched as it is read, until ctx ends. The scrubber may be nil.
func Open(ctx context.Context, options Options, scrubber *scrub.Scrubber) (*Target, error) {
	t := &Target{Assumptions: options.Assumptions}
	if err := t.read(ctx, options); err != nil {
		return nil, err
	}
	c := t.Cluster
	c.Name = cmp.Or(options.Name, c.Name)
	if options.Version != nil {
		c.SupposeVersion(options.Version)
	}
	if options.Config != nil {
		options.Config.Apply(c)
	}
	c.SetScrubber(scrubber)
	var err error
	if t.Warnings, err = t.layOver(ctx, options.Assumptions); err != nil {
		return nil, t.RootCause(err)
	}
	c.FillIn()
	return t, nil
}

func (t *Target) read(ctx context.Context, options Options) (err error) {
	client := options.Client
	switch {
	case client == nil:
		t.Cluster, err = snapshot.Load(options.Snapshot, options.Stdin)
		return err
	case options.Source != nil:
		t.Cluster = cluster.FromSource(client.Name, client.Version, client.APIs, options.Source)
		t.Cluster.GitVersion = client.GitVersion
	default:
		t.Cluster = client.Source(ctx).Cluster()
	}
	t.Cluster.AddHomes(options.Namespace)
	if options.DryRun {
		t.Cluster.DryRun = client.DryRunner()
	}
	if options.MeasurePages {
		t.Cluster.Pages, err = client.MeasurePages(ctx)
	}
	return err
}

// Clone returns a copy for a trial. It has no Warnings, since those are reported once, with the original.
func (t *Target) Clone() *Target {
	return &Target{Cluster: t.Cluster.Clone(), Assumptions: t.Assumptions}
}

// RootCause returns the error to report for some work on the target, or nil. Once the cluster could not be read, no result
// holds, and any other error is likely to follow from that. Only work that still runs away is more urgent.
func (t *Target) RootCause(err error) error {
	return cmp.Or(limit.Runaway(err), t.Cluster.Err(), err)
}
