package kustomize_test

import (
	"os"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestKustomizationKeepsSources(t *testing.T) {
	Tree(t, `
-- prod/kustomization.yaml --
bases: [../base]
namePrefix: prod-
commonLabels: {tier: prod}
patchesStrategicMerge: [more.yaml]
configMapGenerator:
  - name: unrelated
  - name: settings
    literals: [a=b]
generatorOptions: {disableNameSuffixHash: true}
-- prod/more.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  template:
    spec:
      nodeSelector: {disk: ssd}
-- base/kustomization.yaml --
resources: [all.yaml]
-- base/all.yaml --
`+WebDeployment+"---\n"+ConfigMap("web")+"---\n"+ConfigMap("web-extra"))
	plan := RenderClean(t, "prod/kustomization.yaml")
	WantField(t, plan, "Deployment/prod-web", "metadata", `{"labels":{"tier":"prod"},"name":"prod-web"}`)
	WantSource(t, plan, "Deployment/prod-web", "spec.template.spec.containers[0].image", "base/all.yaml:11")
	WantSource(t, plan, "Deployment/prod-web", "metadata.name", "base/all.yaml:4")
	WantSource(t, plan, "Deployment/prod-web", "spec.replicas", "prod/more.yaml:5")
	WantSource(t, plan, "Deployment/prod-web", "spec.template.spec.nodeSelector[disk]", "prod/more.yaml:8")
	WantSource(t, plan, "ConfigMap/prod-web", "", "base/all.yaml:13")
	WantSource(t, plan, "ConfigMap/prod-web-extra", "", "base/all.yaml:18")
	WantSource(t, plan, "ConfigMap/prod-settings", "", "prod/kustomization.yaml:7")
}

func TestKustomizationThatDoesNotBuild(t *testing.T) {
	for text, want := range map[string]string{
		"resources: [gone.yaml]":          "there is no file or folder 'app/gone.yaml'",
		"resources: [../outside.yaml]":    "is not in or below 'app'",
		"resources: [map.yaml, map.yaml]": "already registered id",
		"resources: [map.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: other}}'}]": "no matches for Id Secret",
	} {
		Tree(t, "-- app/kustomization.yaml --\n"+text+"\n-- app/map.yaml --\n"+ConfigMap("map")+"-- outside.yaml --\n"+ConfigMap("outside"))
		WantFinding(t, MustRender(t, "app"), finding.KustomizeBuildFailed, "app/kustomization.yaml", want)
	}
	Tree(t, "-- tab/kustomization.yaml --\nresources:\n\t- a\n-- typo/kustomization.yaml --\nresource: [a]\n", `
-- plugin/kustomization.yaml --
generators: [secrets.yaml]
-- plugin/secrets.yaml --
{apiVersion: example.com/v1, kind: Decrypter, metadata: {name: d}}
`)
	WantError(t, "tab/kustomization.yaml:2: the line is indented with a tab", "tab")
	WantError(t, `typo/kustomization.yaml: invalid Kustomization: json: unknown field "resource"`, "typo")
	WantGap(t, MustRender(t, "plugin"), "kustomization plugin", "plugin")
}

func TestRemoteBases(t *testing.T) {
	Tree(t)
	git, files := rendertest.NewGitServer(t), rendertest.ChartRepository(t, "web")
	commit := git.Commit(t, "-- deploy/kustomization.yaml --\nresources: [map.yaml]\n-- deploy/map.yaml --\n"+ConfigMap("from-git"))
	files.Put("/install.yaml", "text/plain", []byte("\n"+ConfigMap("from-url")))
	rendertest.Write(t, ".", "-- app/kustomization.yaml --\nresources:\n- "+git.Repository+"//deploy?ref=main\n- "+files.URL+
		"/install.yaml\n")

	WantGap(t, MustRender(t, "app", "--offline"), git.Repository, "kustomization app includes", "--offline")
	if git.Requests.Load()+files.Requests.Load() > 0 {
		t.Error("a server was asked under --offline")
	}
	RenderClean(t, "app")
	git.Close()
	files.Close()
	plan := RenderClean(t, "app", "--offline")
	WantSource(t, plan, "ConfigMap/from-git", "", git.Host()+"/team/config@"+commit[:7]+"/deploy/map.yaml:1")
	WantSource(t, plan, "ConfigMap/from-url", "metadata.name", files.URL+"/install.yaml:5")
}

func TestHelmChartsInKustomization(t *testing.T) {
	Tree(t, EchoChart, `
-- kustomization.yaml --
namePrefix: my-
helmGlobals: {chartHome: .}
helmCharts:
  - name: echo
    releaseName: demo
    valuesFile: values.yaml
    valuesInline: {b: inline}
  - {name: web, repo: "https://charts.example.com", version: 1.0.0}
-- values.yaml --
{a: file, b: file}
`)
	WantGap(t, MustRender(t, ".", "--offline"), "chart web 1.0.0")
	if err := os.WriteFile("web-1.0.0.tgz", rendertest.Chart(t, "web", "1.0.0"), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := RenderClean(t, ".", "--offline", "--source", "https://charts.example.com=.")
	WantSteps(t, plan, "ConfigMap/my-demo ConfigMap/my-web")
	WantField(t, plan, "ConfigMap/my-demo", "data.values", `{"a":"file","b":"inline","colour":"grey"}`)
	WantSource(t, plan, "ConfigMap/my-demo", "", "echo/templates/echo.yaml")
}

func TestRemoteBaseStaysInItsRepository(t *testing.T) {
	Tree(t, "-- app/kustomization.yaml --\nresources: ['"+ConfigURL+"//base']\n",
		"-- clone/base/kustomization.yaml --\nresources: [../../private]\n",
		"-- private/kustomization.yaml --\nresources: []\n")
	WantFinding(t, MustRender(t, "app", "--offline", "--source", ConfigURL+"=clone"), finding.KustomizeBuildFailed, "clone/base",
		"leads outside")
}

func TestFilesThatOnlyLookLikeKustomizations(t *testing.T) {
	Tree(t, "-- part/kustomization.yaml --\nkind: Component\npatches: [{patch: '{apiVersion: v1, kind: Secret, "+
		"metadata: {name: other}}'}]\n",
		"-- app/kustomization.yaml --\nresources: [map.yaml]\n-- app/map.yaml --\n"+InShop("map"),
		"-- flux/kustomization.yaml --\n"+FluxKustomization("app", "app", ""))
	WantSteps(t, RenderClean(t, "flux/kustomization.yaml"), "ConfigMap/map")
	plan := RenderClean(t, ".")
	WantSteps(t, plan, "ConfigMap/map")
	WantNote(t, plan, "part", "component")
}
