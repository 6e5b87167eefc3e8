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
	"github.com/willrun/willrun/internal/cluster/surroundings"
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
	Cluster      *cluster.Cluster
	Surroundings surroundings.Surroundings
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
		t.supposeVersion(options.Version)
	}
	if options.Config != nil {
		t.Surroundings.Settings = options.Config.SettingsFor(c.Name)
	}
	t.Surroundings.SetScrubber(c, scrubber)
	var err error
	if t.Warnings, err = t.layOver(ctx, options.Assumptions); err != nil {
		return nil, t.RootCause(err)
	}
	t.Surroundings.Notes = append(t.Surroundings.Notes, c.FillIn()...)
	return t, nil
}

func (t *Target) read(ctx context.Context, options Options) (err error) {
	client := options.Client
	switch {
	case client == nil:
		t.Cluster, t.Surroundings, err = snapshot.Load(options.Snapshot, options.Stdin)
		return err
	case options.Source != nil:
		t.Cluster = cluster.FromSource(client.Name, client.Version, client.APIs, options.Source)
		t.Cluster.GitVersion = client.GitVersion
	default:
		t.Cluster = client.Source(ctx).Cluster()
		t.Surroundings.Live, t.Surroundings.Gaps = true, live.DiscoveryGaps(client.Undiscovered)
	}
	t.Cluster.FallBackTo(options.Namespace)
	if options.DryRun {
		t.Surroundings.DryRun, t.Surroundings.Review = client.DryRunner(), client.Reviewer()
	}
	if options.MeasurePages {
		t.Surroundings.Pages, err = client.MeasurePages(ctx)
	}
	return err
}

func (t *Target) supposeVersion(release *version.Version) {
	// An API server of another release would give the wrong answers.
	if t.Surroundings.Live && release.Minor() != t.Cluster.Version.Minor() {
		t.Surroundings.DryRun = nil
	}
	t.Cluster.SupposeVersion(release)
}

// Clone returns a copy for a trial. It has no Warnings, since those are reported once, with the original.
func (t *Target) Clone() *Target {
	return &Target{Cluster: t.Cluster.Clone(), Surroundings: t.Surroundings.Clone(), Assumptions: t.Assumptions}
}

// RootCause returns the error to report for some work on the target, or nil. Once the cluster could not be read, no result
// holds, and any other error is likely to follow from that. Only work that still runs away is more urgent.
func (t *Target) RootCause(err error) error {
	return cmp.Or(limit.Runaway(err), t.Cluster.Err(), err)
}
