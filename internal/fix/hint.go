package fix

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/propose"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render"
)

// Hint is a stage that gives each finding that has a remedy its summary. It renders nothing, and so proves nothing.
func Hint(_ context.Context, check *engine.Check) error {
	hint(inputOf(check.Target, check.Plan, check.Result, false), check.Result)
	return nil
}

// HintInstalled is Hint for findings about what is in the cluster.
func HintInstalled(t *target.Target, profiles *profile.Set, result *finding.Cluster) {
	c := t.Cluster
	input := inputOf(t, &render.Plan{}, result, false)
	input.Installed, input.Profiles = c, profiles
	input.Workloads = slices.DeleteFunc(slices.Clone(result.Workloads), func(w finding.Workload) bool {
		return !slices.ContainsFunc(input.Findings, func(found finding.Finding) bool { return found.Object == w.Object })
	})
	input.Object = func(name finding.Object) *manifest.Object {
		for _, group := range []string{appsv1.GroupName, batchv1.GroupName, corev1.GroupName} {
			if kind := (schema.GroupKind{Group: group, Kind: name.Kind}); len(kube.BuiltInVersions(kind)) > 0 && name.Kind != "Namespace" {
				object, _ := installedObject(c.Get(kind, name.Namespace, name.Name)) // Without it there is just no hint.
				return object
			}
		}
		return nil
	}
	input.IsManaged = func(name finding.Object) bool { return isManaged(input.Object(name)) }
	hint(input, result)
}

func hint(input propose.Input, result *finding.Cluster) {
	for _, r := range propose.Remedies(input) {
		for i := range result.Findings {
			found := &result.Findings[i]
			// The advice on a mistyped value says where it is written, which a remedy does not know.
			if found.Code == finding.WrongType && found.Value != "" {
				continue
			}
			isAnswered := slices.ContainsFunc(r.Answers, func(answer finding.Finding) bool { return sameFault(answer, *found) })
			if found.Fix == "" && isAnswered {
				found.Fix = prose.Sentence(r.Summary)
			}
		}
	}
}
