package render

import (
	"os"
	"testing"
)

func TestHiddenFiles(t *testing.T) {
	tree(t, "-- .a.yaml --\n"+configMap("a"), "-- .deploy/b.yaml --\n"+configMap("b"), "-- c.yaml --\n"+configMap("c"),
		"-- .github/test.yaml --\n"+configMap("ci"), "-- .git/x.yaml --\n"+configMap("git"), "-- ..data/c.yaml --\n"+configMap("mounted"), `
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
	plan := renderClean(t, ".")
	if wantSteps(t, plan, "ConfigMap/a ConfigMap/b ConfigMap/c"); len(plan.Notes) > 0 {
		t.Errorf("notes %q", plan.Notes)
	}
	tree(t, "-- .a.yaml --\napiVersion: v1\nkind: [\n", "-- c.yaml --\n"+configMap("c"))
	wantError(t, ".a.yaml:", ".")
}

func TestFilesOfOtherTools(t *testing.T) {
	for file, want := range map[string][2]string{
		"fleet.yaml":             {"\uFEFFhelm: {chart: web}", "Fleet"},
		"helmfile.yaml":          {"releases:\n{{ range . }}", "helmfile template"},
		"helmfile.yaml.gotmpl":   {"", "helmfile template"},
		"helmfile.d/00-web.yaml": {"releases: []", "helmfile template"},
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
		tree(t, "-- all/"+file+" --\n"+want[0]+"\n", "-- all/map.yaml --\n"+configMap("map"))
		plan := mustRender(t, "all")
		wantGap(t, plan, file, want[1])
		wantSteps(t, plan, "ConfigMap/map")
		wantError(t, want[1], "all/"+file)
	}
}

func TestFilesThatOnlyLookLikeOtherTools(t *testing.T) {
	tree(t, "-- fleet.yaml --\n"+configMap("fleet"), "-- helmfile.yaml --\n"+configMap("helmfile"),
		"-- quoted.yaml --\n"+configMap("quoted")+"data:\n  a: |\n    #@ load(\"@ytt:data\", \"data\")\n", `
-- ci/fleet.yaml --
{version: 1, clusters: []}
-- dns.tf --
resource "dns_record" "web" {}
-- dashboard.jsonnet --
{title: "web"}
`)
	wantSteps(t, renderClean(t, "."), "ConfigMap/fleet ConfigMap/helmfile ConfigMap/quoted")
	tree(t, applicationFile(fromConfig+"web"), "-- web/main.jsonnet --\n{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'web'}}\n")
	wantSteps(t, renderClean(t, localSources(".")...), "ConfigMap/web")
}

func TestChartOfAFleetBundle(t *testing.T) {
	tree(t, echoChart, "-- echo/fleet.yaml --\nhelm:\n  values: {colour: red}\n")
	for _, input := range []string{".", "echo"} {
		plan := mustRender(t, input)
		wantGap(t, plan, "echo/fleet.yaml")
		wantSteps(t, plan)
	}
	wantSteps(t, renderClean(t, "echo/Chart.yaml"), "ConfigMap/echo")
	wantSteps(t, renderClean(t, "echo", "--set", "colour=red"), "ConfigMap/echo")
}

func TestObjectsOfOtherInstallers(t *testing.T) {
	for kind := range otherInstallerKinds {
		tree(t, "-- one.yaml --\n{apiVersion: "+kind.Group+"/v1, kind: "+kind.Kind+", metadata: {name: web, namespace: shop}}\n")
		plan := mustRender(t, "one.yaml")
		wantGap(t, plan, kind.Kind+" shop/web")
		wantDoubt(t, plan, "", widgets, "!"+definitionName+" /"+kind.String(), "!Namespace /shop")
	}
}
