package flux_test

import (
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// operatorObject has its spec from line 6.
func operatorObject(kind, name, spec string) string {
	return "---\napiVersion: fluxcd.controlplane.io/v1\nkind: " + kind + "\nmetadata: {name: " + name +
		", namespace: flux-system, labels: {app: a}}\nspec:\n" + Indented(spec)
}

func TestFluxInstance(t *testing.T) {
	Tree(t, "-- cluster/flux.yaml --\n"+operatorObject("FluxInstance", "flux", `
cluster: {multitenant: true, tenantDefaultServiceAccount: tenant}
sync: {kind: GitRepository, url: "`+ConfigURL+`", ref: refs/heads/main, path: cluster}
kustomize:
  patches:
    - target: {kind: Kustomization}
      patch: '[{"op": "add", "path": "/spec/postBuild", "value": {"substitute": {"name": "filled"}}}]'
    - target: {kind: Deployment, name: kustomize-controller}
      patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--override-manager=other"}]'`),
		"-- cluster/own.yaml --\n"+InShop("${name}"), "-- cluster/apps.yaml --\n"+FluxKustomization("apps", "apps", ""),
		"-- apps/map.yaml --\n"+InShop("app"))
	plan := RenderFlux(t, "cluster")
	wantNoError(t, plan)
	WantSteps(t, plan, "ConfigMap/filled", "ConfigMap/app")
	_, own := Planned(t, plan, "ConfigMap/filled")
	_, tenant := Planned(t, plan, "ConfigMap/app")
	if own.As.User != "" || tenant.As.User != "system:serviceaccount:flux-system:tenant" || len(tenant.Apply.TakesOver) != 6 {
		t.Errorf("steps %+v and %+v", own, tenant)
	}
}

func renderSet(t *testing.T, spec, more string) *render.Plan {
	t.Helper()
	Tree(t, "-- set.yaml --\n"+operatorObject("ResourceSet", "set", spec)+more)
	return RenderFlux(t, "set.yaml")
}

func namedMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: '" + name + "', namespace: shop}}"
}

func TestResourceSetFillsItsTemplates(t *testing.T) {
	plan := renderSet(t, `
inputs: [{team: Blue Team, size: 1}, {team: red, size: 2}]
commonMetadata: {labels: {a: b}}
resources: [`+namedMap("<< inputs.team | slugify >>")+`, `+namedMap("shared")+`]
resourcesTemplate: |
  <<- if gt (int inputs.size) 1 >>
  `+namedMap("large-<< inputs.provider.name >>")+`
  <<- end >>`, "")
	WantSteps(t, plan, "ConfigMap/blue-team ConfigMap/red ConfigMap/shared ConfigMap/large-set")
	WantField(t, plan, "ConfigMap/red", "metadata.labels",
		`{"a":"b","resourceset.fluxcd.controlplane.io/name":"set","resourceset.fluxcd.controlplane.io/namespace":"flux-system"}`)
	WantSource(t, plan, "ConfigMap/red", "", "set.yaml:8")
	plan = renderSet(t, "inputs: [{team: red}]\nresources: ["+namedMap("<< inputs.tema >>")+"]", "")
	WantFinding(t, plan, finding.InstallerSpecInvalid, "set.yaml:7", "tema")
}

func TestResourceSetProviders(t *testing.T) {
	static := operatorObject("ResourceSetInputProvider", "my-zones", "type: Static\ndefaultValues: {zone: north}")
	WantSteps(t, renderSet(t, "inputsFrom: [{selector: {matchLabels: {app: a}}}]\ninputs: [{zone: own}]\n"+
		"resources: ["+namedMap("<< inputs.zone >>")+"]", static), "ConfigMap/own ConfigMap/north")
	WantSteps(t, renderSet(t, "inputsFrom: [{name: my-zones}]\ninputStrategy: {name: Permute}\ninputs: [{team: a}, {team: b}]\n"+
		"resources: ["+namedMap("<< inputs.set.team >>-<< inputs.my_zones.zone >>")+"]", static), "ConfigMap/a-north ConfigMap/b-north")
	WantGap(t, renderSet(t, "inputsFrom: [{name: requests}]\nresources: ["+namedMap("a")+"]",
		operatorObject("ResourceSetInputProvider", "requests", "type: GitHubPullRequest")), "outside service")
}

func TestResourceSetSteps(t *testing.T) {
	steps := func(second string) string {
		return "steps:\n  - {name: one, resources: [" + namedMap("a") + "]}\n  - {name: two, resources: [" + namedMap(second) + "]}"
	}
	plan := renderSet(t, steps("b"), "")
	_, first := Planned(t, plan, "ConfigMap/a")
	if _, last := Planned(t, plan, "ConfigMap/b"); !first.Wait || last.Health != nil {
		t.Errorf("steps %+v and %+v", first, last)
	}
	WantFinding(t, renderSet(t, steps("a"), ""), finding.InstallerSpecInvalid, "set.yaml:8", "also made by step one")
}

func TestResourceSetCopiesData(t *testing.T) {
	const copies = "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: shop, " +
		"annotations: {fluxcd.controlplane.io/copyFrom: shop/original}}}]"
	WantField(t, renderSet(t, copies, "---\n"+InShop("original")+"data: {a: b}\n"), "ConfigMap/copy", "data.a", "b")
	WantFinding(t, renderSet(t, copies, ""), finding.FluxReferenceMissing, "set.yaml:6", "shop/original")
}
