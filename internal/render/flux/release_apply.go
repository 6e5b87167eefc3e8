package flux

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// hasHelm3Defaults is true of helm-controller before 1.5, and of one that is told to behave so.
func (c *controller) hasHelm3Defaults() bool {
	on, _ := c.gate("UseHelm3Defaults")
	return on || c.isBefore(1, 5)
}

// methodOf follows helm-controller's Install and Upgrade. An upgrade keeps the release's method by default.
func (r *reconciler) methodOf(action helmAction, upgrade bool, stored install.Release) install.Method {
	switch lastMethod := r.env.Cluster.Target.LastMethod; {
	case r.controller.isBefore(1, 5) || action.ServerSideApply == false || action.ServerSideApply == "disabled":
		return install.HelmPatch
	case action.ServerSideApply == true || action.ServerSideApply == "enabled":
		return install.ServerSide
	case upgrade && lastMethod != nil:
		return lastMethod(stored)
	case r.controller.hasHelm3Defaults():
		return install.HelmPatch
	}
	return install.ServerSide
}

// releaseApply forces conflicts server-side. Only client-side does force count, and replace the objects.
func releaseApply(method install.Method, force bool) install.Apply {
	return install.Apply{Method: method, Manager: helmController, ForceConflicts: true, ForceReplace: force && method != install.ServerSide}
}

// crdPolicy returns Create, CreateReplace or Skip.
func (r *reconciler) crdPolicy(action helmAction) string {
	if action.SkipCRDs && action.CRDs == "" {
		r.env.Out.AddWarning(finding.InstallerSettingIgnored, r.resource.Identity(), r.resource.Locate("spec.install.skipCRDs"),
			"helm-controller no longer reads spec.install.skipCRDs, and installs the CRDs; set spec.install.crds to Skip")
	}
	return cmp.Or(action.CRDs, "Create")
}

// crdStep is the controller's own applyCRDs, which takes the place of Helm's. Server-side, even Create changes a CRD that exists.
func crdStep(rendered *helm.Rendered, step install.Step, policy string, method install.Method, owner install.Key) (install.Step, error) {
	if step.Apply = releaseApply(method, false); policy == "CreateReplace" && method == install.HelmPatch {
		step.Apply.Method = install.Replace
	}
	switch {
	case policy == "Skip":
		step.IfExists = install.Skip
	case policy == "Create" && method == install.HelmPatch:
		step.IfExists = install.Keep
	default:
		step.IfExists = install.Update
	}
	var err error
	definitions := slices.DeleteFunc(slices.Clone(step.Objects), func(object *manifest.Object) bool { return !install.IsCRD(object) })
	step.Objects, err = rendered.WithMetadata(definitions, ownerLabels(owner), nil)
	return step, err
}

// replacedRelease returns the uninstall that comes first if the release's name, namespaces or chart change.
func (r *reconciler) replacedRelease(spec helmReleaseSpec, release install.Release, storage, chart string) (install.Step, bool) {
	if !r.runsFlux() {
		return install.Step{}, false
	}
	live := r.env.Cluster.Live(r.resource.Key)
	if live == nil {
		return install.Step{}, false
	}
	old, oldStorage, isInstalled := installedRelease(live)
	oldChart := gjson.GetBytes(live.JSON, "status.history.0.chartName").Str
	isRenamed := oldChart != chart && !redact.Is(oldChart) && spec.Upgrade.ChartNameChangeStrategy != "InPlaceUpdate"
	return uninstallStep(live, old), isInstalled && (old != release || oldStorage != storage || isRenamed)
}

// testSteps are those of the tests whose failure fails the release.
func (r *reconciler) testSteps(test helmTest, rendered *helm.Rendered, namespace string) []install.Step {
	if !test.Enable || test.IgnoreFailures {
		return nil
	}
	names := map[bool][]string{}
	for _, filter := range test.Filters {
		names[filter.Exclude] = append(names[filter.Exclude], filter.Name)
	}
	steps := helm.TestSteps(slices.DeleteFunc(slices.Clone(rendered.Hooks), func(hook helm.Hook) bool {
		return slices.Contains(names[true], hook.Name) || len(names[false]) > 0 && !slices.Contains(names[false], hook.Name)
	}), namespace)
	if len(steps) > 0 {
		r.addUnmodelled(r.resource.Object, r.resource.Key, "spec.test", "the pods of the tests are checked, but not whether they pass")
	}
	return steps
}
