package helm

import (
	"cmp"
	"slices"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Action is how Helm is told to install a rendered chart.
type Action struct {
	// RecordedIn is the namespace of the release's Secret, where that is not known to exist.
	RecordedIn                              string
	CreateNamespace, NoHooks, TakeOwnership bool
	// CRDs says what becomes of the objects in the crds folder.
	CRDs install.Existing
	// NamespaceAdvice says how the user has CreateNamespace set.
	NamespaceAdvice string
	// Apply is how the release's own objects are sent, and As by whom.
	Apply install.Apply
	As    install.Identity
	// Version is Helm's major version, and 0 the one that is built in.
	Version int
	// MaxHistory is how many revisions are kept. With 0, all are.
	MaxHistory int
}

// ReleaseJob is the render of a real install, which sees the cluster as the steps so far leave it.
func ReleaseJob(target install.Target, chart *source.Chart, release install.Release, layers []Layer) Job {
	upgrade := target.Installed != nil && target.Installed(release)
	job := Job{Chart: chart, Layers: layers, Release: release, Upgrade: upgrade, Target: target}
	// Clusters can share the render of a chart that is the same at any revision.
	if upgrade && target.NextRevision != nil && job.Mentions("Revision") {
		job.Revision = target.NextRevision(release)
	}
	return job
}

// Steps are those of Helm's action.Install or action.Upgrade.
func Steps(job Job, rendered *Rendered, action Action) ([]install.Step, error) {
	release := job.Release
	steps := []install.Step{{Objects: rendered.CRDs, Namespace: release.Namespace, IfExists: action.CRDs}}
	if action.CreateNamespace {
		namespace, err := install.NewNamespace(release.Namespace, map[string]string{"name": release.Namespace}, nil,
			cmp.Or(job.OwnerAt, manifest.Source{File: "--create-namespace"}))
		if err != nil {
			return nil, err
		}
		steps = append(steps, install.Step{Objects: []*manifest.Object{namespace}, IfExists: install.Keep})
	}
	hooks, before, after := rendered.Hooks, releasev1.HookPreInstall, releasev1.HookPostInstall
	if job.Upgrade {
		before, after = releasev1.HookPreUpgrade, releasev1.HookPostUpgrade
	}
	if action.NoHooks {
		hooks = nil
	}
	if rendered.IsRough && !job.Upgrade {
		// A new object comes out the same either way, and this needs no merge schema.
		action.Apply.Method = install.HelmPatch
	}
	labels, annotations := release.Marks()
	owned, err := rendered.WithMetadata(rendered.Objects, labels, annotations)
	if err != nil {
		return nil, err
	}
	// A post-renderer may have deleted a hook.
	size, _ := Derive(rendered, nil, len(rendered.Hooks), func() (int, error) { return rendered.recordSize(job), nil })
	steps = append(steps, hookSteps(hooks, before, release.Namespace)...)
	steps = append(steps, install.Step{
		Objects: owned, Namespace: release.Namespace, Ordered: true,
		Release: &release, TakeOwnership: action.TakeOwnership, RecordedIn: action.RecordedIn,
		Record: install.Record{Size: size, MaxHistory: action.MaxHistory, Lookups: rendered.lookups},
	})
	steps = append(steps, hookSteps(hooks, after, release.Namespace)...)
	for i := range steps {
		steps[i].NamespaceAdvice, steps[i].As, steps[i].Apply = action.NamespaceAdvice, action.As, action.Apply
		steps[i].Helm = cmp.Or(action.Version, 4)
		// Helm forces a conflict for its crds folder and the release's objects, and not for hooks or the namespace.
		if i > 0 && steps[i].Release == nil {
			steps[i].Apply.ForceConflicts = false
		}
	}
	return steps, nil
}

// hookSteps follows Helm's execHook: by weight, then by name, and those that succeeded are deleted after the last.
func hookSteps(all []Hook, event releasev1.HookEvent, namespace string) (steps []install.Step) {
	hooks := slices.DeleteFunc(slices.Clone(all), func(hook Hook) bool { return !slices.Contains(hook.Events, event) })
	slices.SortStableFunc(hooks, func(a, b Hook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	var succeeded []*manifest.Object
	for i, hook := range hooks {
		objects := []*manifest.Object{hook.Object}
		step := install.Step{Objects: objects, Namespace: namespace, Ordered: true, Hook: string(event), IfExists: install.Fail}
		switch {
		case install.IsCRD(hook.Object):
			// Helm never deletes a CRD; it applies the hook over the one that exists.
			step.IfExists = install.Update
		case len(hook.DeletePolicies) == 0 || slices.Contains(hook.DeletePolicies, releasev1.HookBeforeHookCreation):
			step.IfExists = install.Recreate
		}
		if slices.Contains(hook.DeletePolicies, releasev1.HookSucceeded) && !install.IsCRD(hook.Object) {
			succeeded = append(succeeded, hook.Object)
		}
		if i == len(hooks)-1 {
			step.Delete = succeeded
		}
		steps = append(steps, step)
	}
	return steps
}
