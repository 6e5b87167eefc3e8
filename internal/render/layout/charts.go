package layout

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Chart is a chart's folder that is no library.
type Chart struct {
	// LacksDependencies is set if Helm must fetch some first.
	LacksDependencies bool
	// Namespace is its installer's, if it renders Applications or Flux resources.
	Namespace string
}

// addChart reports whether the folder is a chart's.
func (r *Repository) addChart(folder, name string) bool {
	file := filepath.Join(folder, helm.ChartFile)
	metadata, err := read(file)
	if err != nil && install.IsFile(file) {
		r.Unread[name] = err.Error()
		return true
	} else if err != nil || metadata.Get("type").Str == "library" {
		return err == nil
	}
	chart, err := source.LoadChartFolder(folder)
	if err != nil {
		r.Unread[name] = err.Error()
		return true
	}
	for _, dependency := range metadata.Get("dependencies").Array() {
		r.Remotes = slices.DeleteFunc(appendLiteral(r.Remotes, dependency.Get("repository").Str), isLocalRepository)
	}
	if helm.MayRenderResources(chart) {
		r.addResourcesOf(chart, name)
	}
	found := Chart{LacksDependencies: helm.LacksDependencies(chart)}
	if r.argo[name] {
		found.Namespace = "argocd"
	} else if r.flux[name] {
		found.Namespace = "flux-system"
	}
	r.Charts[name] = found
	return true
}

func isLocalRepository(url string) bool {
	return strings.HasPrefix(url, "@") || strings.HasPrefix(url, "file:")
}

// addResourcesOf renders a chart with its own values, for the Applications and Kustomizations in it.
func (r *Repository) addResourcesOf(chart *source.Chart, name string) {
	// The chart argocd-apps makes them of these values. It is seldom at hand.
	for _, dependency := range chart.Metadata.Dependencies {
		if dependency.Name != "argocd-apps" {
			continue
		}
		own := gjson.Parse(install.JSONOf(chart.Values)).Get(gjson.Escape(cmp.Or(dependency.Alias, dependency.Name)))
		for _, list := range []string{"applications", "applicationsets"} {
			own.Get(list).ForEach(func(_, spec gjson.Result) bool {
				r.addApplication(name, spec)
				return true
			})
		}
	}
	target := install.Target{KubeVersion: fmt.Sprintf("v%d.%d.0", kube.Embedded.Major(), kube.Embedded.Minor())}
	files := &install.Files{Ctx: context.Background(), Offline: true}
	env := install.Env{Files: files.ForSurvey(), Out: install.NewOutput()}
	job := helm.Job{Chart: chart, Release: install.Release{Name: "release", Namespace: "argocd"}, Target: target}
	// A check says why a chart does not render.
	if rendered, _ := helm.Render(env, job); rendered != nil {
		for _, object := range rendered.All() {
			r.addObject(name, object)
		}
	}
}
