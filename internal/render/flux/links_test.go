package flux_test

import (
	"os"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestFluxLeavesLinksOut(t *testing.T) {
	repository := FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+ConfigURL)
	linked := func(installer, link, target string) *render.Plan {
		Tree(t, EchoChart, "-- sync.yaml --\n"+installer+repository, "-- base/a.yaml --\n"+InShop("a"),
			"-- base/kustomization.yaml --\nresources: [a.yaml]\n-- app/kustomization.yaml --\nresources: [used]\n",
			"-- plain/b.yaml --\n"+InShop("b"))
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
		return RenderFlux(t, "sync.yaml")
	}
	WantFinding(t, linked(FluxKustomization("app", "same", ""), "same", "base"), finding.SourcePathMissing, "sync.yaml:7",
		"same is a symbolic link")
	for _, target := range []string{"../base", "../base/a.yaml"} {
		WantFinding(t, linked(FluxKustomization("app", "app", ""), "app/used", target), finding.SourcePathMissing, "sync.yaml:2",
			"app/used is a symbolic link")
	}
	plan := linked(FluxKustomization("app", "plain", ""), "plain/a.yaml", "../base/a.yaml")
	WantFinding(t, plan, finding.SourcePathMissing, "sync.yaml:7", "applies nothing")
	WantSteps(t, plan, "ConfigMap/b")

	release := FluxObject("helm.toolkit", "HelmRelease", "web",
		"chart: {spec: {chart: echo, sourceRef: {kind: GitRepository, name: flux-system}}}")
	WantGap(t, linked(release, "echo/templates/a.yaml", "../../base/a.yaml"), "without it")
	WantClean(t, linked(release, "echo/LICENSE", "../base/a.yaml"))
}

func TestTheFirstClustersSourceCounts(t *testing.T) {
	source := func(url string) string {
		return FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+url)
	}
	Tree(t, "-- a.yaml --\n"+FluxKustomization("app", "app", "")+source(ConfigURL),
		"-- b.yaml --\n"+source("https://git.example.com/other"), "-- app/a.yaml --\n"+InShop("a"))
	plan := RenderFlux(t, "a.yaml", "b.yaml")
	WantSteps(t, plan, "ConfigMap/a")
	WantGap(t, plan, "GitRepository", "also defined")
}
