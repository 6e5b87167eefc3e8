package simulate

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
)

// AskAhead sends the dry runs of many workloads' next pods side by side. The runner remembers the answers, and
// a request that fails here fails again in its turn.
func (r *Recomputer) AskAhead(objects []kube.Object) error {
	s, dryRun := r.simulation, r.surroundings.DryRun
	if dryRun == nil || len(objects) < 2 {
		return nil
	}
	var requests []surroundings.DryRunRequest
	r.surroundings.DryRun = func(_ context.Context, request surroundings.DryRunRequest) (surroundings.DryRunResult, error) {
		requests = append(requests, request)
		return surroundings.DryRunResult{Unsent: "it is sent later"}, nil
	}
	_, err := s.kyverno.Rehearse(s.ctx, func() error { return r.admit(objects) })
	if r.surroundings.DryRun = dryRun; err != nil {
		return err
	}
	// After one failure the rest are not sent, so that they do not each wait out the time limit.
	group, failed := errgroup.WithContext(s.ctx)
	group.SetLimit(cluster.Lookups)
	for _, request := range requests {
		group.Go(func() (err error) {
			if failed.Err() == nil {
				_, err = dryRun(s.ctx, request)
			}
			return err
		})
	}
	_ = group.Wait()
	return s.ctx.Err()
}

// admit has admission judge the next pods of workloads. One that fails here fails again in its turn, and is reported then.
func (r *Recomputer) admit(objects []kube.Object) error {
	for _, object := range objects {
		_ = r.simulation.manager.Admit(object)
	}
	return r.simulation.ctx.Err()
}
