package helm

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// FetchDependencies adds in memory what `helm dependency build` would put into the charts folder.
// Unless the tree is nil, a dependency given by a path must lie within it.
func FetchDependencies(files *install.Files, chart *source.Chart, tree *source.Tree) error {
	load := files.Fetcher.ChartAt
	if tree != nil {
		load = func(path string) (*source.Chart, error) { return files.Fetcher.ChartIn(tree, path) }
	}
	for _, wanted := range missingDependencies(chart.Chart) {
		if wanted.Repository == "" || !slices.Contains(missingDependencies(chart.Chart), wanted) {
			continue
		}
		if path, local := strings.CutPrefix(wanted.Repository, "file://"); local {
			if chart.Dir == "" {
				continue
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(chart.Dir, path)
			}
			dependency, err := load(path)
			if err != nil {
				at := chart.Locate("dependencies")
				return install.Refuse(finding.ChartDependencyMissing, at, "chart %s depends on %s: %v", chart.Name(), wanted.Name, err)
			}
			files.Claim(dependency.File(ChartFile))
			chart.Add(dependency)
			continue
		}
		repository := wanted.Repository
		if alias, found := strings.CutPrefix(repository, "alias:"); found {
			repository = "@" + alias
		}
		version := cmp.Or(lockedVersion(chart.Lock, wanted), wanted.Version)
		ref := source.ChartRef{Repository: repository, Name: wanted.Name, Version: version}
		dependency, err := files.Fetcher.Chart(files.Ctx, ref)
		if err != nil {
			what := ref.String() + ", a dependency of chart " + chart.Name()
			return install.CannotCheck(finding.SourceUnavailable, what, "%v", err).About(ref.String())
		}
		chart.Add(dependency)
	}
	return nil
}

func lockedVersion(lock *chartv2.Lock, wanted *chartv2.Dependency) string {
	if lock == nil {
		return ""
	}
	for _, locked := range lock.Dependencies {
		if locked != nil && locked.Name == wanted.Name {
			return locked.Version
		}
	}
	return ""
}

func missingDependencies(chart *chartv2.Chart) []*chartv2.Dependency {
	var missing []*chartv2.Dependency
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(held *chartv2.Chart) bool { return held.Name() == wanted.Name }) {
			missing = append(missing, wanted)
		}
	}
	return missing
}
