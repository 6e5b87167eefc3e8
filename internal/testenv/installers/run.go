package installers

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/willrun/willrun/internal/testenv/conformance"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var (
	seedsFlag = flag.String("seeds", "", "the scenarios to run, such as 0-299 or 17,230 (default: a few)")
	showFlag  = flag.Bool("show", false, "print the objects of each scenario that disagrees")
)

// batchSize is how many seeds share a control plane, with a namespace and a node port each.
const batchSize = 50

// run is a scenario with what has been said of it so far.
type run struct {
	*Scenario
	application Application
	// predictions and refusal are about the commit at hand.
	predictions   []prediction
	refusal       string
	outcomes      []string
	disagreements []string
}

// batch is the scenarios that share a control plane. They go through each phase together.
type batch struct {
	*cluster
	runs []*run
}

// Run holds `check` against an installer, on the seeds of the flag -seeds, or else on the given ones.
func Run(t *testing.T, installer Installer, defaultSeeds string) {
	if *seedsFlag != "" {
		defaultSeeds = *seedsFlag
	}
	seeds, err := conformance.ParseSeeds(defaultSeeds)
	if err != nil {
		t.Fatal(err)
	}
	batches, counts := map[int][]int{}, map[string]int{}
	for _, seed := range seeds {
		batches[seed/batchSize] = append(batches[seed/batchSize], seed)
	}
	for _, number := range slices.Sorted(maps.Keys(batches)) {
		t.Run(fmt.Sprint("batch", number), func(t *testing.T) {
			plane := controlplane.New(t, controlplane.Options{APIServerArgs: []string{"--enable-priority-and-fairness=false"}})
			b := &batch{cluster: newCluster(t, plane)}
			installer.Start(t, plane)
			for _, seed := range batches[number] {
				s := Generate(seed)
				b.runs = append(b.runs, &run{Scenario: s, application: installer.Prepare(t, s)})
			}
			b.run(t)
			for _, r := range b.runs {
				r.report(t, counts)
			}
		})
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%5d %s", counts[key], key))
	}
	t.Log("\n" + strings.Join(lines, "\n"))
}

func (b *batch) run(t *testing.T) {
	ctx, start := t.Context(), time.Now()
	done := func(phase string, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", phase, err)
		}
		t.Logf("%4.0f s: %s", time.Since(start).Seconds(), phase)
	}
	done("set up", b.each(ctx, func(r *run) error { return b.create(ctx, r.Name, r.Setup) }))
	for commit := range 2 {
		if commit > 0 {
			done("edited", b.each(ctx, func(r *run) error { return b.edit(ctx, r.Scenario) }))
		}
		done("settled", b.settle(ctx))
		done("predicted", b.predict(t, commit))
		done("installed", b.each(ctx, func(r *run) (err error) {
			r.refusal, err = r.application.Install(ctx, commit)
			return err
		}))
		done("settled", b.settle(ctx))
		done("compared", b.compare(ctx, commit))
	}
}

func (b *batch) each(ctx context.Context, do func(*run) error) error {
	var group errgroup.Group
	group.SetLimit(10)
	for _, r := range b.runs {
		group.Go(func() error {
			if err := do(r); err != nil {
				return fmt.Errorf("seed %d: %w", r.Seed, err)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// report fails the test if the scenario disagrees, and counts it.
func (r *run) report(t *testing.T, counts map[string]int) {
	counts["scenarios"]++
	for _, outcome := range r.outcomes {
		counts[outcome]++
	}
	if len(r.disagreements) == 0 {
		counts["scenarios that agree"]++
		return
	}
	if *showFlag {
		r.disagreements = append(r.disagreements, r.String())
	}
	t.Errorf("seed %d (%s):\n%s", r.Seed, strings.Join(r.Traits, ", "), strings.Join(r.disagreements, "\n"))
}
