package source

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
)

// Chart is a loaded chart that knows where its files are.
type Chart struct {
	*chartv2.Chart
	// Path is the chart's folder or archive, or NAME-VERSION for a chart that was fetched.
	Path string
	// Dir is the chart's folder on disk, or "" if it was packaged.
	Dir string

	show  func(path string) string
	paths map[*common.File]string
	// facts is shared by the copies.
	facts *facts
}

// LoadChartFolder loads an unpacked chart as Helm does, honouring .helmignore.
func LoadChartFolder(folder string) (*Chart, error) {
	loaded, err := load(folder, func() (*chartv2.Chart, error) { return loader.LoadDir(folder) })
	if err != nil {
		return nil, err
	}
	recordFiles(loaded, folder)
	chart := newChart(loaded, folder)
	chart.Dir = folder
	return chart, nil
}

// recordFiles notes what Helm's loader has read. It takes any file in the folder, though only .Files gets at the loose ones.
func recordFiles(chart *chartv2.Chart, folder string) {
	loose := map[string]bool{}
	usesFiles := slices.ContainsFunc(chart.Raw, func(file *common.File) bool {
		return strings.Contains(file.Name, "templates/") && bytes.Contains(file.Data, []byte(".Files"))
	})
	for _, file := range chart.Files {
		loose[file.Name] = !usesFiles && !strings.HasPrefix(file.Name, "crds/") && file.Name != ".helmignore"
	}
	for _, file := range chart.Raw {
		use := inputfile.Read
		if loose[file.Name] {
			use = inputfile.Loaded
		}
		inputfile.Record(use, filepath.Join(folder, file.Name))
	}
	inputfile.Record(inputfile.Read, filepath.Join(folder, ".helmignore"))
}

// LoadChart loads a chart's folder or archive.
func LoadChart(path string) (*Chart, error) {
	if isFolder(path) {
		return LoadChartFolder(path)
	}
	data, err := manifest.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return LoadChartArchive(path, data)
}

// LoadChartArchive loads a packaged chart. The name "" stands for one that was fetched.
func LoadChartArchive(name string, data []byte) (*Chart, error) {
	loaded, err := load(cmp.Or(name, "the archive"), func() (*chartv2.Chart, error) { return loader.LoadArchive(bytes.NewReader(data)) })
	if err != nil {
		return nil, err
	}
	return newChart(loaded, cmp.Or(name, loaded.Name()+"-"+loaded.Metadata.Version)), nil
}

// load watches Helm's loader, which bounds each archive, but neither the archives in it nor aliases in values.yaml.
func load(name string, helm func() (*chartv2.Chart, error)) (*chartv2.Chart, error) {
	loaded, err := limit.Run(&limit.Watch{What: name + ": loading the chart"}, helm)
	switch {
	case err == nil, limit.IsExceeded(err):
		return loaded, err
	case strings.Contains(err.Error(), "larger than the maximum"): // Helm has no type for it.
		return nil, limit.Exceeded("%s: the chart is past Helm's limit of %s unpacked, or %s for one file: %v",
			name, limit.Size(int(archive.MaxDecompressedChartSize)), limit.Size(int(archive.MaxDecompressedFileSize)), err)
	}
	return nil, fmt.Errorf("%s: not a valid chart: %w", name, manifest.PathError(err))
}

// IsArchive reports whether data is a gzipped tar file, and not merely gzipped text.
func IsArchive(data []byte) bool {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false
	}
	const magicOffset, magic = 257, "ustar"
	header := make([]byte, magicOffset+len(magic))
	_, err = io.ReadFull(unzipped, header)
	return err == nil && string(header[magicOffset:]) == magic
}

func newChart(loaded *chartv2.Chart, path string) *Chart {
	chart := &Chart{Chart: loaded, Path: path, paths: map[*common.File]string{}, facts: &facts{}}
	chart.recordPaths(loaded, path)
	return chart
}

// showAs gives the chart's files other names than those on disk.
func (c *Chart) showAs(show func(path string) string) {
	c.show = show
	for file, path := range c.paths {
		c.paths[file] = show(path)
	}
	c.Path = filepath.Dir(show(filepath.Join(c.Path, "Chart.yaml")))
}

func (c *Chart) recordPaths(chart *chartv2.Chart, folder string) {
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		c.paths[file] = filepath.Join(folder, file.Name)
	}
	// Helm loads subcharts in the order of a map.
	slices.SortFunc(chart.Dependencies(), func(a, b *chartv2.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range chart.Dependencies() {
		c.recordPaths(subchart, filepath.Join(folder, subchartPath(chart, subchart)))
	}
}

// subchartPath finds a subchart's folder, which need not have its name, or else its archive.
func subchartPath(parent, subchart *chartv2.Chart) string {
	metadata := rawFile(subchart, "Chart.yaml")
	for _, file := range parent.Raw {
		if unpacked, _ := path.Match("charts/*/Chart.yaml", file.Name); unpacked && bytes.Equal(file.Data, metadata) {
			return path.Dir(file.Name)
		}
	}
	return "charts/" + subchart.Name() + "-" + subchart.Metadata.Version + ".tgz"
}

func rawFile(chart *chartv2.Chart, name string) []byte {
	for _, file := range chart.Raw {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// Add makes another chart a subchart of this one.
func (c *Chart) Add(subchart *Chart) {
	c.AddDependency(subchart.Chart)
	for file, path := range subchart.paths {
		c.paths[file] = path
	}
}

// IsLibrary reports whether the chart only lends templates to others.
func (c *Chart) IsLibrary() bool { return strings.EqualFold(c.Metadata.Type, "library") }

// Satisfies reports whether the chart's version is the wanted one, or in its range.
func (c *Chart) Satisfies(wanted string) bool {
	_, err := pickVersion([]string{c.Metadata.Version}, wanted)
	return err == nil
}

// File returns the path by which one of the chart's files is shown.
func (c *Chart) File(name string) string {
	if c.show != nil && c.Dir != "" {
		return c.show(filepath.Join(c.Dir, name))
	}
	return filepath.Join(c.Path, name)
}

// Content returns one of the chart's files, or nil.
func (c *Chart) Content(name string) []byte { return rawFile(c.Chart, path.Clean(name)) }

// FileNames lists what Content can return.
func (c *Chart) FileNames() []string {
	names := make([]string, len(c.Raw))
	for i, file := range c.Raw {
		names[i] = file.Name
	}
	slices.Sort(names)
	return names
}

// Locate finds a field of Chart.yaml.
func (c *Chart) Locate(field string) manifest.Source {
	return manifest.Written(c.Content("Chart.yaml"), manifest.Source{File: c.File("Chart.yaml"), Line: 1}).Locate(field)
}

// Copy returns a chart that Helm may change, as it does when it applies conditions and aliases.
func (c *Chart) Copy() *chartv2.Chart { return copyChart(c.Chart) }

// clone returns a chart whose metadata, lists of files and subcharts may be changed, and whose values may be replaced.
func (c *Chart) clone() *Chart {
	own := *c
	own.Chart, own.paths = c.Copy(), maps.Clone(c.paths)
	own.Templates, own.Files = slices.Clone(c.Templates), slices.Clone(c.Files)
	return &own
}

func copyChart(chart *chartv2.Chart) *chartv2.Chart {
	copied, metadata := *chart, *chart.Metadata
	copied.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		own := *dependency
		metadata.Dependencies[i] = &own
	}
	copied.SetDependencies()
	for _, subchart := range chart.Dependencies() {
		copied.AddDependency(copyChart(subchart))
	}
	return &copied
}

// TemplatePaths maps the names that Helm gives to the templates of a copy, aliases applied, to their paths.
func (c *Chart) TemplatePaths(copied *chartv2.Chart) map[string]string {
	paths := map[string]string{}
	var add func(*chartv2.Chart)
	add = func(chart *chartv2.Chart) {
		for _, template := range chart.Templates {
			paths[path.Join(chart.ChartFullPath(), template.Name)] = c.paths[template]
		}
		for _, subchart := range chart.Dependencies() {
			add(subchart)
		}
	}
	add(copied)
	return paths
}
