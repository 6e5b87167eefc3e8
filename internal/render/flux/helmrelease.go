package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

type helmReleaseSpec struct {
	commonSpec
	Chart *struct {
		Spec helmChartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef           *sourceReference `json:"chartRef"`
	ReleaseName        string           `json:"releaseName"`
	StorageNamespace   string           `json:"storageNamespace"`
	Install            helmAction       `json:"install"`
	Upgrade            helmAction       `json:"upgrade"`
	Test               helmTest         `json:"test"`
	Values             map[string]any   `json:"values"`
	ValuesFrom         []dataReference  `json:"valuesFrom"`
	MaxHistory         *int             `json:"maxHistory"`
	PostRenderStrategy string           `json:"postRenderStrategy"`
	PostRenderers      []struct {
		Kustomize kustomizeEdits `json:"kustomize"`
	} `json:"postRenderers"`
	WaitStrategy struct {
		Name string `json:"name"`
	} `json:"waitStrategy"`
}

// helmAction is spec.install or spec.upgrade.
type helmAction struct {
	CreateNamespace         bool   `json:"createNamespace"`
	CRDs                    string `json:"crds"`
	SkipCRDs                bool   `json:"skipCRDs"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
	DisableTakeOwnership    bool   `json:"disableTakeOwnership"`
	DisableWait             bool   `json:"disableWait"`
	DisableWaitForJobs      bool   `json:"disableWaitForJobs"`
	Force                   bool   `json:"force"`
	PreserveValues          bool   `json:"preserveValues"`
	ChartNameChangeStrategy string `json:"chartNameChangeStrategy"`
	// ServerSideApply is a boolean for an install, and enabled, disabled or auto for an upgrade.
	ServerSideApply any `json:"serverSideApply"`
}

type helmTest struct {
	Enable         bool `json:"enable"`
	IgnoreFailures bool `json:"ignoreFailures"`
	Filters        []struct {
		Name    string `json:"name"`
		Exclude bool   `json:"exclude"`
	} `json:"filters"`
}

func (r *reconciler) reconcileHelmRelease() ([]install.Step, error) {
	var spec helmReleaseSpec
	if err := r.resource.DecodeSpec(&spec); err != nil {
		return nil, err
	}
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		return nil, r.resource.Invalid("spec", "it must have either chart or chartRef")
	}
	if err := r.admit(spec.commonSpec); err != nil {
		return nil, err
	}
	chart, err := r.releaseChart(spec)
	if err != nil || r.env.Files.Surveying() {
		return nil, err
	}
	r.env.Out.Part.Chart = helm.ContentOf(chart)
	layers, err := r.releaseLayers(spec)
	if err != nil {
		return nil, err
	}
	stored := install.Release{Name: spec.releaseName(r.resource.Name), Namespace: cmp.Or(spec.StorageNamespace, r.resource.Key.Namespace)}
	r.checkChartIsRebuilt(spec, chart, stored)
	job := helm.ReleaseJob(r.env.Cluster.Target, chart, stored, layers)
	job.Release.Namespace = cmp.Or(spec.TargetNamespace, r.resource.Key.Namespace)
	job.Owner, job.OwnerAt, job.Inline = r.resource.Identity(), r.resource.Source, r.inlineLocation()
	uninstall, isReplaced := r.replacedRelease(spec, job.Release, stored.Namespace, chart.Name())
	if isReplaced {
		job.Upgrade, job.Revision = false, 1
	}
	steps, err := r.runAction(spec, job, stored)
	if !isReplaced || len(steps) == 0 {
		return steps, err
	}
	for i := range steps {
		if steps[i].Release != nil && uninstall.Namespace == job.Release.Namespace {
			steps[i].IfExists, steps[i].Prune = install.Recreate, &install.Prune{}
		}
	}
	uninstall.As = steps[0].As
	return slices.Insert(steps, 0, uninstall), err
}

// runAction follows helm-controller's action.Install and action.Upgrade.
func (r *reconciler) runAction(spec helmReleaseSpec, job helm.Job, stored install.Release) ([]install.Step, error) {
	action, field := spec.Install, "spec.install"
	if job.Upgrade {
		action, field = spec.Upgrade, "spec.upgrade"
	}
	if job.Upgrade && action.PreserveValues {
		job.Layers = r.withPreservedValues(job.Layers, stored)
	}
	crds := r.crdPolicy(action)
	job.SkipSchema, job.SkipCRDs = action.DisableSchemaValidation, !job.Upgrade && crds == "Skip"
	job.AppliesCRDs, job.IsPatched = job.Upgrade && crds != "Skip", len(spec.PostRenderers) > 0
	job.RunsTests = spec.Test.Enable
	rendered, err := helm.Render(r.env, job)
	if err != nil || rendered == nil {
		return nil, err
	}
	if err := r.postRender(spec, rendered); err != nil {
		return nil, err
	}
	method := r.methodOf(action, job.Upgrade, stored)
	how := helm.Action{
		CreateNamespace: action.CreateNamespace && spec.TargetNamespace != "", NoHooks: action.DisableHooks,
		TakeOwnership: !action.DisableTakeOwnership, RecordedIn: stored.Namespace,
		MaxHistory: ptr.Deref(spec.MaxHistory, 5),
		Apply:      releaseApply(method, job.Upgrade && action.Force), As: r.identity(spec.ServiceAccountName),
		NamespaceAdvice: "Set install.createNamespace in the HelmRelease, for its targetNamespace." + install.OtherNamespaces,
	}
	if r.controller.isBefore(1, 5) {
		how.Version = 3
	}
	steps, err := helm.Steps(job, rendered, how)
	if err == nil {
		steps[0], err = crdStep(rendered, steps[0], crds, method, r.resource.Key)
	}
	if err != nil {
		return nil, err
	}
	for _, step := range r.testSteps(spec.Test, rendered, job.Release.Namespace) {
		step.As, step.Apply, step.Helm = how.As, releaseApply(method, false), steps[0].Helm
		steps = append(steps, step)
	}
	own := slices.IndexFunc(steps, func(step install.Step) bool { return step.Release != nil })
	legacy := spec.WaitStrategy.Name == "legacy" || spec.WaitStrategy.Name == "" && r.controller.hasHelm3Defaults()
	steps[own].Health = r.releaseHealth(action, field, legacy)
	// Hooks that follow start only once the release is healthy.
	steps[own].Wait = steps[own].Health != nil && own < len(steps)-1
	return steps, nil
}

// releaseName is helm-controller's GetReleaseName and ShortenName.
func (s helmReleaseSpec) releaseName(name string) string {
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > helm.MaxReleaseName {
		return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
	}
	return name
}
