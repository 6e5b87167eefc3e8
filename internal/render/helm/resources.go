package helm

import (
	"slices"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/render/source"
)

// LacksDependencies reports whether a chart needs `helm dependency build`.
func LacksDependencies(chart *source.Chart) bool { return len(missingDependencies(chart.Chart)) > 0 }

// MayRenderResources reports whether a chart may hold Applications or Flux Kustomizations, as an app of apps does.
func MayRenderResources(chart *source.Chart) bool {
	isForApplications := func(dependency *chartv2.Dependency) bool { return dependency.Name == "argocd-apps" }
	return slices.ContainsFunc(chart.Metadata.Dependencies, isForApplications) ||
		chart.Mentions("kind: Application", "kustomize.toolkit.fluxcd.io/")
}
