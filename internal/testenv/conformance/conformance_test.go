package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/testenv/conformance"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var (
	seedsFlag = flag.String("seeds", "0-59", "the scenarios to run, such as 0-999 or 17,230")
	showFlag  = flag.Bool("show", false, "print the objects of each scenario that disagrees")
)

// run is a scenario with what has been said of it so far.
type run struct {
	*conformance.Scenario
	predicted, diagnosed *finding.Cluster
	// refused holds the API server's answer for each object of the input that it did not take.
	refused       map[finding.Object]string
	verdicts      []finding.Verdict
	failures      []finding.Stage
	disagreements []string
}

// batch is the scenarios that share a control plane. They go through each phase together.
type batch struct {
	plane *controlplane.ControlPlane
	runs  []*run
}

func TestConformance(t *testing.T) {
	seeds, err := conformance.ParseSeeds(*seedsFlag)
	if err != nil {
		t.Fatal(err)
	}
	batches := map[int][]int{}
	for _, seed := range seeds {
		batches[seed/conformance.BatchSize] = append(batches[seed/conformance.BatchSize], seed)
	}
	var counting sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			lines = append(lines, fmt.Sprintf("%5d %s", counts[key], key))
		}
		t.Log("\n" + strings.Join(lines, "\n"))
	})
	for _, number := range slices.Sorted(maps.Keys(batches)) {
		t.Run(fmt.Sprint("batch", number), func(t *testing.T) {
			t.Parallel()
			b := &batch{plane: controlplane.New(t, controlplane.Options{
				APIServerArgs: []string{"--enable-priority-and-fairness=false"},
				// The scheduler overlooks that a victim has gone if it matched only one of the pod's anti-affinity terms.
				RetryUnschedulable: true,
			})}
			for _, seed := range batches[number] {
				b.runs = append(b.runs, &run{
					Scenario: conformance.Generate(seed, b.plane.Version.Minor()), refused: map[finding.Object]string{},
				})
			}
			playNodes(t, b.plane)
			b.run(t, conformance.Defaults(number))
			counting.Lock()
			defer counting.Unlock()
			for _, r := range b.runs {
				r.report(t, counts)
			}
		})
	}
}

func (b *batch) run(t *testing.T, defaults []*unstructured.Unstructured) {
	ctx, start := t.Context(), time.Now()
	done := func(phase string, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", phase, err)
		}
		t.Logf("%4.0f s: %s", time.Since(start).Seconds(), phase)
	}
	done("default classes", b.setUp(ctx, defaults, b.create))
	done("clusters", b.each(func(r *run) error { return b.setUp(ctx, r.Cluster, b.create) }))
	done("earlier installs", b.each(func(r *run) error { return b.setUp(ctx, r.Installed, b.apply) }))
	_, err := b.settle(ctx, func(r *run) []*unstructured.Unstructured { return r.Installed })
	done("settled", err)
	done("rules", b.each(func(r *run) error { return b.setUp(ctx, r.Later, b.apply) }))
	done("rules in force", b.awaitPolicies(ctx))
	done("predicted", b.predict(ctx))
	done("applied what workloads need", b.each(func(r *run) error { return b.install(ctx, r, false) }))
	done("applied workloads", b.each(func(r *run) error { return b.install(ctx, r, true) }))
	settled, err := b.settle(ctx, func(r *run) []*unstructured.Unstructured { return r.Input })
	done("settled", err)
	for _, r := range b.runs {
		if r.predicted != nil {
			r.comparePrediction(settled)
		}
	}
	done("diagnosed", b.diagnose(ctx, settled))
}

func (b *batch) each(do func(*run) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, r := range b.runs {
		group.Go(func() error {
			if err := do(r); err != nil {
				return fmt.Errorf("seed %d: %w", r.Seed, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *batch) predict(ctx context.Context) error {
	v, err := b.newView(ctx)
	if err != nil {
		return err
	}
	for _, r := range b.runs {
		if r.predicted, err = check(ctx, v.clusterOf(r), r.Input); err != nil {
			r.disagree("check fails: %v", err)
		}
	}
	return nil
}

// diagnose asks why of each workload that the API server took. It has no way to know of the others.
func (b *batch) diagnose(ctx context.Context, settled *state) error {
	v, err := b.newView(ctx)
	if err != nil {
		return err
	}
	for _, r := range b.runs {
		accepted := slices.DeleteFunc(slices.Clone(r.Input), func(object *unstructured.Unstructured) bool {
			return !conformance.IsWorkload(object.GetKind()) || r.refused[nameOf(object)] != ""
		})
		var arguments []string
		for _, object := range accepted {
			arguments = append(arguments, strings.ToLower(object.GetKind())+"/"+object.GetName())
		}
		if len(arguments) == 0 {
			continue
		}
		if r.diagnosed, err = why(ctx, v.clusterOf(r), r.Name, arguments); err != nil {
			r.disagree("why fails: %v", err)
			continue
		}
		for _, object := range accepted {
			r.compareWorkload("why", r.diagnosed, nameOf(object), settled.outcomeOf(object))
		}
	}
	return nil
}

// report fails the test if the scenario disagrees, and counts it.
func (r *run) report(t *testing.T, counts map[string]int) {
	counts["scenarios"]++
	if r.diagnosed != nil {
		counts["scenarios that why saw"]++
	}
	for _, verdict := range r.verdicts {
		counts["workloads: "+string(verdict)]++
	}
	for _, stage := range slices.Compact(slices.Sorted(slices.Values(r.failures))) {
		counts["real failure at "+string(stage)]++
	}
	for _, trait := range r.Traits {
		counts["with "+trait]++
	}
	if len(r.disagreements) == 0 {
		counts["scenarios that agree"]++
		return
	}
	lines := slices.Clone(r.disagreements)
	for command, report := range map[string]*finding.Cluster{"check": r.predicted, "why": r.diagnosed} {
		for i := 0; report != nil && i < len(report.Findings); i++ {
			found := report.Findings[i]
			lines = append(lines, fmt.Sprintf("  %s: %s %s %s: %s", command, found.Severity, found.Code, found.Object, found.Message))
		}
	}
	if *showFlag {
		lines = append(lines, fmt.Sprintf("# cluster\n%s# installed\n%s# later\n%s# input\n%s",
			stream(r.Cluster), stream(r.Installed), stream(r.Later), stream(r.Input)))
	}
	t.Errorf("seed %d (%s):\n%s", r.Seed, strings.Join(r.Traits, ", "), strings.Join(lines, "\n"))
}

func TestASeedAlwaysGivesTheSameScenario(t *testing.T) {
	for seed := range 100 {
		if minor := kube.Embedded.Minor(); !reflect.DeepEqual(conformance.Generate(seed, minor), conformance.Generate(seed, minor)) {
			t.Errorf("seed %d gives two scenarios", seed)
		}
	}
}
