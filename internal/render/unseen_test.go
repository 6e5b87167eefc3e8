package render

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
)

// wantDoubt compares what the unrendered parts may bring to an application: each need is KIND NAMESPACE/NAME, with ! if they cannot.
func wantDoubt(t *testing.T, plan *Plan, application string, needs ...string) {
	t.Helper()
	groups := map[string]string{definitionName: "apiextensions.k8s.io", "StorageClass": "storage.k8s.io"}
	for _, need := range needs {
		kind, object, _ := strings.Cut(strings.TrimPrefix(need, "!"), " ")
		namespace, name, _ := strings.Cut(object, "/")
		why := plan.MayBring(application, schema.GroupKind{Group: groups[kind], Kind: kind}, namespace, name)
		if (why == "") != strings.HasPrefix(need, "!") {
			t.Errorf("%s, %s: got %q; gaps %+v, findings %+v", application, need, why, plan.Gaps, plan.Findings)
		}
	}
}

const (
	widgets = definitionName + " /Widget.example.com"
	gadgets = definitionName + " /Gadget.other.example"
)

func waveApplication(name, wave, source, namespace string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + ", namespace: argocd, " +
		"annotations: {argocd.argoproj.io/sync-wave: '" + wave + "'}}, spec: {project: default, source: {" + source + "}, " +
		"destination: {name: in-cluster, namespace: " + namespace + "}}}\n"
}

func TestDoubtOfAnApplication(t *testing.T) {
	const (
		chart = "repoURL: 'https://other.example.com', chart: db, targetRevision: 1.0.0"
		files = "repoURL: 'https://other.example.com/all.git', path: all"
		web   = "Application argocd/web"
	)
	beside := func(unrendered string) *Plan {
		tree(t, echoChart, applicationFile(fromConfig+"apps"),
			"-- apps/all.yaml --\n"+waveApplication("web", "1", "repoURL: '"+configURL+"', path: echo", "shop")+unrendered)
		return renderLocal(t, "app.yaml")
	}
	wantDoubt(t, beside(waveApplication("db", "1", chart, "data")), web,
		"Secret data/a", "Namespace /data", widgets, "StorageClass /fast", "!Secret shop/a", "!Namespace /shop", "!Service data/a")
	wantDoubt(t, beside(waveApplication("db", "0", chart, "data")), web, widgets, "!Secret shop/a")
	wantDoubt(t, beside(waveApplication("db", "2", chart, "shop")), web, "!"+widgets, "!Secret shop/a")
	wantDoubt(t, beside(waveApplication("all", "1", files, "data")), web, "!Secret shop/a")
	wantDoubt(t, beside(waveApplication("all", "0", files, "data")), web, "Secret shop/a", "Namespace /shop")
	wantDoubt(t, beside(waveApplication("all", "1", files, "argocd")), web, "Secret shop/a")
}

func absentRelease(name, more string) string {
	return "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: " + name + ", namespace: shop}, " +
		"spec: {chartRef: {kind: OCIRepository, name: absent}, " + more + "}}\n"
}

func TestDoubtInFlux(t *testing.T) {
	const a = "Kustomization flux-system/a"
	cluster := func(text string, files ...string) *Plan {
		tree(t, append(files, "-- a/map.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}\n",
			"-- cluster/all.yaml --\n"+text)...)
		return renderFlux(t, "cluster")
	}
	first, later := fluxKustomization("a", "a", ""), fluxKustomization("b", "absent", "dependsOn: [{name: a}]")
	wantDoubt(t, cluster(first+fluxKustomization("b", "absent", "")), a, widgets, "Secret shop/a")
	wantDoubt(t, cluster(first+fluxKustomization("b", "absent", "targetNamespace: data")), a, "Secret data/a", "!Secret shop/a")
	wantDoubt(t, cluster(first+fluxKustomization("b", "absent", "kubeConfig: {secretRef: {name: far}}")), a, "!"+widgets, "!Secret shop/a")
	wantDoubt(t, cluster(first+later), a, "!"+widgets, "!Namespace /shop", "Secret shop/a")
	wantDoubt(t, cluster(fluxKustomization("a", "a", "wait: true")+later), a, "!Secret shop/a")
	wantDoubt(t, cluster(first+fluxKustomization("b", "b", ""), "-- b/kustomization.yaml --\n{namespace: data, resources: [absent.yaml]}\n"),
		a, "Secret data/a", "!Secret shop/a")

	plan := cluster(first + fluxKustomization("b", "a", "dependsOn: [{name: gone}]"))
	wantDoubt(t, plan, a, "!"+widgets)
	wantDoubt(t, plan, "Kustomization flux-system/b", widgets, "Secret shop/a")

	plan = cluster(first, "-- a/release.yaml --\n"+absentRelease("db", ""))
	wantDoubt(t, plan, a, "!"+widgets, "Secret shop/a", "!Secret data/a")
}

func TestDoubtOfAChartThatFails(t *testing.T) {
	const failing = "-- db/Chart.yaml --\n{apiVersion: v2, name: db, version: 1.0.0}\n" +
		"-- db/templates/a.yaml --\nkind: Secret\n{{ fail \"no\" }}\n"
	tree(t, failing, "-- db/crds/widget.yaml --\n"+widgetCRD, "-- map.yaml --\n"+configMap("map"))
	wantDoubt(t, mustRender(t, "db", "map.yaml", "-n", "shop"), "",
		widgets, "Secret shop/a", "!"+gadgets, "!ConfigMap shop/a", "!Secret data/a", "!StorageClass /fast")
	wantDoubt(t, mustRender(t, "db", "map.yaml", "-n", "shop", "--set", "extra[0].kind=ConfigMap"), "", "ConfigMap shop/a")
	wantDoubt(t, mustRender(t, "map.yaml", "db", "-n", "shop"), "", "!"+widgets, "Secret shop/a")
	wantDoubt(t, mustRender(t, "map.yaml", "oci://other.example.com/db", "--offline"), "", "!"+widgets, "ConfigMap default/a")
	wantDoubt(t, mustRender(t, "oci://other.example.com/db", "map.yaml", "--offline"), "", widgets)
}

func TestDoubtOfOneObject(t *testing.T) {
	encrypted := func(head string) *Plan {
		tree(t, "-- one.yaml --\n{"+head+", metadata: {name: a, namespace: shop}, spec: 'ENC[AES256_GCM,data:x]', sops: {version: 3.9.0}}\n")
		return mustRender(t, "one.yaml")
	}
	wantDoubt(t, encrypted("apiVersion: v1, kind: ServiceAccount"), "",
		"ServiceAccount shop/a", "!ServiceAccount shop/b", "!Secret shop/a", "!"+widgets)
	wantDoubt(t, encrypted("apiVersion: example.com/v1, kind: Widget"), "", "Secret shop/b", "!Secret data/b", "!"+widgets)
}

func TestDependencyThatDoesNotExist(t *testing.T) {
	tree(t, "-- release.yaml --\n"+absentRelease("web", "dependsOn: [{name: gone}]"))
	target := holding(t, testTarget(), "")
	target.APIVersions = append(target.APIVersions, "helm.toolkit.fluxcd.io/v2/HelmRelease")
	if plan := mustRenderOn(t, target, "release.yaml"); !finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
	target.Listed = func(_, _, _ string) bool { return false }
	if plan := mustRenderOn(t, target, "release.yaml"); len(plan.Findings) != 1 || finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
}
