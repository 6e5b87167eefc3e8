package argocd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// valueFileLayers reads each file once. A file that is named outright keeps its own place, whatever a glob matches.
func (s *applicationSource) valueFileLayers(spec *helmSpec, chart *source.Chart) ([]helm.Layer, error) {
	matches, named := make([][]helm.File, len(spec.ValueFiles)), map[string]bool{}
	for i, pattern := range spec.ValueFiles {
		at := s.locate(fmt.Sprintf("helm.valueFiles[%d]", i))
		var err error
		if matches[i], err = s.readFiles(pattern, chart, at); err != nil {
			return nil, err
		}
		if len(matches[i]) == 0 && !spec.IgnoreMissingValueFiles {
			return nil, install.Refuse(finding.SourcePathMissing, at, "the values file %s is not in the source", pattern)
		}
		if len(matches[i]) > 0 && !install.IsGlob(pattern) {
			named[matches[i][0].Name] = true
		}
	}
	var layers []helm.Layer
	for i, pattern := range spec.ValueFiles {
		for _, file := range matches[i] {
			used := slices.ContainsFunc(layers, func(layer helm.Layer) bool { return layer.Origin.Name == file.Name })
			if used || install.IsGlob(pattern) && named[file.Name] {
				continue
			}
			layer, err := helm.FileLayer(file.Name, file.Text)
			if err != nil {
				return nil, install.AsRefusal(err, finding.ManifestUnreadable, manifest.Source{File: file.Name})
			}
			layer.Origin.ChartsOwn = file.ChartsOwn
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

// noteGiven notes the folders and values files of every source, since the render has stopped before it read them all.
func (app *application) noteGiven() {
	if revision, _ := app.env.Files.Revision.(*helm.Revision); revision == nil || app.env.Files.Surveying() {
		return
	}
	given := &app.env.Out.Part.Given
	for _, s := range app.sources {
		if s.Chart == "" && s.Path != "" && (s.tree != nil || s.open() == nil) {
			given.AddPaths(s.folder)
		}
		if s.Helm == nil {
			continue
		}
		patterns := slices.Clone(s.Helm.ValueFiles)
		for _, parameter := range s.Helm.FileParameters {
			patterns = append(patterns, parameter.Path)
		}
		for _, pattern := range patterns {
			if _, isRef := refIn(pattern); strings.Contains(pattern, "://") || !isRef && s.tree == nil {
				continue
			}
			files, _ := s.readFiles(pattern, nil, manifest.Source{}) // What cannot be read is as good as missing.
			for _, file := range files {
				given.AddSettings(file.Text)
			}
		}
	}
}

// refIn returns the $REF that a path starts with.
func refIn(pattern string) (ref string, isRef bool) {
	ref, _, _ = strings.Cut(pattern, "/")
	return ref, strings.HasPrefix(ref, "$") && !strings.Contains(ref, "ARGOCD_")
}

// readFiles resolves a URL, a path from $REF, one from the repository's root, or one from the chart.
func (s *applicationSource) readFiles(pattern string, chart *source.Chart, at manifest.Source) ([]helm.File, error) {
	if strings.Contains(pattern, "://") {
		text, err := s.app.env.Files.ReadValuesURL(s.expand(pattern))
		return []helm.File{{Name: source.Redact(pattern), Text: text}}, err
	}
	if ref, isRef := refIn(pattern); isRef {
		_, rest, _ := strings.Cut(pattern, "/")
		index := slices.IndexFunc(s.app.sources, func(other *applicationSource) bool { return "$"+other.Ref == ref })
		if index < 0 || s.app.sources[index].Chart != "" {
			const format = "%s needs a source with `ref: %s` that is no chart"
			return nil, install.Refuse(finding.InstallerSpecInvalid, at, format, pattern, ref[1:])
		}
		tree, err := s.app.sources[index].fetch()
		if err != nil {
			return nil, err
		}
		return helm.FilesIn(s.app.env.Files, tree, s.expand(rest), at)
	}
	pattern = s.expand(pattern)
	if s.tree == nil {
		return helm.FilesOfChart(chart, pattern, at)
	}
	if !strings.HasPrefix(pattern, "/") {
		pattern = filepath.Join(s.tree.Relative(s.folder), pattern)
	}
	files, err := helm.FilesIn(s.app.env.Files, s.tree, pattern, at)
	for i := range files {
		files[i].ChartsOwn = chart != nil && files[i].Name == chart.File("values.yaml")
	}
	return files, err
}
