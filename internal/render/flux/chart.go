package flux

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// helmChartSpec is a HelmChart's spec, which a HelmRelease holds under chart.
type helmChartSpec struct {
	Chart                    string          `json:"chart"`
	Version                  string          `json:"version"`
	SourceRef                sourceReference `json:"sourceRef"`
	ReconcileStrategy        string          `json:"reconcileStrategy"`
	ValuesFiles              []string        `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool            `json:"ignoreMissingValuesFiles"`
}

// revisionSuffix stands for the part of a digest or a commit that Flux adds to a chart's version. Only its form
// matters: a chart that puts its version into a label without replacing the plus sign fails.
const revisionSuffix = "0a1b2c3d4e5f"

// releaseChart returns nil in a survey, unless the chart lies in a repository of files.
func (r *reconciler) releaseChart(spec helmReleaseSpec) (*source.Chart, error) {
	if spec.Chart != nil {
		r.checkAccess("spec.chart.spec.sourceRef", spec.Chart.Spec.SourceRef.key(r.resource.Key.Namespace))
		return r.helmChart(spec.Chart.Spec, r.resource.Key.Namespace, "spec.chart.spec")
	}
	key := spec.ChartRef.key(r.resource.Key.Namespace)
	if r.checkAccess("spec.chartRef", key); key.Kind == "ExternalArtifact" {
		return r.helmChart(helmChartSpec{Chart: ".", SourceRef: *spec.ChartRef}, r.resource.Key.Namespace, "spec.chartRef")
	}
	if key.Kind != "OCIRepository" && key.Kind != "HelmChart" {
		return nil, r.resource.Invalid("spec.chartRef", "spec.chartRef.kind must be OCIRepository, HelmChart or ExternalArtifact")
	}
	referred, err := r.sourceSpec(key)
	if err != nil {
		return nil, err
	}
	if key.Kind == "HelmChart" {
		var chart helmChartSpec
		if json.Unmarshal([]byte(referred.Raw), &chart) != nil {
			return nil, r.resource.Invalid("spec.chartRef", "a field of %s has the wrong type", key)
		}
		return r.helmChart(chart, key.Namespace, "spec.chartRef")
	}
	if !strings.HasPrefix(referred.Get("url").Str, "oci://") {
		return nil, r.resource.Invalid("spec.chartRef", "the url of %s does not start with oci://", key)
	}
	ref := source.OCIChartRef(referred.Get("url").Str)
	ref.Version, ref.Access.PlainHTTP = ociVersion(referred), referred.Get("insecure").Bool()
	chart, err := r.env.Files.FetchChart(ref)
	if untracked, _ := r.controller.gate("DisableChartDigestTracking"); chart != nil && !untracked {
		addBuildMetadata(chart, revisionSuffix)
	}
	return chart, err
}

func addBuildMetadata(chart *source.Chart, metadata string) {
	version, _, _ := strings.Cut(chart.Metadata.Version, "+")
	chart.Metadata.Version = version + "+" + metadata
}

// helmChart builds a chart as source-controller does for a HelmChart. The field is the one that asks for it.
func (r *reconciler) helmChart(spec helmChartSpec, namespace, field string) (*source.Chart, error) {
	if spec.Chart == "" || spec.SourceRef.Kind == "" || spec.SourceRef.Name == "" {
		return nil, r.resource.Invalid(field, "the chart needs a name, and a sourceRef with a kind and a name")
	}
	key := spec.SourceRef.key(namespace)
	if key.Kind != "HelmRepository" {
		return r.chartFromFiles(spec, key, r.resource.Locate(field))
	}
	repository, err := r.sourceSpec(key)
	if err != nil {
		return nil, err
	}
	if isOCI := repository.Get("type").Str == "oci"; isOCI != strings.HasPrefix(repository.Get("url").Str, "oci://") {
		message := key.String() + " must have both type: oci and a url that starts with oci://, or neither"
		r.env.Out.AddError(finding.InstallerSpecInvalid, r.resource.Identity(), r.resource.Locate(field), message)
	}
	chart, err := r.env.Files.FetchChart(source.ChartRef{
		Repository: repository.Get("url").Str, Name: spec.Chart, Version: spec.Version,
		Access: source.Access{PlainHTTP: repository.Get("insecure").Bool(), PassCredentials: repository.Get("passCredentials").Bool()},
	})
	if chart == nil || len(spec.ValuesFiles) == 0 {
		return chart, err
	}
	at := r.resource.Locate(field)
	return chart, replaceDefaults(chart, spec, at, func(name string) ([]helm.File, error) { return helm.FilesOfChart(chart, name, at) })
}

func (r *reconciler) chartFromFiles(spec helmChartSpec, key install.Key, at manifest.Source) (*source.Chart, error) {
	artifact, err := r.artifact(key, spec.Chart)
	if err != nil {
		return nil, err
	}
	path, err := artifact.Path(spec.Chart)
	if err != nil {
		return nil, install.Refuse(finding.SourcePathMissing, at, "%v", err)
	}
	r.noteGiven(artifact.Tree, append([]string{spec.Chart}, spec.ValuesFiles...)...)
	// An artifact that is a chart may have the chart's folder on top.
	nested, _ := filepath.Glob(filepath.Join(path, "*", helm.ChartFile))
	if key.Kind == "ExternalArtifact" && len(nested) == 1 && !install.IsFile(filepath.Join(path, helm.ChartFile)) {
		path = filepath.Dir(nested[0])
	}
	if err := cmp.Or(artifact.require(path, at), checkChartLinks(artifact.Tree, path, at)); err != nil {
		return nil, err
	}
	folder := artifact.Relative(path)
	if artifact.ignores(folder) || !install.IsFile(path) && artifact.ignores(filepath.Join(folder, helm.ChartFile)) {
		return nil, install.Refuse(finding.SourcePathMissing, at, "the source's ignore rules leave out the chart %s", folder)
	}
	chart, err := helm.LoadChart(r.env.Files, artifact.Tree, path, at)
	if err != nil {
		return nil, err
	}
	if !install.IsFile(path) {
		isIgnored := func(file *common.File) bool { return artifact.ignores(filepath.Join(folder, file.Name)) }
		chart.Templates, chart.Files = slices.DeleteFunc(chart.Templates, isIgnored), slices.DeleteFunc(chart.Files, isIgnored)
	}
	if err := helm.FetchDependencies(r.env.Files, chart, artifact.Tree); err != nil {
		return nil, err
	}
	read := func(name string) ([]helm.File, error) { return helm.FilesIn(r.env.Files, artifact.Tree, name, at) }
	err = replaceDefaults(chart, spec, at, read)
	if spec.ReconcileStrategy == "Revision" {
		addBuildMetadata(chart, revisionSuffix)
	}
	return chart, err
}

// replaceDefaults puts valuesFiles in the place of the chart's own values.yaml, which no longer counts unless it is listed.
func replaceDefaults(chart *source.Chart, spec helmChartSpec, at manifest.Source, read func(name string) ([]helm.File, error)) error {
	var layers []helm.Layer
	for _, name := range spec.ValuesFiles {
		files, err := read(name)
		if err != nil || len(files) == 0 && !spec.IgnoreMissingValuesFiles {
			return cmp.Or[error](err, install.Refuse(finding.SourcePathMissing, at, "the values file %s is not in the source", name))
		}
		for _, file := range files {
			layer, err := helm.FileLayer(file.Name, file.Text)
			if err != nil {
				return err
			}
			layers = append(layers, layer)
		}
	}
	if len(layers) == 0 {
		return nil
	}
	// The suffix is the HelmChart's generation.
	addBuildMetadata(chart, "1")
	var err error
	chart.Values, err = helm.MergeLayers(layers)
	return err
}
