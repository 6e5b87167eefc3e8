package engine

import (
	"context"
	"time"

	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/simulate"
)

// Connections is the stage connect for objects that are installed in the target.
func (e *Engine) Connections(ctx context.Context, t *target.Target, objects []kube.Object, now time.Time) (simulate.Causes, error) {
	return simulate.Connections(ctx, t.Cluster, e.simulation(t), objects, now)
}
