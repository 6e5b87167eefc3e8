package render

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

// sourceFile is a file that an Application names.
type sourceFile struct {
	name string
	text []byte
	// chartsOwn marks a file that came with the chart.
	chartsOwn bool
}

func isGlob(pattern string) bool {
	return !strings.Contains(pattern, "://") && strings.ContainsAny(pattern, "*?[")
}

// valueFileLayers reads each file once. A file that is named outright keeps its own place, whatever a glob matches.
func (s *applicationSource) valueFileLayers(helm *argoHelm, chart *source.Chart) ([]valueLayer, error) {
	matches, named := make([][]sourceFile, len(helm.ValueFiles)), map[string]bool{}
	for i, pattern := range helm.ValueFiles {
		at := s.locate(fmt.Sprintf("helm.valueFiles[%d]", i))
		var err error
		if matches[i], err = s.readFiles(pattern, chart, at); err != nil {
			return nil, err
		}
		if len(matches[i]) == 0 && !helm.IgnoreMissingValueFiles {
			return nil, refuse(finding.SourcePathMissing, at, "the values file %s is not in the source", pattern)
		}
		if len(matches[i]) > 0 && !isGlob(pattern) {
			named[matches[i][0].name] = true
		}
	}
	var layers []valueLayer
	for i, pattern := range helm.ValueFiles {
		for _, file := range matches[i] {
			used := slices.ContainsFunc(layers, func(layer valueLayer) bool { return layer.origin.name == file.name })
			if used || isGlob(pattern) && named[file.name] {
				continue
			}
			layer, err := fileLayer(file.name, file.text)
			if err != nil {
				return nil, asRefusal(err, finding.ManifestUnreadable, manifest.Source{File: file.name})
			}
			layer.origin.chartsOwn = file.chartsOwn
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

// readFiles resolves a URL, a path from $REF, one from the repository's root, or one from the chart.
func (s *applicationSource) readFiles(pattern string, chart *source.Chart, at manifest.Source) ([]sourceFile, error) {
	if strings.Contains(pattern, "://") {
		text, err := s.app.readValuesURL(s.expand(pattern))
		return []sourceFile{{name: source.Redact(pattern), text: text}}, err
	}
	if ref, rest, _ := strings.Cut(pattern, "/"); strings.HasPrefix(ref, "$") && !strings.Contains(ref, "ARGOCD_") {
		index := slices.IndexFunc(s.app.sources, func(other *applicationSource) bool { return "$"+other.Ref == ref })
		if index < 0 || s.app.sources[index].Chart != "" {
			return nil, refuse(finding.InstallerSpecInvalid, at, "%s needs a source with `ref: %s` that is no chart", pattern, ref[1:])
		}
		tree, err := s.app.sources[index].fetch()
		if err != nil {
			return nil, err
		}
		return s.app.filesIn(tree, s.expand(rest), at)
	}
	pattern = s.expand(pattern)
	if s.tree == nil {
		return filesOfChart(chart, pattern, at)
	}
	if !strings.HasPrefix(pattern, "/") {
		pattern = filepath.Join(s.tree.Relative(s.folder), pattern)
	}
	files, err := s.app.filesIn(s.tree, pattern, at)
	for i := range files {
		files[i].chartsOwn = files[i].name == chart.File("values.yaml")
	}
	return files, err
}

func (r *renderer) filesIn(tree *source.Tree, pattern string, at manifest.Source) ([]sourceFile, error) {
	names := []string{pattern}
	if isGlob(pattern) {
		names, _ = doublestar.Glob(os.DirFS(tree.Dir), path.Clean(strings.TrimPrefix(pattern, "/")), doublestar.WithNoFollow())
	}
	var files []sourceFile
	for _, name := range names {
		onDisk, err := tree.Path(name)
		if err != nil {
			return nil, refuse(finding.SourcePathMissing, at, "%v", err)
		}
		if text, err := r.readFile(onDisk); err == nil {
			files = append(files, sourceFile{name: tree.Show(onDisk), text: text})
		}
	}
	return files, nil
}

func filesOfChart(chart *source.Chart, pattern string, at manifest.Source) ([]sourceFile, error) {
	clean := path.Clean(strings.TrimPrefix(pattern, "/"))
	if !filepath.IsLocal(clean) {
		return nil, refuse(finding.SourcePathMissing, at, "%s leads outside the chart; name a second source with $REF/", pattern)
	}
	var files []sourceFile
	for _, name := range chart.FileNames() {
		if matches, _ := doublestar.Match(clean, name); matches {
			files = append(files, sourceFile{name: chart.File(name), text: chart.Content(name), chartsOwn: true})
		}
	}
	return files, nil
}
