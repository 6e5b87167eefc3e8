package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// inflateCharts does the work of Kustomize's HelmChartInflationGenerator, which would run the helm program:
// each of helmCharts becomes a virtual file among the resources.
func (b *Build) inflateCharts(k *types.Kustomization, path string, text []byte) error {
	if len(k.HelmCharts) == 0 {
		return nil
	}
	folder, locate := filepath.Dir(path), manifest.Written(text, manifest.Source{File: b.shown(path), Line: 1}).Locate
	if b.ForFlux {
		const why = "Flux does not render a kustomization's helmCharts; use a HelmRelease"
		return install.Refuse(finding.KustomizeBuildFailed, locate("helmCharts"), why)
	}
	if b.OnCharts != nil {
		if err := b.OnCharts(locate("helmCharts")); err != nil {
			return err
		}
	}
	chartHome := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		chartHome = cmp.Or(k.HelmGlobals.ChartHome, chartHome)
	}
	for i, entry := range k.HelmCharts {
		inflation := chartInflation{b, entry, folder, fmt.Sprintf("helmCharts[%d]", i), locate}
		objects, err := inflation.render(filepath.Join(folder, chartHome), k.Namespace)
		if err != nil {
			return install.AsRefusal(err, finding.KustomizeBuildFailed, locate(inflation.field))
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
		text.Write(install.AsYAML(object))
	}
	return virtualFile{text: text.Bytes(), objects: objects}
}

// chartInflation is one entry of helmCharts.
type chartInflation struct {
	build         *Build
	entry         types.HelmChart
	folder, field string
	locate        func(string) manifest.Source
}

func (c chartInflation) render(chartHome, namespace string) ([]*manifest.Object, error) {
	entry := c.entry
	chart, err := c.chart(chartHome)
	if err != nil {
		return nil, err
	}
	layers, err := c.layers()
	if err != nil {
		return nil, err
	}
	name, cluster := cmp.Or(entry.NameTemplate, entry.ReleaseName, "release-name"), c.build.Env.Cluster.Target
	job := helm.Job{
		Chart: chart, Layers: layers, TemplateOnly: true, SkipCRDs: !entry.IncludeCRDs, OwnerAt: c.locate(c.field),
		Release: install.Release{Name: name, Namespace: cmp.Or(entry.Namespace, namespace, "default")},
		Target:  install.Target{KubeVersion: cmp.Or(entry.KubeVersion, cluster.KubeVersion), APIVersions: entry.ApiVersions},
	}
	if c.build.Owner != install.NoOwner {
		// Argo CD passes the cluster's API versions on, and the kustomize program knows none.
		job.Owner = c.build.Owner
		job.Target.APIVersions = slices.Concat(entry.ApiVersions, cluster.APIVersions)
	}
	rendered, err := helm.Render(c.build.Env, job)
	if err != nil {
		return nil, err
	}
	if rendered == nil {
		return nil, fmt.Errorf("chart %s does not render", entry.Name)
	}
	rendered.Hooks = slices.DeleteFunc(rendered.Hooks, func(hook helm.Hook) bool {
		return entry.SkipHooks || entry.SkipTests && hook.IsTest()
	})
	return rendered.All(), nil
}

func (c chartInflation) chart(chartHome string) (*source.Chart, error) {
	entry := c.entry
	if entry.Version != "" && entry.Repo != "" {
		chartHome = filepath.Join(chartHome, entry.Name+"-"+entry.Version)
	}
	path := filepath.Join(chartHome, entry.Name)
	if entry.Repo == "" || install.IsFile(filepath.Join(path, helm.ChartFile)) {
		c.build.Env.Files.Claim(c.build.shown(filepath.Join(path, helm.ChartFile)))
		if tree := cmp.Or(c.build.treeOf(c.folder), c.build.Tree); tree != nil {
			return c.build.Env.Files.Fetcher.ChartIn(tree, path)
		}
		return c.build.Env.Files.Fetcher.ChartAt(c.build.shown(path))
	}
	ref := source.ChartRef{Repository: entry.Repo, Name: entry.Name, Version: entry.Version}
	chart, err := c.build.Env.Files.Fetcher.Chart(c.build.Env.Files.Ctx, ref)
	if err != nil {
		return nil, install.CannotCheck(finding.SourceUnavailable, ref.String(), "%v", err)
	}
	return chart, nil
}

func (c chartInflation) layers() ([]helm.Layer, error) {
	own, err := c.fileLayers([]string{c.entry.ValuesFile})
	if err != nil {
		return nil, err
	}
	additional, err := c.fileLayers(c.entry.AdditionalValuesFiles)
	inline := []helm.Layer{helm.FieldLayer("valuesInline", c.field+".valuesInline", c.locate, c.entry.ValuesInline)}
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

func (c chartInflation) fileLayers(names []string) ([]helm.Layer, error) {
	var layers []helm.Layer
	for _, name := range names {
		var text []byte
		var err error
		switch path := filepath.Join(c.folder, name); {
		case name == "":
			continue
		case strings.Contains(name, "://"):
			text, err = c.build.Env.Files.ReadValuesURL(name)
			name = source.Redact(name)
		case c.build.Tree != nil && c.build.treeOf(path) == nil:
			err = fmt.Errorf("%s leads outside its repository", name)
		case !install.IsFile(path):
			err = fmt.Errorf("there is no values file %s", c.build.shown(path))
		default:
			text, err = c.build.Env.Files.Read(path)
			name = c.build.shown(path)
		}
		if err != nil {
			return nil, err
		}
		layer, err := helm.FileLayer(name, text)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return layers, nil
}
