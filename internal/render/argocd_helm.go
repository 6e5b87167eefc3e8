package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

type argoHelm struct {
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
	chart, err := s.app.fetchChart(ref)
	if chart == nil {
		return nil, err
	}
	s.revision = chart.Metadata.Version
	return s.template(chart)
}

func (s *applicationSource) renderFolderChart() ([]*manifest.Object, error) {
	chart, err := s.app.chartIn(s.tree, s.folder, s.locate("path"))
	if err != nil {
		return nil, err
	}
	return s.template(chart)
}

// chartIn loads a chart for an installer.
func (r *renderer) chartIn(tree *source.Tree, path string, at manifest.Source) (*source.Chart, error) {
	if !isFile(path) && !isFile(filepath.Join(path, chartFile)) {
		return nil, refuse(finding.SourcePathMissing, at, "there is no chart at %s", tree.Show(path))
	}
	chart, err := tree.Chart(path)
	if err != nil {
		return nil, refuse(finding.ManifestUnreadable, at, "%v", err)
	}
	r.claim(chart.File(chartFile))
	return chart, nil
}

// template is Argo CD's `helm template`: always an install, with no release and no cluster to look up.
func (s *applicationSource) template(chart *source.Chart) ([]*manifest.Object, error) {
	r, helm := s.app.renderer, cmp.Or(s.Helm, &argoHelm{})
	if !slices.ContainsFunc(s.app.sources, func(other *applicationSource) bool { return other != s && other.Path+other.Chart != "" }) {
		r.part.chart, r.part.ofFiles = &chartContent{chart: chart.Chart}, false
	}
	if err := r.fetchDependencies(chart, s.tree); err != nil {
		return nil, err
	}
	layers, err := s.valueLayers(helm, chart)
	if err != nil {
		return nil, err
	}
	job := chartJob{
		chart: chart, layers: layers, templateOnly: true, skipCRDs: helm.SkipCRDs, skipSchema: helm.SkipSchemaValidation,
		release: install.Release{Name: cmp.Or(helm.ReleaseName, s.app.Name), Namespace: cmp.Or(helm.Namespace, s.app.spec.Destination.Namespace, "default")},
		target:  install.Target{KubeVersion: cmp.Or(helm.KubeVersion, r.target.KubeVersion), APIVersions: r.target.APIVersions},
		owner:   s.app.owner(), ownerAt: s.locate("helm"), inline: s.inlineHome(helm),
	}
	if len(helm.APIVersions) > 0 {
		job.target.APIVersions = helm.APIVersions
	}
	rendered := r.renderFor(job)
	if rendered == nil {
		return nil, nil
	}
	if helm.SkipTests {
		rendered.hooks = slices.DeleteFunc(rendered.hooks, func(hook chartHook) bool { return slices.Contains(hook.Events, releasev1.HookTest) })
	}
	return append([]*manifest.Object{}, rendered.all()...), nil
}

// valueLayers are, lowest first: value files, inline values, parameters, string parameters, file parameters.
func (s *applicationSource) valueLayers(helm *argoHelm, chart *source.Chart) ([]valueLayer, error) {
	s.warnOfUnknownKeys()
	layers, err := s.valueFileLayers(helm, chart)
	if err != nil {
		return nil, err
	}
	switch {
	case helm.ValuesObject != nil:
		if strings.TrimSpace(helm.Values) != "" {
			s.warnOfDropped("helm.values", "helm.values is dropped, since helm.valuesObject is set: Argo CD does not merge the two")
		}
		given := helm.ValuesObject
		if !s.app.keepsNulls() {
			lower, _ := mergeLayers(append([]valueLayer{{document: chart.Values}}, layers...))
			given = s.withoutNulls(given, lower, "")
		}
		layers = append(layers, fieldLayer("helm.valuesObject", "helm.valuesObject", s.locate, given).at(s.inlineHome(helm)))
	case helm.Values != "":
		layer, err := inlineLayer("helm.values", []byte(helm.Values), s.locate("helm.values"))
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer.at(s.inlineHome(helm)))
	}
	for _, syntax := range []setSyntax{setTyped, setString} {
		for i, parameter := range helm.Parameters {
			repeated := slices.ContainsFunc(helm.Parameters[i+1:], func(later helmParameter) bool {
				return later.Name == parameter.Name && later.ForceString == parameter.ForceString
			})
			if parameter.ForceString == (syntax == setString) && !repeated {
				origin := valueOrigin{name: "parameter " + parameter.Name, locate: fixedPlace(s.locate(fmt.Sprintf("helm.parameters[%d]", i)))}
				origin.home = homeIn(InParameter, s.app.Object, fmt.Sprintf("%s.helm.parameters[%d]", s.field, i))
				layers = append(layers, valueLayer{origin: origin, syntax: syntax, assignment: parameter.Name + "=" + escapeCommas(s.expand(parameter.Value))})
			}
		}
	}
	for i, parameter := range helm.FileParameters {
		at := s.locate(fmt.Sprintf("helm.fileParameters[%d]", i))
		files, err := s.readFiles(parameter.Path, chart, at)
		if err != nil {
			return nil, err
		} else if len(files) != 1 {
			return nil, refuse(finding.SourcePathMissing, at, "the file %s of parameter %s is not in the source", parameter.Path, parameter.Name)
		}
		layers = append(layers, valueLayer{
			origin: valueOrigin{name: "file parameter " + parameter.Name, locate: fixedPlace(at)},
			syntax: setFile, assignment: parameter.Name + "=file", readFile: func(string) ([]byte, error) { return files[0].text, nil },
		})
	}
	return layers, nil
}

func (s *applicationSource) inlineHome(helm *argoHelm) Home {
	if helm.ValuesObject != nil {
		return homeIn(InField, s.app.Object, s.field+".helm.valuesObject")
	}
	return homeIn(InText, s.app.Object, s.field+".helm.values")
}

// escapeCommas is Argo CD's cleanSetParameters. A value in braces is left to be read as a list.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

func (s *applicationSource) warnOfDropped(field, message string) {
	s.app.addWarning(finding.ArgoCDValuesDropped, s.app.owner(), s.locate(field), message)
}

// keepsNulls reports whether an installer is known to be applied server-side. An input is taken not to be.
func (i *installer) keepsNulls() bool {
	switch {
	case i.parent == nil:
		return false
	case i.parent.key.GroupKind == applicationSetKind:
		return i.parent.keepsNulls()
	case i.parent.key.GroupKind == applicationKind:
		options := gjson.GetBytes(i.parent.JSON, "spec.syncPolicy.syncOptions").Raw + i.Annotation("argocd.argoproj.io/sync-options")
		return strings.Contains(options, "ServerSideApply=true")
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
				s.warnOfDropped("helm.valuesObject."+prefix+key, fmt.Sprintf(
					"the null for %s%s is lost when the Application is applied client-side, so the default stays; write it in helm.values", prefix, key))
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
	known := gjson.Parse(jsonOf(argoHelm{})).Map()
	for _, key := range slices.Sorted(maps.Keys(gjson.Get(s.written, "helm").Map())) {
		if _, found := known[key]; !found {
			s.warnOfDropped("helm."+key, fmt.Sprintf("helm.%s is no field of an Application, and is dropped; values go in values, valuesObject, valueFiles or parameters", key))
		}
	}
}
