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
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render"
)

// Hint is a stage that gives each finding that has a remedy its summary. It renders nothing, and so proves nothing.
func Hint(_ context.Context, check *engine.Check) error {
	hint(sceneOf(check.Target.Cluster, check.Plan, check.Result, false), check.Result)
	return nil
}

// HintInstalled is Hint for findings about what is in the cluster.
func HintInstalled(t *target.Target, result *finding.Cluster) {
	c := t.Cluster
	scene := sceneOf(c, &render.Plan{}, result, false)
	scene.Installed, scene.Workloads = c, slices.DeleteFunc(slices.Clone(result.Workloads), func(w finding.Workload) bool {
		return !slices.ContainsFunc(scene.Findings, func(found finding.Finding) bool { return found.Object == w.Object })
	})
	scene.Object = func(name finding.Object) *manifest.Object {
		for _, group := range []string{appsv1.GroupName, batchv1.GroupName, corev1.GroupName} {
			if kind := (schema.GroupKind{Group: group, Kind: name.Kind}); len(kube.BuiltInVersions(kind)) > 0 && name.Kind != "Namespace" {
				object, _ := installedObject(c.Get(kind, name.Namespace, name.Name)) // Without it there is just no hint.
				return object
			}
		}
		return nil
	}
	scene.IsManaged = func(name finding.Object) bool { return isVendors(scene.Object(name)) }
	hint(scene, result)
}

func hint(scene propose.Input, result *finding.Cluster) {
	for _, r := range propose.Remedies(scene) {
		for i := range result.Findings {
			found := &result.Findings[i]
			// The advice on a mistyped value says where it is written, which a remedy does not know.
			if found.Code == finding.WrongType && found.Value != "" {
				continue
			}
			if found.Fix == "" && slices.ContainsFunc(r.Answers, func(answer finding.Finding) bool {
				return answer.Object == found.Object && answer.Message == found.Message
			}) {
				found.Fix = prose.Sentence(r.Summary)
			}
		}
	}
}
