package helm

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// ChartFile is the file that makes a folder a chart.
const ChartFile = "Chart.yaml"

// LoadChart loads a chart for an installer.
func LoadChart(files *install.Files, tree *source.Tree, path string, at manifest.Source) (*source.Chart, error) {
	if !install.IsFile(path) && !install.IsFile(filepath.Join(path, ChartFile)) {
		return nil, install.Refuse(finding.SourcePathMissing, at, "there is no chart at %s", tree.Show(path))
	}
	chart, err := files.Fetcher.ChartIn(tree, path)
	if err != nil {
		return nil, install.Refuse(finding.ManifestUnreadable, at, "%v", err)
	}
	files.Claim(chart.File(ChartFile))
	return chart, nil
}

// File is a file that a resource names.
type File struct {
	Name string
	Text []byte
	// ChartsOwn marks a file that came with the chart.
	ChartsOwn bool
}

// FilesIn reads the files of a tree that a path or a glob names. Those that are missing are left out.
func FilesIn(files *install.Files, tree *source.Tree, pattern string, at manifest.Source) ([]File, error) {
	names := []string{pattern}
	if install.IsGlob(pattern) {
		names, _ = doublestar.Glob(os.DirFS(tree.Dir), path.Clean(strings.TrimPrefix(pattern, "/")), doublestar.WithNoFollow())
	}
	var found []File
	for _, name := range names {
		onDisk, err := tree.Path(name)
		if err != nil {
			return nil, install.Refuse(finding.SourcePathMissing, at, "%v", err)
		}
		if text, err := files.Read(onDisk); err == nil {
			found = append(found, File{Name: tree.Show(onDisk), Text: text})
		} else if limit.IsExceeded(err) {
			return nil, err
		}
	}
	return found, nil
}

// FilesOfChart is FilesIn for the files that came with a chart.
func FilesOfChart(chart *source.Chart, pattern string, at manifest.Source) ([]File, error) {
	clean := path.Clean(strings.TrimPrefix(pattern, "/"))
	if !filepath.IsLocal(clean) {
		return nil, install.Refuse(finding.SourcePathMissing, at, "%s leads outside the chart; name a second source with $REF/", pattern)
	}
	var found []File
	for _, name := range chart.FileNames() {
		if matches, _ := doublestar.Match(clean, name); matches {
			found = append(found, File{Name: chart.File(name), Text: chart.Content(name), ChartsOwn: true})
		}
	}
	return found, nil
}
