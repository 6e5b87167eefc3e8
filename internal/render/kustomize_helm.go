package render

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// inflateCharts does the work of Kustomize's HelmChartInflationGenerator, which would run the helm program:
// each of helmCharts becomes a virtual file among the resources.
func (b *kustomizeBuild) inflateCharts(k *types.Kustomization, path string, text []byte) error {
	if len(k.HelmCharts) == 0 {
		return nil
	}
	folder, locate := filepath.Dir(path), manifest.Written(text, manifest.Source{File: b.shown(path), Line: 1}).Locate
	if b.flux {
		return refuse(finding.KustomizeBuildFailed, locate("helmCharts"), "Flux does not render a kustomization's helmCharts; use a HelmRelease")
	}
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	for i, entry := range k.HelmCharts {
		inflation := chartInflation{b, entry, folder, fmt.Sprintf("helmCharts[%d]", i), locate}
		objects, err := inflation.render(filepath.Join(folder, home), k.Namespace)
		if err != nil {
			return asRefusal(err, finding.KustomizeBuildFailed, locate(inflation.field))
		}
		k.Resources = append(k.Resources, b.addVirtual(folder, "chart.yaml", virtualOf(objects)))
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	return nil
}

func virtualOf(objects []*manifest.Object) virtualFile {
	var text bytes.Buffer
	for _, object := range objects {
		text.WriteString("---\n")
		text.Write(asYAML(object))
	}
	return virtualFile{text: text.Bytes(), objects: objects}
}

// chartInflation is one entry of helmCharts.
type chartInflation struct {
	build         *kustomizeBuild
	entry         types.HelmChart
	folder, field string
	locate        func(string) manifest.Source
}

func (c chartInflation) render(home, namespace string) ([]*manifest.Object, error) {
	r, entry := c.build.renderer, c.entry
	chart, err := c.chart(home)
	if err != nil {
		return nil, err
	}
	layers, err := c.layers()
	if err != nil {
		return nil, err
	}
	job := chartJob{
		chart: chart, layers: layers, templateOnly: true, skipCRDs: !entry.IncludeCRDs, ownerAt: c.locate(c.field),
		release: install.Release{Name: cmp.Or(entry.NameTemplate, entry.ReleaseName, "release-name"), Namespace: cmp.Or(entry.Namespace, namespace, "default")},
		target:  install.Target{KubeVersion: cmp.Or(entry.KubeVersion, r.target.KubeVersion), APIVersions: entry.ApiVersions},
	}
	if current := r.queue.current; current != nil {
		// Argo CD passes the cluster's API versions on, and the kustomize program knows none.
		job.owner, job.target.APIVersions = current.owner(), slices.Concat(entry.ApiVersions, r.target.APIVersions)
	}
	rendered := r.renderFor(job)
	if rendered == nil {
		return nil, fmt.Errorf("chart %s does not render", entry.Name)
	}
	rendered.hooks = slices.DeleteFunc(rendered.hooks, func(hook chartHook) bool {
		return entry.SkipHooks || entry.SkipTests && slices.Contains(hook.Events, releasev1.HookTest)
	})
	return rendered.all(), nil
}

func (c chartInflation) chart(home string) (*source.Chart, error) {
	r, entry := c.build.renderer, c.entry
	if entry.Version != "" && entry.Repo != "" {
		home = filepath.Join(home, entry.Name+"-"+entry.Version)
	}
	path := filepath.Join(home, entry.Name)
	if entry.Repo == "" || isFile(filepath.Join(path, chartFile)) {
		r.claim(c.build.shown(filepath.Join(path, chartFile)))
		if tree := cmp.Or(c.build.treeOf(c.folder), c.build.tree); tree != nil {
			return tree.Chart(path)
		}
		return source.LoadChart(c.build.shown(path))
	}
	ref := source.ChartRef{Repository: entry.Repo, Name: entry.Name, Version: entry.Version}
	chart, err := r.fetcher.Chart(r.ctx, ref)
	if err != nil {
		return nil, cannotCheck(ref.String(), "%v", err)
	}
	return chart, nil
}

func (c chartInflation) layers() ([]valueLayer, error) {
	own, err := c.fileLayers([]string{c.entry.ValuesFile})
	if err != nil {
		return nil, err
	}
	additional, err := c.fileLayers(c.entry.AdditionalValuesFiles)
	inline := []valueLayer{fieldLayer("valuesInline", c.field+".valuesInline", c.locate, c.entry.ValuesInline)}
	switch {
	case len(c.entry.ValuesInline) == 0:
		return slices.Concat(own, additional), err
	case c.entry.ValuesMerge == "merge":
		return slices.Concat(inline, own, additional), err
	case c.entry.ValuesMerge == "replace":
		return slices.Concat(inline, additional), err
	}
	return slices.Concat(own, inline, additional), err
}

func (c chartInflation) fileLayers(names []string) ([]valueLayer, error) {
	var layers []valueLayer
	for _, name := range names {
		var text []byte
		var err error
		switch path := filepath.Join(c.folder, name); {
		case name == "":
			continue
		case strings.Contains(name, "://"):
			text, err = c.build.renderer.readValuesURL(name)
			name = source.Redact(name)
		case c.build.tree != nil && c.build.treeOf(path) == nil:
			err = fmt.Errorf("%s leads outside its repository", name)
		case !isFile(path):
			err = fmt.Errorf("there is no values file %s", c.build.shown(path))
		default:
			text, err = c.build.renderer.readFile(path)
			name = c.build.shown(path)
		}
		if err != nil {
			return nil, err
		}
		layer, err := fileLayer(name, text)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return layers, nil
}
