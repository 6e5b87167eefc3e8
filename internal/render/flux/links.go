package flux

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// source-controller's Archive takes only files and folders, so a symbolic link never reaches the other controllers.

// refuseLink returns an error if a path that Flux needs goes through a link.
func refuseLink(tree *source.Tree, path string, at manifest.Source) error {
	if link := tree.LinkOn(path); link != "" {
		return install.Refuse(finding.SourcePathMissing, at, "%s is a symbolic link, and Flux leaves those out of a source", link)
	}
	return nil
}

// noteLinks tells of the manifests and folders that a generated kustomization will not have.
func (r *reconciler) noteLinks(artifact *artifactFiles, folder string) {
	for _, link := range artifact.Links(artifact.Relative(folder)) {
		isManifest := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(link))
		if (isManifest || !install.IsFile(filepath.Join(artifact.Dir, link))) && !artifact.ignores(link) {
			r.env.Out.AddWarning(finding.SourcePathMissing, r.resource.Identity(), r.resource.Locate("spec.path"),
				link+" is a symbolic link, so Flux applies nothing of it")
		}
	}
}

// checkChartLinks is a gap where Helm would read through a link, and so render another chart than Flux does.
func checkChartLinks(tree *source.Tree, chart string, at manifest.Source) error {
	if err := refuseLink(tree, chart, at); err != nil {
		return err
	}
	folder := tree.Relative(chart)
	for _, link := range tree.Links(folder) {
		name, _ := filepath.Rel(folder, link)
		top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
		if slices.Contains([]string{"templates", "charts", "crds", "values.yaml", helm.ChartFile}, top) {
			const why = "it is a symbolic link, so Flux would install the chart without it; put the file itself there"
			return install.CannotCheck(finding.NotRendered, link, why)
		}
	}
	return nil
}
