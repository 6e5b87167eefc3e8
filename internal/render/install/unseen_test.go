package install_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// wantDoubt compares what the unrendered parts may bring to an application: each need is KIND NAMESPACE/NAME, with ! if they cannot.
func wantDoubt(t *testing.T, plan *render.Plan, application string, needs ...string) {
	t.Helper()
	groups := map[string]string{install.CRDKind: "apiextensions.k8s.io", "StorageClass": "storage.k8s.io"}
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
	widgets = install.CRDKind + " /Widget.example.com"
	gadgets = install.CRDKind + " /Gadget.other.example"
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
	beside := func(unrendered string) *render.Plan {
		Tree(t, EchoChart, ApplicationFile(FromConfig+"apps"),
			"-- apps/all.yaml --\n"+waveApplication("web", "1", "repoURL: '"+ConfigURL+"', path: echo", "shop")+unrendered)
		return RenderLocal(t, "app.yaml")
	}
	wantDoubt(t, beside(waveApplication("db", "1", chart, "data")), web,
		"Secret data/a", "Namespace /data", widgets, "StorageClass /fast", "!Secret shop/a", "!Namespace /shop",
		"Service data/a", "!Service shop/a")
	wantDoubt(t, beside(waveApplication("db", "0", chart, "data")), web, widgets, "!Secret shop/a")
	wantDoubt(t, beside(waveApplication("db", "2", chart, "shop")), web, widgets, "Secret shop/a")
	const withHealth = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, " +
		"data: {resource.customizations.health.argoproj.io_Application: 'return {}'}}\n"
	Tree(t, EchoChart, ApplicationFile(FromConfig+"apps")+withHealth, "-- apps/all.yaml --\n"+
		waveApplication("web", "1", "repoURL: '"+ConfigURL+"', path: echo", "shop")+waveApplication("db", "2", chart, "shop"))
	wantDoubt(t, RenderLocal(t, "app.yaml"), web, "!"+widgets, "!Secret shop/a")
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
	cluster := func(text string, files ...string) *render.Plan {
		Tree(t, append(files, "-- a/map.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}\n",
			"-- cluster/all.yaml --\n"+text)...)
		return RenderFlux(t, "cluster")
	}
	first, later := FluxKustomization("a", "a", ""), FluxKustomization("b", "absent", "dependsOn: [{name: a}]")
	wantDoubt(t, cluster(first+FluxKustomization("b", "absent", "")), a, widgets, "Secret shop/a")
	wantDoubt(t, cluster(first+FluxKustomization("b", "absent", "targetNamespace: data")), a, "Secret data/a", "!Secret shop/a")
	wantDoubt(t, cluster(first+FluxKustomization("b", "absent", "kubeConfig: {secretRef: {name: far}}")), a, "!"+widgets, "!Secret shop/a")
	wantDoubt(t, cluster(first+later), a, "!"+widgets, "!Namespace /shop", "Secret shop/a")
	wantDoubt(t, cluster(FluxKustomization("a", "a", "wait: true")+later), a, "!Secret shop/a")
	wantDoubt(t, cluster(first+FluxKustomization("b", "b", ""),
		"-- b/kustomization.yaml --\n{namespace: data, resources: [absent.yaml]}\n"),
		a, "Secret data/a", "!Secret shop/a")

	plan := cluster(first + FluxKustomization("b", "a", "dependsOn: [{name: gone}]"))
	wantDoubt(t, plan, a, "!"+widgets)
	wantDoubt(t, plan, "Kustomization flux-system/b", widgets, "Secret shop/a")

	plan = cluster(first, "-- a/release.yaml --\n"+absentRelease("db", ""))
	wantDoubt(t, plan, a, "!"+widgets, "Secret shop/a", "!Secret data/a")
}

func TestDoubtOfAChartThatFails(t *testing.T) {
	const failing = "-- db/Chart.yaml --\n{apiVersion: v2, name: db, version: 1.0.0}\n" +
		"-- db/templates/a.yaml --\nkind: Secret\n{{ fail \"no\" }}\n"
	Tree(t, failing, "-- db/crds/widget.yaml --\n"+WidgetCRD, "-- map.yaml --\n"+ConfigMap("map"))
	wantDoubt(t, MustRender(t, "db", "map.yaml", "-n", "shop"), "",
		widgets, "Secret shop/a", "!"+gadgets, "!ConfigMap shop/a", "!Secret data/a", "!StorageClass /fast")
	wantDoubt(t, MustRender(t, "db", "map.yaml", "-n", "shop", "--set", "extra[0].kind=ConfigMap"), "", "ConfigMap shop/a")
	wantDoubt(t, MustRender(t, "map.yaml", "db", "-n", "shop"), "", "!"+widgets, "Secret shop/a")
	wantDoubt(t, MustRender(t, "map.yaml", "oci://other.example.com/db", "--offline"), "", "!"+widgets, "ConfigMap default/a")
	wantDoubt(t, MustRender(t, "oci://other.example.com/db", "map.yaml", "--offline"), "", widgets)
}

func TestDoubtOfOneObject(t *testing.T) {
	encrypted := func(head string) *render.Plan {
		Tree(t, "-- one.yaml --\n{"+head+
			", metadata: {name: a, namespace: shop}, spec: 'ENC[AES256_GCM,data:x]', sops: {version: 3.9.0}}\n")
		return MustRender(t, "one.yaml")
	}
	wantDoubt(t, encrypted("apiVersion: v1, kind: ServiceAccount"), "",
		"ServiceAccount shop/a", "!ServiceAccount shop/b", "!Secret shop/a", "!"+widgets)
	wantDoubt(t, encrypted("apiVersion: example.com/v1, kind: Widget"), "", "Secret shop/b", "!Secret data/b", "!"+widgets)
}

func TestDependencyThatDoesNotExist(t *testing.T) {
	Tree(t, "-- release.yaml --\n"+absentRelease("web", "dependsOn: [{name: gone}]"))
	target := Holding(t, Target(), "")
	target.APIVersions = append(target.APIVersions, "helm.toolkit.fluxcd.io/v2/HelmRelease")
	if plan := MustRenderOn(t, target, "release.yaml"); !finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
	target.Listed = func(_, _, _ string) bool { return false }
	if plan := MustRenderOn(t, target, "release.yaml"); len(plan.Findings) != 1 || finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
}

func TestObjectsOfOtherInstallers(t *testing.T) {
	for kind := range install.OtherInstallerKinds {
		Tree(t, "-- one.yaml --\n{apiVersion: "+kind.Group+"/v1, kind: "+kind.Kind+", metadata: {name: web, namespace: shop}}\n")
		plan := MustRender(t, "one.yaml")
		WantGap(t, plan, kind.Kind+" shop/web")
		wantDoubt(t, plan, "", widgets, "!"+install.CRDKind+" /"+kind.String(), "!Namespace /shop")
	}
}
