package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/source"
)

// fetchDependencies adds in memory what `helm dependency build` would put into the charts folder.
// Unless the tree is nil, a dependency given by a path must lie within it.
func (r *renderer) fetchDependencies(chart *source.Chart, tree *source.Tree) error {
	load := source.LoadChart
	if tree != nil {
		load = tree.Chart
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
				return refuse(finding.ChartDependencyMissing, chart.Locate("dependencies"), "chart %s depends on %s: %v", chart.Name(), wanted.Name, err)
			}
			r.claim(dependency.File(chartFile))
			chart.Add(dependency)
			continue
		}
		repository := wanted.Repository
		if alias, found := strings.CutPrefix(repository, "alias:"); found {
			repository = "@" + alias
		}
		ref := source.ChartRef{Repository: repository, Name: wanted.Name, Version: cmp.Or(lockedVersion(chart.Lock, wanted), wanted.Version)}
		dependency, err := r.fetcher.Chart(r.ctx, ref)
		if err != nil {
			return cannotCheck(ref.String()+", a dependency of chart "+chart.Name(), "%v", err)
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
