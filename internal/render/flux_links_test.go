package render

import (
	"os"
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func TestFluxLeavesLinksOut(t *testing.T) {
	repository := fluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+configURL)
	linked := func(installer, link, target string) *Plan {
		tree(t, echoChart, "-- sync.yaml --\n"+installer+repository, "-- base/a.yaml --\n"+inShop("a"),
			"-- base/kustomization.yaml --\nresources: [a.yaml]\n-- app/kustomization.yaml --\nresources: [used]\n", "-- plain/b.yaml --\n"+inShop("b"))
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
		return renderFlux(t, "sync.yaml")
	}
	wantFinding(t, linked(fluxKustomization("app", "same", ""), "same", "base"), finding.SourcePathMissing, "sync.yaml:7", "same is a symbolic link")
	for _, target := range []string{"../base", "../base/a.yaml"} {
		wantFinding(t, linked(fluxKustomization("app", "app", ""), "app/used", target), finding.SourcePathMissing, "sync.yaml:2", "app/used is a symbolic link")
	}
	plan := linked(fluxKustomization("app", "plain", ""), "plain/a.yaml", "../base/a.yaml")
	wantFinding(t, plan, finding.SourcePathMissing, "sync.yaml:7", "applies nothing")
	wantSteps(t, plan, "ConfigMap/b")

	release := fluxObject("helm.toolkit", "HelmRelease", "web", "chart: {spec: {chart: echo, sourceRef: {kind: GitRepository, name: flux-system}}}")
	wantGap(t, linked(release, "echo/templates/a.yaml", "../../base/a.yaml"), "without it")
	wantClean(t, linked(release, "echo/LICENSE", "../base/a.yaml"))
}

func TestTheFirstClustersSourceCounts(t *testing.T) {
	source := func(url string) string {
		return fluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+url)
	}
	tree(t, "-- a.yaml --\n"+fluxKustomization("app", "app", "")+source(configURL), "-- b.yaml --\n"+source("https://git.example.com/other"), "-- app/a.yaml --\n"+inShop("a"))
	plan := renderFlux(t, "a.yaml", "b.yaml")
	wantSteps(t, plan, "ConfigMap/a")
	wantGap(t, plan, "GitRepository", "also defined")
}
