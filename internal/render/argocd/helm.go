package argocd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

type helmSpec struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	KubeVersion             string          `json:"kubeVersion"`
	APIVersions             []string        `json:"apiVersions"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            map[string]any  `json:"valuesObject"`
	Parameters              []helmParameter `json:"parameters"`
	FileParameters          []helmParameter `json:"fileParameters"`
	SkipCRDs                bool            `json:"skipCrds"`
	SkipTests               bool            `json:"skipTests"`
	SkipSchemaValidation    bool            `json:"skipSchemaValidation"`
	PassCredentials         bool            `json:"passCredentials"`
	Version                 string          `json:"version"`
}

type helmParameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString"`
	// Path is a file parameter's.
	Path string `json:"path"`
}

func (s *applicationSource) renderRepositoryChart() ([]*manifest.Object, error) {
	ref := source.ChartRef{Repository: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	if !strings.Contains(ref.Repository, "://") {
		ref.Repository = "oci://" + ref.Repository
	}
	ref.Access.PassCredentials = s.Helm != nil && s.Helm.PassCredentials
	chart, err := s.app.env.Files.FetchChart(ref)
	if chart == nil {
		return nil, err
	}
	s.revision = chart.Metadata.Version
	return s.template(chart)
}

func (s *applicationSource) renderFolderChart() ([]*manifest.Object, error) {
	chart, err := helm.LoadChart(s.app.env.Files, s.tree, s.folder, s.locate("path"))
	if err != nil {
		return nil, err
	}
	return s.template(chart)
}

// template is Argo CD's `helm template`: always an install, with no release and no cluster to look up.
func (s *applicationSource) template(chart *source.Chart) ([]*manifest.Object, error) {
	spec := cmp.Or(s.Helm, &helmSpec{})
	s.app.tools = append(s.app.tools, "helm")
	if !slices.Contains([]string{"", "v3", "v4"}, spec.Version) {
		const format = "Argo CD has no Helm %q; remove helm.version, which is not the chart's version"
		return nil, install.Refuse(finding.InstallerSpecInvalid, s.locate("helm.version"), format, spec.Version)
	}
	kubeVersion, err := s.kubeVersion(spec.KubeVersion, "helm.kubeVersion")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.app.sources, func(other *applicationSource) bool { return other != s && other.Path+other.Chart != "" }) {
		s.app.env.Out.Part.Chart, s.app.env.Out.Part.OfFiles = helm.ContentOf(chart), false
	}
	if err := helm.FetchDependencies(s.app.env.Files, chart, s.tree); err != nil {
		return nil, err
	}
	layers, err := s.valueLayers(spec, chart)
	if err != nil {
		return nil, err
	}
	namespace, cluster := cmp.Or(spec.Namespace, s.app.spec.Destination.Namespace, "default"), s.app.env.Cluster.Target
	job := helm.Job{
		Chart: chart, Layers: layers, TemplateOnly: true, SkipCRDs: spec.SkipCRDs, SkipSchema: spec.SkipSchemaValidation,
		Release: install.Release{Name: cmp.Or(spec.ReleaseName, s.app.Name), Namespace: namespace},
		Target:  install.Target{KubeVersion: kubeVersion, APIVersions: cluster.APIVersions},
		Owner:   s.app.Identity(), OwnerAt: s.locate("helm"), Inline: s.inlineLocation(spec),
	}
	if len(spec.APIVersions) > 0 {
		job.Target.APIVersions = spec.APIVersions
	}
	rendered, err := helm.Render(s.app.env, job)
	if err != nil || rendered == nil {
		return nil, err
	}
	if spec.SkipTests {
		rendered.Hooks = slices.DeleteFunc(rendered.Hooks, helm.Hook.IsTest)
	}
	return append([]*manifest.Object{}, rendered.All()...), nil
}

// valueLayers are, lowest first: value files, inline values, parameters, string parameters, file parameters.
func (s *applicationSource) valueLayers(spec *helmSpec, chart *source.Chart) ([]helm.Layer, error) {
	s.warnOfUnknownKeys()
	layers, err := s.valueFileLayers(spec, chart)
	if err != nil {
		return nil, err
	}
	switch {
	case spec.ValuesObject != nil:
		if strings.TrimSpace(spec.Values) != "" {
			s.warnOfDropped("helm.values", "helm.values is dropped, since helm.valuesObject is set: Argo CD does not merge the two")
		}
		given := spec.ValuesObject
		if !keepsNulls(s.app.Resource) {
			lower, _ := helm.MergeLayers(append([]helm.Layer{{Document: chart.Values}}, layers...))
			given = s.withoutNulls(given, lower, "")
		}
		layers = append(layers, helm.FieldLayer("helm.valuesObject", "helm.valuesObject", s.locate, given).At(s.inlineLocation(spec)))
	case spec.Values != "":
		layer, err := helm.InlineLayer("helm.values", []byte(spec.Values), s.locate("helm.values"))
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer.At(s.inlineLocation(spec)))
	}
	for _, syntax := range []helm.SetSyntax{helm.SetTyped, helm.SetString} {
		for i, parameter := range spec.Parameters {
			repeated := slices.ContainsFunc(spec.Parameters[i+1:], func(later helmParameter) bool {
				return later.Name == parameter.Name && later.ForceString == parameter.ForceString
			})
			if parameter.ForceString == (syntax == helm.SetString) && !repeated {
				at := s.locate(fmt.Sprintf("helm.parameters[%d]", i))
				origin := helm.Origin{Name: "parameter " + parameter.Name, Locate: helm.FixedSource(at)}
				origin.Location = helm.LocationIn(helm.InParameter, s.app.Object, fmt.Sprintf("%s.helm.parameters[%d]", s.field, i))
				assignment := parameter.Name + "=" + escapeCommas(s.expand(parameter.Value))
				layers = append(layers, helm.Layer{Origin: origin, Syntax: syntax, Assignment: assignment})
			}
		}
	}
	for i, parameter := range spec.FileParameters {
		at := s.locate(fmt.Sprintf("helm.fileParameters[%d]", i))
		files, err := s.readFiles(parameter.Path, chart, at)
		if err != nil {
			return nil, err
		} else if len(files) != 1 {
			const format = "the file %s of parameter %s is not in the source"
			return nil, install.Refuse(finding.SourcePathMissing, at, format, parameter.Path, parameter.Name)
		}
		layers = append(layers, helm.Layer{
			Origin: helm.Origin{Name: "file parameter " + parameter.Name, Locate: helm.FixedSource(at)},
			Syntax: helm.SetFile, Assignment: parameter.Name + "=file",
			ReadFile: func(string) ([]byte, error) { return files[0].Text, nil },
		})
	}
	return layers, nil
}

func (s *applicationSource) inlineLocation(spec *helmSpec) helm.Location {
	if spec.ValuesObject != nil {
		return helm.LocationIn(helm.InField, s.app.Object, s.field+".helm.valuesObject")
	}
	return helm.LocationIn(helm.InText, s.app.Object, s.field+".helm.values")
}

// escapeCommas is Argo CD's cleanSetParameters. A value in braces is left to be read as a list.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

func (s *applicationSource) warnOfDropped(field, message string) {
	s.app.env.Out.AddWarning(finding.ArgoCDValuesDropped, s.app.Identity(), s.locate(field), message)
}

// keepsNulls reports whether a resource is known to be applied server-side. An input is taken not to be.
func keepsNulls(resource *install.Resource) bool {
	switch {
	case resource.Parent == nil:
		return false
	case resource.Parent.Key.GroupKind == applicationSetKind:
		return keepsNulls(resource.Parent)
	case resource.Parent.Key.GroupKind == applicationKind:
		inherited := gjson.GetBytes(resource.Parent.JSON, "spec.syncPolicy.syncOptions").Raw
		return strings.Contains(inherited+resource.Annotation(optionsAnnotation), "ServerSideApply=true")
	}
	return true
}

// withoutNulls drops nulls as `kubectl apply` does, and warns of each that would have unset something.
func (s *applicationSource) withoutNulls(values, lower map[string]any, prefix string) map[string]any {
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch value := values[key].(type) {
		case nil:
			if lower[key] != nil {
				const lost = "is lost when the Application is applied client-side, so the default stays; write it in helm.values"
				s.warnOfDropped("helm.valuesObject."+prefix+key, "the null for "+prefix+key+" "+lost)
			}
		case map[string]any:
			below, _ := lower[key].(map[string]any)
			kept[key] = s.withoutNulls(value, below, prefix+key+".")
		default:
			kept[key] = value
		}
	}
	return kept
}

func (s *applicationSource) warnOfUnknownKeys() {
	known := gjson.Parse(install.JSONOf(helmSpec{})).Map()
	for _, key := range slices.Sorted(maps.Keys(gjson.Get(s.written, "helm").Map())) {
		if _, found := known[key]; !found {
			const advice = "values go in values, valuesObject, valueFiles or parameters"
			s.warnOfDropped("helm."+key, "helm."+key+" is no field of an Application, and is dropped; "+advice)
		}
	}
}
