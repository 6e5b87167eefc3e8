package render

import (
	"cmp"
	"slices"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// helmInstall is how Helm is told to install a rendered chart.
type helmInstall struct {
	// recordedIn is the namespace of the release's Secret, where that is not known to exist.
	recordedIn                              string
	createNamespace, noHooks, takeOwnership bool
	// crds says what becomes of the objects in the crds folder.
	crds install.Existing
}

// releaseJob is the render of a real install, which sees the cluster as the steps so far leave it.
func (r *renderer) releaseJob(chart *source.Chart, release install.Release, layers []valueLayer) chartJob {
	upgrade := r.target.Installed != nil && r.target.Installed(release)
	return chartJob{chart: chart, layers: layers, release: release, upgrade: upgrade, target: r.target}
}

// addRelease adds the steps of Helm's action.Install or action.Upgrade.
func (r *renderer) addRelease(job chartJob, rendered *renderedChart, action helmInstall) error {
	release := job.release
	r.addStep(install.Step{Objects: rendered.crds, Namespace: release.Namespace, IfExists: action.crds})
	if action.createNamespace {
		namespace, err := newNamespace(release.Namespace, map[string]string{"name": release.Namespace}, nil,
			cmp.Or(job.ownerAt, manifest.Source{File: "--create-namespace"}))
		if err != nil {
			return err
		}
		r.addStep(install.Step{Objects: []*manifest.Object{namespace}, IfExists: install.Keep})
	}
	hooks, before, after := rendered.hooks, releasev1.HookPreInstall, releasev1.HookPostInstall
	if job.upgrade {
		before, after = releasev1.HookPreUpgrade, releasev1.HookPostUpgrade
	}
	if action.noHooks {
		hooks = nil
	}
	labels, annotations := release.Marks()
	owned, err := withMetadata(rendered.objects, labels, annotations)
	if err != nil {
		return err
	}
	r.addHooks(hooks, before, release.Namespace)
	r.addStep(install.Step{Objects: owned, Namespace: release.Namespace, Ordered: true, Release: &release, TakeOwnership: action.takeOwnership, RecordedIn: action.recordedIn})
	r.addHooks(hooks, after, release.Namespace)
	return nil
}

// addHooks follows Helm's execHook: by weight, then by name, and those that succeeded are deleted after the last.
func (r *renderer) addHooks(all []chartHook, event releasev1.HookEvent, namespace string) {
	hooks := slices.DeleteFunc(slices.Clone(all), func(hook chartHook) bool { return !slices.Contains(hook.Events, event) })
	slices.SortStableFunc(hooks, func(a, b chartHook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	var succeeded []*manifest.Object
	for i, hook := range hooks {
		step := install.Step{Objects: []*manifest.Object{hook.object}, Namespace: namespace, Ordered: true, Hook: string(event), IfExists: install.Fail}
		switch {
		case isCRD(hook.object):
			// Helm never deletes a CRD; it applies the hook over the one that exists.
			step.IfExists = install.Update
		case len(hook.DeletePolicies) == 0 || slices.Contains(hook.DeletePolicies, releasev1.HookBeforeHookCreation):
			step.IfExists = install.Recreate
		}
		if slices.Contains(hook.DeletePolicies, releasev1.HookSucceeded) && !isCRD(hook.object) {
			succeeded = append(succeeded, hook.object)
		}
		if i == len(hooks)-1 {
			step.Delete = succeeded
		}
		r.addStep(step)
	}
}
