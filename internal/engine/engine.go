// Package engine runs a check of one cluster as a list of stages. The commands' jobs take an engine, and it knows none of them.
package engine

import (
	"context"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/scrub"
	"github.com/willrun/willrun/internal/simulate"
)

// Engine holds what a check needs besides its cluster and its input. It keeps nothing of a check, so it can run several at
// once, each on a target of its own. Two engines share only what both are given.
type Engine struct {
	// Profiles describe operators and platforms. They must be set.
	Profiles *profile.Set
	// Scrubber is shown every secret that a check reads. It may be nil.
	Scrubber *scrub.Scrubber
	// Kyverno evaluates Kyverno's policies. Without it they are gaps.
	Kyverno *kyverno.Command
	// Images is nil unless the user lets willrun ask registries.
	Images surroundings.ImageReader
	// OnProgress may be nil.
	OnProgress func(Progress)
}

// Open reads a cluster for this engine's checks.
func (e *Engine) Open(ctx context.Context, options target.Options) (*target.Target, error) {
	t, err := target.Open(ctx, options, e.Scrubber)
	if err != nil {
		return nil, err
	}
	t.Surroundings.Images = e.Images
	return t, nil
}

// Recomputer answers for a target's installed workloads what Check answers for an input. Its goroutines end with ctx.
func (e *Engine) Recomputer(ctx context.Context, t *target.Target) (*simulate.Recomputer, error) {
	return simulate.NewRecomputer(ctx, t.Cluster, e.simulation(t))
}

func (e *Engine) simulation(t *target.Target) simulate.Options {
	return simulate.Options{Surroundings: &t.Surroundings, Profiles: e.Profiles, Kyverno: e.Kyverno}
}
