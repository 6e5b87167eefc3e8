package simulate

import (
	"context"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// Recomputer answers for workloads that are installed what a Simulation answers for an input. Each answer is an
// experiment on one workload, which leaves the cluster as it was.
type Recomputer struct {
	simulation   *Simulation
	hasKyverno   bool
	surroundings *surroundings.Surroundings
}

// Causes are what stands in the way of a workload's pods.
type Causes struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// NewRecomputer returns a recomputer whose goroutines end with ctx.
func NewRecomputer(ctx context.Context, c *cluster.Cluster, options Options) (*Recomputer, error) {
	s, err := newSimulation(ctx, c, &render.Plan{}, options)
	return &Recomputer{s, options.Kyverno.Exists(), options.Surroundings}, err
}

// Autoscaler names what adds nodes to the cluster, or is "".
func (r *Recomputer) Autoscaler() string { return r.simulation.manager.Autoscaler() }

// Now gives the causes for the pods that are missing, wait for a node, or have not started.
func (r *Recomputer) Now(object kube.Object) (Causes, error) {
	return causesIn(r.simulation.manager.Now(object))
}

// AtRestart gives the causes for the pods that would replace those that it has.
func (r *Recomputer) AtRestart(object kube.Object) (Causes, error) {
	return causesIn(r.simulation.manager.AtRestart(object))
}

// Eventually is Now once what passes by itself has passed.
func (r *Recomputer) Eventually(object kube.Object) (Causes, error) {
	return causesIn(r.simulation.manager.Eventually(object))
}

func causesIn(result workload.Result, err error) (Causes, error) {
	return Causes{result.Findings, result.Gaps}, err
}

// Foresee judges workloads that an installed operator would make now.
func (r *Recomputer) Foresee(predictions []*profile.Prediction) (predicted []Predicted, gaps []finding.Gap, err error) {
	s := r.simulation
	before := *s.result
	defer func() { *s.result = before }()
	err = s.manager.Try(func() error {
		predicted, err = s.checkWith(predictions)
		return err
	})
	return predicted, slices.Clone(s.result.Gaps[len(before.Gaps):]), err
}
