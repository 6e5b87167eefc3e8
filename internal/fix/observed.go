package fix

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render"
)

// observedErrors are what `why` says of the subjects. A check alone does not see a crash, or the Service of a workload.
func observedErrors(ctx context.Context, job Job, subjects []diagnose.Subject) ([]finding.Finding, error) {
	t := job.Target.Clone()
	result, err := diagnose.Why(ctx, t, subjects, diagnose.Options{Engine: job.Engine, NoLogs: true, SkipNextRestart: true})
	if err != nil {
		return nil, err
	}
	HintInstalled(t, job.Engine.Profiles, result)
	if job.Review != nil {
		if err := job.Review(ctx, &engine.Check{Engine: job.Engine, Target: t, Plan: render.NewPlan(), Result: result}); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(result.Findings, func(found finding.Finding) bool { return !found.IsError() }), nil
}

// mendableServices returns those for which `why` has promised a fix.
func mendableServices(job Job, observed []finding.Finding) (services []kube.Object) {
	for _, found := range observed {
		if found.Object.Kind != "Service" || found.Fix == "" {
			continue
		}
		service := job.Target.Cluster.Get(schema.GroupKind{Kind: "Service"}, found.Object.Namespace, found.Object.Name)
		if service != nil && !slices.Contains(services, service) {
			services = append(services, service)
		}
	}
	return services
}

// addObserved keeps a result from passing while an error stands that no change is about. Where there are changes, an error
// counts only if it is a pod's own, since the others may follow from what was mended.
func (r *Result) addObserved(observed []finding.Finding) {
	isCovered := map[finding.Object]bool{}
	for _, change := range r.Changes {
		for _, object := range change.Objects {
			isCovered[object] = true
		}
	}
	for _, unfixed := range r.Unfixed {
		isCovered[unfixed.Object] = isCovered[unfixed.Object] || unfixed.IsError()
	}
	saysNothing := len(r.Changes) == 0 && r.Errors() == 0
	for _, found := range observed {
		isOnNode := len(found.Pods) > 0 && (found.Stage == finding.Start || found.Stage == finding.Run)
		if !isCovered[found.Object] && (saysNothing || isOnNode) {
			found.Fix = ""
			r.Unfixed = append(r.Unfixed, Unfixed{found, "only the running cluster shows it, so no change can be proved"})
			r.Verdict, r.Before = finding.Blocked, finding.Blocked
		}
	}
}
