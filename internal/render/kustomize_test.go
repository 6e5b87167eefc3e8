package render

import (
	"os"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

const webDeployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: web
          image: registry.example.com:5000/web:1
`

func TestKustomizationKeepsSources(t *testing.T) {
	tree(t, `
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
`+webDeployment+"---\n"+configMap("web")+"---\n"+configMap("web-extra"))
	stderr, err := os.Create("stderr")
	if err != nil {
		t.Fatal(err)
	}
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = stderr
	flush := FilterStderr()
	plan := renderClean(t, "prod/kustomization.yaml")
	_, _ = os.Stderr.WriteString("Code: ")
	flush()
	if written, _ := os.ReadFile("stderr"); string(written) != "Code: " {
		t.Errorf("standard error got %s", written)
	}
	wantField(t, plan, "Deployment/prod-web", "metadata", `{"labels":{"tier":"prod"},"name":"prod-web"}`)
	wantSource(t, plan, "Deployment/prod-web", "spec.template.spec.containers[0].image", "base/all.yaml:11")
	wantSource(t, plan, "Deployment/prod-web", "metadata.name", "base/all.yaml:4")
	wantSource(t, plan, "Deployment/prod-web", "spec.replicas", "prod/more.yaml:5")
	wantSource(t, plan, "Deployment/prod-web", "spec.template.spec.nodeSelector[disk]", "prod/more.yaml:8")
	wantSource(t, plan, "ConfigMap/prod-web", "", "base/all.yaml:13")
	wantSource(t, plan, "ConfigMap/prod-web-extra", "", "base/all.yaml:18")
	wantSource(t, plan, "ConfigMap/prod-settings", "", "prod/kustomization.yaml:7")
}

func TestKustomizationThatDoesNotBuild(t *testing.T) {
	for text, want := range map[string]string{
		"resources: [gone.yaml]":          "there is no file or folder 'app/gone.yaml'",
		"resources: [../outside.yaml]":    "is not in or below 'app'",
		"resources: [map.yaml, map.yaml]": "already registered id",
		"resources: [map.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: other}}'}]": "no matches for Id Secret",
	} {
		tree(t, "-- app/kustomization.yaml --\n"+text+"\n-- app/map.yaml --\n"+configMap("map")+"-- outside.yaml --\n"+configMap("outside"))
		wantFinding(t, mustRender(t, "app"), finding.KustomizeBuildFailed, "app/kustomization.yaml", want)
	}
	tree(t, "-- tab/kustomization.yaml --\nresources:\n\t- a\n-- typo/kustomization.yaml --\nresource: [a]\n", `
-- plugin/kustomization.yaml --
generators: [secrets.yaml]
-- plugin/secrets.yaml --
{apiVersion: example.com/v1, kind: Decrypter, metadata: {name: d}}
`)
	wantError(t, "tab/kustomization.yaml:2: the line is indented with a tab", "tab")
	wantError(t, `typo/kustomization.yaml: invalid Kustomization: json: unknown field "resource"`, "typo")
	wantGap(t, mustRender(t, "plugin"), "kustomization plugin", "plugin")
}

func TestRemoteBases(t *testing.T) {
	tree(t)
	git, files := rendertest.NewGitServer(t), rendertest.ChartRepository(t, "web")
	commit := git.Commit(t, "-- deploy/kustomization.yaml --\nresources: [map.yaml]\n-- deploy/map.yaml --\n"+configMap("from-git"))
	files.Put("/install.yaml", "text/plain", []byte("\n"+configMap("from-url")))
	rendertest.Write(t, ".", "-- app/kustomization.yaml --\nresources:\n- "+git.Repository+"//deploy?ref=main\n- "+files.URL+"/install.yaml\n")

	wantGap(t, mustRender(t, "app", "--offline"), git.Repository, "kustomization app includes", "--offline")
	if git.Requests.Load()+files.Requests.Load() > 0 {
		t.Error("a server was asked under --offline")
	}
	renderClean(t, "app")
	git.Close()
	files.Close()
	plan := renderClean(t, "app", "--offline")
	wantSource(t, plan, "ConfigMap/from-git", "", git.Host()+"/team/config@"+commit[:7]+"/deploy/map.yaml:1")
	wantSource(t, plan, "ConfigMap/from-url", "metadata.name", files.URL+"/install.yaml:5")
}

func TestSplitGitURL(t *testing.T) {
	for address, want := range map[string][2]string{
		"github.com/team/config/deploy/base":             {"https://github.com/team/config", "deploy/base"},
		"git::https://example.com/a/b/c.git/deploy":      {"https://example.com/a/b/c.git", "deploy"},
		"https://example.com/a/b/c//deploy":              {"https://example.com/a/b/c", "deploy"},
		"git@example.com:team/config.git//deploy":        {"git@example.com:team/config.git", "deploy"},
		"ssh://git@example.com:2222/team/config":         {"ssh://git@example.com:2222/team/config", ""},
		"https://example.com/org/project/_git/repo/base": {"https://example.com/org/project/_git/repo", "base"},
	} {
		if repository, within, _ := splitGitURL(address); [2]string{repository, within} != want {
			t.Errorf("%s is %s and %s", address, repository, within)
		}
	}
}

func TestHelmChartsInKustomization(t *testing.T) {
	tree(t, echoChart, `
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
	wantGap(t, mustRender(t, ".", "--offline"), "chart web 1.0.0")
	if err := os.WriteFile("web-1.0.0.tgz", rendertest.Chart(t, "web", "1.0.0"), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := renderClean(t, ".", "--offline", "--source", "https://charts.example.com=.")
	wantSteps(t, plan, "ConfigMap/my-demo ConfigMap/my-web")
	wantField(t, plan, "ConfigMap/my-demo", "data.values", `{"a":"file","b":"inline","colour":"grey"}`)
	wantSource(t, plan, "ConfigMap/my-demo", "", "echo/templates/echo.yaml")
}

func TestRemoteBaseStaysInItsRepository(t *testing.T) {
	tree(t, "-- app/kustomization.yaml --\nresources: ['"+configURL+"//base']\n", "-- clone/base/kustomization.yaml --\nresources: [../../private]\n",
		"-- private/kustomization.yaml --\nresources: []\n")
	wantFinding(t, mustRender(t, "app", "--offline", "--source", configURL+"=clone"), finding.KustomizeBuildFailed, "clone/base", "leads outside")
}

func TestFilesThatOnlyLookLikeKustomizations(t *testing.T) {
	tree(t, "-- part/kustomization.yaml --\nkind: Component\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: other}}'}]\n",
		"-- app/kustomization.yaml --\nresources: [map.yaml]\n-- app/map.yaml --\n"+inShop("map"),
		"-- flux/kustomization.yaml --\n"+fluxKustomization("app", "app", ""))
	wantSteps(t, renderClean(t, "flux/kustomization.yaml"), "ConfigMap/map")
	plan := renderClean(t, ".")
	wantSteps(t, plan, "ConfigMap/map")
	wantNote(t, plan, "part", "component")
}
