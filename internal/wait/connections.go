package wait

import (
	"context"
	"slices"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
)

// addConnections counts as unfinished each object that is not connected, or whose own status is not ready.
func (w *waiter) addConnections(ctx context.Context, t *target.Target, seen *observation) (err error) {
	scope := diagnose.Scope{}
	for _, subject := range w.Subjects {
		if subject.Kind == "" {
			scope.Namespaces = append(scope.Namespaces, subject.Namespace)
		}
	}
	if w.command != nil {
		scope.MadeSince = w.begun
	}
	seen.hasConnections, err = diagnose.AddConnections(ctx, t, seen.selection, scope, diagnose.Options{Engine: w.Engine}, seen.result)
	if w.Ignore != nil {
		w.Ignore(seen.result)
	}
	for _, found := range seen.result.Findings {
		isOpen := (found.Stage == finding.Connect || found.StandIn.Workload.Name != "") && (found.IsError() || found.MayClear != "")
		if isOpen && !slices.Contains(seen.unfinished, found.Object) {
			seen.unfinished = append(seen.unfinished, found.Object)
		}
	}
	return err
}
