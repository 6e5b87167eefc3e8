package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"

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
	Values             map[string]any   `json:"values"`
	ValuesFrom         []dataReference  `json:"valuesFrom"`
	PostRenderStrategy string           `json:"postRenderStrategy"`
	PostRenderers      []struct {
		Kustomize kustomizeEdits `json:"kustomize"`
	} `json:"postRenderers"`
}

type helmAction struct {
	CreateNamespace         bool   `json:"createNamespace"`
	CRDs                    string `json:"crds"`
	SkipCRDs                bool   `json:"skipCRDs"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
	DisableTakeOwnership    bool   `json:"disableTakeOwnership"`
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
	job := helm.ReleaseJob(r.env.Cluster.Target, chart, stored, layers)
	job.Release.Namespace = cmp.Or(spec.TargetNamespace, r.resource.Key.Namespace)
	job.Owner, job.OwnerAt, job.Inline = r.resource.Identity(), r.resource.Source, r.inlineLocation()

	action, crds := spec.Install, cmp.Or(spec.Install.CRDs, "Create")
	if job.Upgrade {
		action, crds = spec.Upgrade, cmp.Or(spec.Upgrade.CRDs, "Skip")
	}
	job.SkipSchema, job.SkipCRDs = action.DisableSchemaValidation, !job.Upgrade && (action.SkipCRDs || crds == "Skip")
	rendered, err := helm.Render(r.env, job)
	if err != nil || rendered == nil {
		return nil, err
	}
	if err := r.postRender(spec, rendered); err != nil {
		return nil, err
	}
	return helm.Steps(job, rendered, helm.Action{
		CreateNamespace: action.CreateNamespace, NoHooks: action.DisableHooks, TakeOwnership: !action.DisableTakeOwnership,
		CRDs:            map[string]install.Existing{"Create": install.Keep, "CreateReplace": install.Update, "Skip": install.Skip}[crds],
		NamespaceAdvice: "Set install.createNamespace in the HelmRelease, for its targetNamespace." + install.OtherNamespaces,
	})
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
