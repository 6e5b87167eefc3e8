package simulate

import (
	"context"
	"encoding/json"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/render"
)

// mostRehearsals allows for a mutation of a workload, of its ReplicaSet and of its pods, for their validation, and for
// what a refusal brings to light. A request that is still new after them gets a call of its own.
const mostRehearsals = 8

// rehearse installs the plan into copies of the cluster, so that the kyverno command, which is slow to start, gets
// the requests together. The real run then finds its answers waiting.
func rehearse(ctx context.Context, c *cluster.Cluster, plan *render.Plan, options Options) error {
	if !options.Kyverno.Exists() || !kyverno.HasPolicies(c) && !bringsKyvernoPolicies(plan) {
		return nil
	}
	if around := options.Surroundings; around.DryRun != nil {
		around.DryRun = askedOnce(around.DryRun)
	}
	for range mostRehearsals {
		if learned, err := rehearseOnce(ctx, c.Clone(), plan, options); err != nil || !learned {
			return err
		}
	}
	return nil
}

func rehearseOnce(ctx context.Context, c *cluster.Cluster, plan *render.Plan, options Options) (learned bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options.Surroundings = new(options.Surroundings.Clone())
	options.Surroundings.Images = nil
	s, err := begin(ctx, c, plan, options)
	if err != nil {
		return false, err
	}
	return s.kyverno.Rehearse(ctx, func() error {
		if err := s.Install(); err != nil {
			return err
		}
		_, err := s.CheckWorkloads()
		return err
	})
}

func bringsKyvernoPolicies(plan *render.Plan) bool {
	for _, step := range plan.Steps {
		for _, written := range step.Objects {
			if kyverno.IsPolicy(written.GVK.GroupKind()) {
				return true
			}
		}
	}
	return false
}

// askedOnce spares the API server the rehearsals, and gives each of them the same pod back.
func askedOnce(dryRun surroundings.DryRunner) surroundings.DryRunner {
	results := map[string]surroundings.DryRunResult{}
	return func(ctx context.Context, request surroundings.DryRunRequest) (surroundings.DryRunResult, error) {
		key, err := json.Marshal(request)
		if err != nil {
			return surroundings.DryRunResult{}, err
		}
		result, known := results[string(key)]
		if !known {
			if result, err = dryRun(ctx, request); err != nil {
				return result, err
			}
			results[string(key)] = result
		}
		if result.Object != nil {
			result.Object = result.Object.DeepCopyObject().(kube.Object)
		}
		return result, nil
	}
}

// Rehearse has the kyverno command judge the pods of many workloads together, before they are recomputed one by one.
func (r *Recomputer) Rehearse(objects []kube.Object) error {
	s := r.simulation
	if !r.hasKyverno || !kyverno.HasPolicies(s.cluster) {
		return nil
	}
	admitAll := func() error { return r.admit(objects) }
	for range mostRehearsals {
		if learned, err := s.kyverno.Rehearse(s.ctx, admitAll); err != nil || !learned {
			return err
		}
	}
	return nil
}
