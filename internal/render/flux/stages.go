package flux

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// applier is the ResourceManager of fluxcd/pkg/ssa, with which kustomize-controller and Flux Operator send objects.
type applier struct {
	// group begins the labels and annotations that steer it.
	group string
	as    install.Identity
	how   install.Apply
	// earlyKinds have a stage of their own, before the other objects.
	earlyKinds map[schema.GroupKind]struct{}
	ignored    ignoreRules
}

func newApplier(group string, c *controller, as install.Identity, force bool) applier {
	how := install.Apply{Method: install.ServerSide, Manager: c.name, ForceConflicts: true, Force: force}
	for _, manager := range slices.Concat([]string{"kubectl"}, c.flags["override-manager"]) {
		how.TakesOver = append(how.TakesOver, install.Takeover{Manager: manager, Prefix: true, Operation: "Apply"},
			install.Takeover{Manager: manager, Prefix: true, Operation: "Update"})
	}
	for _, manager := range []string{"before-first-apply", c.name} {
		how.TakesOver = append(how.TakesOver, install.Takeover{Manager: manager, Prefix: true, Operation: "Update"})
	}
	// A controller with a list that does not parse would not start.
	earlyKinds, _ := utils.ParseGroupKindSet(c.flag("custom-apply-stage-kinds"))
	return applier{group: group, as: as, how: how, earlyKinds: earlyKinds}
}

// isMarked reports whether an object has one of the switches, which may be a label or an annotation.
func isMarked(object *manifest.Object, key, value string) bool {
	label := gjson.GetBytes(object.JSON, "metadata.labels."+gjson.Escape(key)).Str
	return strings.EqualFold(label, value) || strings.EqualFold(object.Annotation(key), value)
}

func isMarkedLive(object kube.Object, key, value string) bool {
	return strings.EqualFold(object.GetLabels()[key], value) || strings.EqualFold(object.GetAnnotations()[key], value)
}

func (a applier) isExcluded(object *manifest.Object) bool {
	return isMarked(object, a.group+"/reconcile", "disabled") || isMarked(object, a.group+"/ssa", "ignore")
}

func (a applier) isExcludedLive(object kube.Object) bool {
	return isMarkedLive(object, a.group+"/reconcile", "disabled") || isMarkedLive(object, a.group+"/ssa", "ignore")
}

// steps follows ApplyAllStaged. The last step may be empty.
func (a applier) steps(objects []*manifest.Object) []install.Step {
	steps := make([]install.Step, 4)
	for _, object := range objects {
		if stage := a.stageOf(object); !a.isExcluded(object) {
			steps[stage].Objects = append(steps[stage].Objects, object)
		}
	}
	for i := range steps {
		step := &steps[i]
		step.Namespace, step.DryRun, step.As, step.Apply = "default", true, a.as, a.how
		step.Override, step.Amend, step.Prepare = a.override, a.amend, a.prepare
	}
	return steps
}

func (a applier) stageOf(object *manifest.Object) int {
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(object.GVK)
	switch {
	case utils.IsClusterDefinition(kind):
		return 0
	case utils.IsClassDefinition(kind):
		return 1
	case utils.IsCustomStage(kind, a.earlyKinds):
		return 2
	}
	return 3
}

func (a applier) override(object *manifest.Object, how *install.Apply) {
	how.Force = how.Force || isMarked(object, a.group+"/force", "enabled")
	if isMarked(object, a.group+"/ssa", "merge") {
		how.TakesOver = nil
	}
	// The normalizer passes the kinds that client-go knows through their Go types, except for roles.
	if scheme.Scheme.Recognizes(object.GVK) && object.GVK.Kind != "Role" && object.GVK.Kind != "ClusterRole" {
		how.Unknown = install.DropUnknown
	}
}

// amend reads the switches that the object in the cluster has.
func (a applier) amend(object *manifest.Object, live kube.Object, how *install.Apply) (amendment install.Amendment) {
	how.Force = how.Force || isMarkedLive(live, a.group+"/force", "enabled")
	if isMarkedLive(live, a.group+"/ssa", "merge") {
		how.TakesOver = nil
	}
	if a.isExcludedLive(live) || isMarked(object, a.group+"/ssa", "ifnotpresent") {
		amendment.IfExists = install.Keep
	}
	return amendment
}

func (a applier) prepare(sent *unstructured.Unstructured, live kube.Object) {
	// It fails only for an object that the API server would refuse too.
	_ = normalize.UnstructuredList([]*unstructured.Unstructured{sent})
	unstructured.RemoveNestedField(sent.Object, "metadata", "creationTimestamp")
	utils.RemoveCABundleFromCRD(sent)
	a.ignored.keepLive(sent, live)
}
