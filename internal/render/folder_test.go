package render_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestHiddenFiles(t *testing.T) {
	Tree(t, "-- .a.yaml --\n"+ConfigMap("a"), "-- .deploy/b.yaml --\n"+ConfigMap("b"), "-- c.yaml --\n"+ConfigMap("c"),
		"-- .github/test.yaml --\n"+ConfigMap("ci"), "-- .git/x.yaml --\n"+ConfigMap("git"), "-- ..data/c.yaml --\n"+ConfigMap("mounted"), `
-- .willrun.yaml --
version: 1
-- .sops.yaml --
creation_rules: []
-- .gitlab-ci.yml --
job:
  script: |
    kind: Pod
    apiVersion: v1
  broken: [
-- .drone.yml --
{kind: pipeline, name: default}
-- .kind.yaml --
{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster}
-- .chainsaw.yaml --
{apiVersion: chainsaw.kyverno.io/v1alpha2, kind: Configuration, metadata: {name: default}}
-- .kubeconfig.yaml --
{apiVersion: v1, kind: Config, clusters: []}
-- .snapshots/prod.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: one}}
-- .config/tool.yaml --
colour: red
`, "-- ._c.yaml --\n\x00\x05\x16\x07")
	if err := os.Symlink("editor@host.1", ".#c.yaml"); err != nil {
		t.Fatal(err)
	}
	plan := RenderClean(t, ".")
	if WantSteps(t, plan, "ConfigMap/a ConfigMap/b ConfigMap/c"); len(plan.Notes) > 0 {
		t.Errorf("notes %q", plan.Notes)
	}
	Tree(t, "-- .a.yaml --\napiVersion: v1\nkind: [\n", "-- c.yaml --\n"+ConfigMap("c"))
	WantError(t, ".a.yaml:", ".")
}

func TestFilesOfOtherTools(t *testing.T) {
	for file, want := range map[string][2]string{
		"fleet.yaml":             {"\uFEFFhelm: {chart: web}", "Fleet"},
		"helmfile.yaml":          {"releases:\n{{ range . }}", "only if you name it"},
		"helmfile.yaml.gotmpl":   {"", "only if you name it"},
		"helmfile.d/00-web.yaml": {"releases: []", "only if you name it"},
		"core.yaml":              {"helmDefaults: {wait: true}", "only if you name it"},
		"skaffold.yaml":          {"apiVersion: skaffold/v4beta6\nkind: Config", "skaffold render"},
		"env/spec.json":          {`{"apiVersion": "tanka.dev/v1alpha1", "kind": "Environment"}`, "tk show"},
		"main.jsonnet":           {"import 'web.libsonnet'", "jsonnet"},
		"bundle.cue":             {"bundle: {}", "timoni bundle build"},
		"web.cue":                {`apiVersion: "v1"`, "cue export"},
		"web/.kluctl.yaml":       {"targets: []", "kluctl render"},
		"web/deployment.yaml":    {"deployments: []", "kluctl render"},
		"web.yaml":               {"#@ load(\"@ytt:data\", \"data\")\napiVersion: v1\nkind: Pod", "ytt -f"},
		"main.tf":                {`resource "helm_release" "web" {}`, "Terraform"},
		"web.yaml.j2":            {"apiVersion: v1", "Jinja"},
	} {
		Tree(t, "-- all/"+file+" --\n"+want[0]+"\n", "-- all/map.yaml --\n"+ConfigMap("map"))
		plan := MustRender(t, "all")
		WantGap(t, plan, file, want[1])
		WantSteps(t, plan, "ConfigMap/map")
		if !strings.HasPrefix(want[1], "only if") {
			WantError(t, want[1], "all/"+file)
		}
	}
}

func TestFilesThatOnlyLookLikeOtherTools(t *testing.T) {
	Tree(t, "-- fleet.yaml --\n"+ConfigMap("fleet"), "-- helmfile.yaml --\n"+ConfigMap("helmfile"),
		"-- quoted.yaml --\n"+ConfigMap("quoted")+"data:\n  a: |\n    #@ load(\"@ytt:data\", \"data\")\n", `
-- ci/fleet.yaml --
{version: 1, clusters: []}
-- dns.tf --
resource "dns_record" "web" {}
-- dashboard.jsonnet --
{title: "web"}
`)
	WantSteps(t, RenderClean(t, "."), "ConfigMap/fleet ConfigMap/helmfile ConfigMap/quoted")
	Tree(t, ApplicationFile(FromConfig+"web"), "-- web/main.jsonnet --\n{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'web'}}\n")
	WantSteps(t, RenderClean(t, LocalSources(".")...), "ConfigMap/web")
}

func TestChartOfAFleetBundle(t *testing.T) {
	Tree(t, EchoChart, "-- echo/fleet.yaml --\nhelm:\n  values: {colour: red}\n")
	for _, input := range []string{".", "echo"} {
		plan := MustRender(t, input)
		WantGap(t, plan, "echo/fleet.yaml")
		WantSteps(t, plan)
	}
	WantSteps(t, RenderClean(t, "echo/Chart.yaml"), "ConfigMap/echo")
	WantSteps(t, RenderClean(t, "echo", "--set", "colour=red"), "ConfigMap/echo")
}
