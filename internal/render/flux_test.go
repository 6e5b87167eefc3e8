package render

import (
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func fluxObject(group, kind, name, spec string) string {
	return "---\napiVersion: " + group + ".fluxcd.io/v1\nkind: " + kind + "\nmetadata: {name: " + name + ", namespace: flux-system}\nspec:\n" + indented(spec)
}

// fluxKustomization has its path on line 7.
func fluxKustomization(name, path, more string) string {
	return fluxObject("kustomize.toolkit", "Kustomization", name, "sourceRef: {kind: GitRepository, name: flux-system}\npath: "+path+"\n"+more)
}

// helmRelease has the rest of its spec from line 7.
func helmRelease(name, more string) string {
	return fluxObject("helm.toolkit", "HelmRelease", name, "chart: {spec: {chart: echo, sourceRef: {kind: HelmRepository, name: charts}}}\n"+more) +
		fluxObject("source.toolkit", "HelmRepository", "charts", "url: "+chartsURL)
}

func inShop(name string) string { return configMap(name) + "  namespace: shop\n" }

// fluxTarget is a cluster with the namespaces that the tests use, and more.
func fluxTarget(t *testing.T, more string) install.Target {
	t.Helper()
	return holding(t, testTarget(), annotated("Namespace", "flux-system", "")+annotated("Namespace", "shop", "")+"---\n"+more)
}

func renderFlux(t *testing.T, args ...string) *Plan {
	t.Helper()
	return mustRenderOn(t, fluxTarget(t, ""), localSources(args...)...)
}

func TestReleaseNamesAndNamespaces(t *testing.T) {
	for spec, want := range map[string]install.Release{
		"":                      {"web", "flux-system"},
		"targetNamespace: shop": {"shop-web", "shop"},
		"targetNamespace: shop\nreleaseName: own":     {"own", "shop"},
		"targetNamespace: " + strings.Repeat("a", 50): {strings.Repeat("a", 40) + "-6acc2a12b5df", strings.Repeat("a", 50)},
	} {
		tree(t, echoChart, "-- release.yaml --\n"+helmRelease("web", spec))
		plan := renderFlux(t, "release.yaml")
		if _, step := planned(t, plan, "ConfigMap/"+want.Name); *step.Release != want || !step.TakeOwnership {
			t.Errorf("%s: step %+v", spec, step)
		}
	}
}

func TestReleaseInstallAndUpgrade(t *testing.T) {
	tree(t, hookedChart, "-- release.yaml --\n"+helmRelease("web",
		"targetNamespace: new\nreleaseName: web\ninstall: {createNamespace: true, disableHooks: true}\nupgrade: {crds: CreateReplace}"))
	const crd, main = "CustomResourceDefinition/widgets.example.com", "ServiceAccount/web ConfigMap/web Service/web"
	wantSteps(t, renderFlux(t, "release.yaml"), "keep "+crd, "keep Namespace/new", main)
	target := fluxTarget(t, "")
	target.Installed = func(release install.Release) bool { return release == install.Release{"web", "flux-system"} }
	wantSteps(t, mustRenderOn(t, target, localSources("release.yaml")...), crd, "pre-upgrade recreate Pod/a -a", main, "post-upgrade recreate Pod/migrate")
}

func TestValuesFrom(t *testing.T) {
	tree(t, echoChart, "-- release.yaml --\n"+helmRelease("web", `
valuesFrom:
  - {kind: ConfigMap, name: base}
  - {kind: Secret, name: live, valuesKey: more}
  - {kind: Secret, name: live, valuesKey: quoted, targetPath: deep.set}
  - {kind: Secret, name: live, valuesKey: quoted, targetPath: top}
  - {kind: Secret, name: live, valuesKey: list, targetPath: typed}
  - {kind: Secret, name: live, valuesKey: list, targetPath: literal, literal: true}
  - {kind: Secret, name: live, valuesKey: absent, optional: true}
  - {kind: ConfigMap, name: absent, optional: true}
values: {c: inline, top: inline, deep: {set: inline, kept: inline}}`)+
		"---\n"+configMap("base")+"  namespace: flux-system\ndata: {values.yaml: '{a: base, b: base}'}\n")
	target := fluxTarget(t, `{apiVersion: v1, kind: Secret, metadata: {name: live, namespace: flux-system},
  stringData: {more: "{b: hunter2, c: live}", quoted: "'1'", list: "{1,x}"}}`)
	plan := mustRenderOn(t, target, localSources("release.yaml")...)
	wantClean(t, plan)
	wantField(t, plan, "ConfigMap/web", "data.values",
		`{"a":"base","b":"hunter2","c":"inline","colour":"grey","deep":{"kept":"inline","set":"1"},"literal":"{1,x}","top":"inline","typed":[1,"x"]}`)
}

func TestMissingValuesFrom(t *testing.T) {
	release := "-- release.yaml --\n" + helmRelease("web", "valuesFrom:\n  - {kind: Secret, name: login}")
	tree(t, echoChart, release)
	wantFinding(t, renderFlux(t, "release.yaml"), finding.FluxReferenceMissing, "release.yaml:8", "Secret flux-system/login")
	dump := fluxTarget(t, "")
	dump.Listed = func(_, kind, _ string) bool { return kind != "Secret" }
	wantGap(t, mustRenderOn(t, dump, localSources("release.yaml")...), "Secret flux-system/login", "not known")
	tree(t, echoChart, release+"---\n{apiVersion: example.com/v1, kind: ExternalSecret, metadata: {name: login, namespace: flux-system}}\n")
	wantGap(t, renderFlux(t, "release.yaml"), "HelmRelease flux-system/web", "before ExternalSecret flux-system/login makes it")
}

func TestReleaseValuesAreLocated(t *testing.T) {
	tree(t, echoChart, `
-- echo/values.schema.json --
{"additionalProperties": {"type": "string"}}
-- prod/kustomization.yaml --
resources: [../base]
patches: [{path: patch.yaml, target: {kind: HelmRelease}}]
configMapGenerator: [{name: generated, namespace: flux-system, files: [values.yaml=own.yaml], options: {disableNameSuffixHash: true}}]
-- prod/own.yaml --

generated: 1
-- prod/patch.yaml --
apiVersion: helm.toolkit.fluxcd.io/v1
kind: HelmRelease
metadata: {name: any}
spec:
  values:
    patched: 1
-- base/kustomization.yaml --
resources: [release.yaml, map.yaml]
-- base/map.yaml --
`+configMap("written")+"  namespace: flux-system\ndata:\n  values.yaml: |\n    colour: red\n    written: 1\n",
		"-- base/release.yaml --\n"+helmRelease("web", "values:\n  inline: 1\nvaluesFrom: [{kind: ConfigMap, name: generated}, {kind: ConfigMap, name: written}]"))
	plan := renderFlux(t, "prod")
	for value, at := range map[string]string{"inline": "base/release.yaml:8", "patched": "prod/patch.yaml:6", "generated": "prod/own.yaml:2", "written": "base/map.yaml:9"} {
		wantFinding(t, plan, finding.ChartValuesInvalid, at, value)
	}
}

func TestPostRenderers(t *testing.T) {
	tree(t, hookedChart, "-- echo/templates/web.yaml --\n"+webDeployment, "-- release.yaml --\n"+helmRelease("web", `
commonMetadata: {labels: {team: a}}
postRenderers:
  - kustomize:
      patches:
        - target: {kind: Pod}
          patch: '[{"op": "add", "path": "/spec", "value": {"priority": 1}}]'
        - patch: '{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: web}}'
  - kustomize:
      images: [{name: "registry.example.com:5000/web", newTag: "7"}]`))
	plan := renderFlux(t, "release.yaml")
	wantClean(t, plan)
	wantField(t, plan, "Pod/z", "spec.priority", "1")
	wantField(t, plan, "Deployment/web", "spec.template.spec.containers.0.image", "registry.example.com:5000/web:7")
	wantField(t, plan, "Deployment/web", "metadata.labels",
		`{"app.kubernetes.io/managed-by":"Helm","helm.toolkit.fluxcd.io/name":"web","helm.toolkit.fluxcd.io/namespace":"flux-system","team":"a"}`)
	wantSource(t, plan, "Deployment/web", "", "echo/templates/web.yaml")
	if _, step := planned(t, plan, "Deployment/web"); len(step.Objects) != 3 {
		t.Errorf("objects %v", step.Objects)
	}
	rendertest.Write(t, ".", "-- release.yaml --\n"+helmRelease("web", "postRenderers:\n  - kustomize: {patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: no-such}}'}]}"))
	wantFinding(t, renderFlux(t, "release.yaml"), finding.KustomizeBuildFailed, "release.yaml:8", "no-such")
}

func TestChartsOfEverySource(t *testing.T) {
	tree(t, echoChart, "-- small.yaml --\nsize: small\n")
	registry := rendertest.NewRegistry(t, false)
	registry.PushChart(t, "web", "1.2.0")
	registry.PushChart(t, "web", "2.0.0")
	charts := "insecure: true\nurl: oci://" + registry.Host() + "/charts"
	release := func(spec string) *Plan {
		rendertest.Write(t, ".", "-- release.yaml --\n"+fluxObject("helm.toolkit", "HelmRelease", "demo", spec)+
			fluxObject("source.toolkit", "OCIRepository", "web", charts+"/web\nref: {semver: 1.x}")+
			fluxObject("source.toolkit", "HelmRepository", "oci", charts+"\ntype: oci")+
			fluxObject("source.toolkit", "HelmChart", "web", "chart: web\nsourceRef: {kind: HelmRepository, name: oci}"))
		return mustRenderOn(t, fluxTarget(t, ""), "release.yaml")
	}
	wantField(t, release("chartRef: {kind: OCIRepository, name: web}"), "ConfigMap/web", "data.version", "1.2.0+"+revisionSuffix)
	wantField(t, release("chartRef: {kind: HelmChart, name: web}"), "ConfigMap/web", "data.version", "2.0.0")
	wantField(t, release("chart: {spec: {chart: ./echo, valuesFiles: [small.yaml], sourceRef: {kind: GitRepository, name: flux-system}}}"),
		"ConfigMap/demo", "data.values", `{"size":"small"}`)
	wantGap(t, release("chart: {spec: {chart: web, version: 3.x, sourceRef: {kind: HelmRepository, name: oci}}}"), "chart web 3.x", "no version matches")
	wantGap(t, release("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: other}}}"), "HelmRepository flux-system/other")
	wantGap(t, release("chartRef: {kind: OCIRepository, name: web}\nkubeConfig: {}"), "another cluster")
	wantFinding(t, release("interval: 1m"), finding.InstallerSpecInvalid, "release.yaml:5", "either chart or chartRef")
}

func TestGeneratedKustomization(t *testing.T) {
	tree(t, "-- cluster/apps.yaml --\n"+fluxKustomization("apps", "./apps", `targetNamespace: shop
nameSuffix: -x
images: [{name: "registry.example.com:5000/web", newName: mirror/web}]
patches: [{target: {kind: Deployment}, patch: '[{"op": "replace", "path": "/spec/replicas", "value": 2}]'}]`),
		"-- apps/deep/web.yml --\n"+webDeployment, "-- apps/no.json --\n{}\n-- apps/.sops.yaml --\ncreation_rules: []\n",
		"-- apps/whole/kustomization.yaml --\nresources: [../../shared.yaml]\n-- apps/whole/unlisted.yaml --\n"+configMap("unlisted"),
		"-- shared.yaml --\n"+configMap("shared")+annotated("Service", "off", "kustomize.toolkit.fluxcd.io/reconcile: disabled"))
	plan := renderFlux(t, "cluster")
	wantSteps(t, plan, "Deployment/web-x ConfigMap/shared-x")
	wantField(t, plan, "Deployment/web-x", "[metadata.namespace,spec.replicas,spec.template.spec.containers.0.image]", `["shop",2,"mirror/web:1"]`)
	wantSource(t, plan, "Deployment/web-x", "spec.replicas", "apps/deep/web.yml:6")
	wantNote(t, plan, "GitRepository flux-system", "the folder . is")

	rendertest.Write(t, ".", "-- apps/values.yaml --\na: b\n")
	wantFinding(t, renderFlux(t, "cluster"), finding.ManifestUnreadable, "apps/values.yaml", "not a Kubernetes object")
	rendertest.Write(t, ".", "-- .sourceignore --\nvalues.yaml\n.sops.yaml\n")
	wantClean(t, renderFlux(t, "cluster"))
	rendertest.Write(t, ".", "-- cluster/apps.yaml --\n"+fluxKustomization("apps", "apps/deep", ""))
	wantFinding(t, renderFlux(t, "cluster"), finding.NamespaceNotSpecified, "apps/deep/web.yml:3", "Kustomization flux-system/apps")
}

func TestPostBuild(t *testing.T) {
	const from = "postBuild:\n  substitute: {b: inline}\n  substituteFrom: [{kind: ConfigMap, name: one}, {kind: ConfigMap, name: two}, {kind: Secret, name: no-such, optional: true}]\n"
	variables := func(name, data string) string {
		return "---\n" + configMap(name) + "  namespace: flux-system\ndata: " + data + "\n"
	}
	tree(t, "-- cluster/apps.yaml --\n"+fluxKustomization("apps", "apps", from)+variables("one", "{a: one, count: '3'}")+variables("two", `{a: "t\nwo", b: two}`),
		"-- apps/maps.yaml --\n"+inShop("on-map")+"data:\n  text: ${a} ${b} $a $${a} ${c:=default}\n  count: ${count}\n  lost: x${undefined}\n---\n"+
			inShop("off-map")+"  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {text: '${a}'}\n")
	plan := renderFlux(t, "cluster")
	wantField(t, plan, "ConfigMap/on-map", "data", `{"count":3,"lost":"x","text":"two inline $a ${a} default"}`)
	wantField(t, plan, "ConfigMap/off-map", "data.text", "${a}")
	wantFinding(t, plan, finding.FluxVariableUndefined, "apps/maps.yaml:9", "${undefined}", "becomes empty")
	if wantClean(t, plan); len(plan.Findings) != 1 {
		t.Errorf("findings %+v", plan.Findings)
	}
	strict := fluxTarget(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: flux-system},
  spec: {template: {spec: {containers: [{image: "fluxcd/kustomize-controller:v1.9.4"}]}}}}`)
	if plan := mustRenderOn(t, strict, "cluster"); !finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
	rendertest.Write(t, ".", "-- cluster/apps.yaml --\n"+fluxKustomization("apps", "apps", "postBuild: {}"))
	wantField(t, renderFlux(t, "cluster"), "ConfigMap/on-map", "data.lost", "x${undefined}")
}

const (
	encrypted       = "ENC[AES256_GCM,data:ab/c+d/e,iv:f/g,tag:h,type:str]"
	encryptedSecret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\n" +
		"data:\n  domain: " + encrypted + "\n  values.yaml: " + encrypted + "\nsops:\n  mac: " + encrypted + "\n"
	encryptedFile = "apiVersion: " + encrypted + "\nkind: " + encrypted + "\nsops:\n  mac: " + encrypted + "\n"
)

func TestEncryptedFilesAreGaps(t *testing.T) {
	tree(t, echoChart, "-- secret.yaml --\n"+encryptedSecret, "-- whole/all.yaml --\n"+encryptedFile, "-- release.yaml --\n"+helmRelease("web", "valuesFrom: [{kind: Secret, name: vars}]"),
		"-- cluster/all.yaml --\n"+fluxKustomization("whole", "whole", ""))
	plan := renderFlux(t, "secret.yaml")
	if object, _ := planned(t, plan, "Secret/vars"); isEncrypted(object.JSON) || len(dataOf(object)) != 2 || len(plan.Gaps) != 1 || plan.Gaps[0].Blocking {
		t.Errorf("%s, gaps %+v", object.JSON, plan.Gaps)
	}
	for _, args := range []string{"whole/all.yaml", "whole", "cluster", "echo -f whole/all.yaml"} {
		wantGap(t, renderFlux(t, strings.Fields(args)...), "whole/all.yaml", "SOPS")
	}
	wantGap(t, renderFlux(t, "release.yaml", "secret.yaml"), "HelmRelease flux-system/web", "encrypted")
}

func TestEncryptedVariables(t *testing.T) {
	tree(t, "-- cluster/all.yaml --\n"+strings.Replace(encryptedSecret, "values.yaml", "other", 1)+fluxKustomization("apps", "apps", "targetNamespace: shop\npostBuild: {substituteFrom: [{kind: Secret, name: vars}]}"), `
-- apps/all.yaml --
{apiVersion: v1, kind: Service, metadata: {name: part}, spec: {externalName: "web.${domain}"}}
---
{apiVersion: v1, kind: Service, metadata: {name: whole}, spec: {clusterIP: "${domain}"}}
`)
	plan := renderFlux(t, "cluster")
	wantSteps(t, plan, "Secret/vars", "Service/part")
	wantGap(t, plan, "Service shop/whole", "${domain}")
}

func TestOrderOfKustomizations(t *testing.T) {
	files := "-- a/map.yaml --\n" + inShop("a") + "-- b/map.yaml --\n" + inShop("b") + "-- crd/crd.yaml --\n" + widgetCRD +
		"-- widget/widget.yaml --\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}\n"
	cluster := func(text string) *Plan {
		tree(t, files, "-- cluster/all.yaml --\n"+text)
		return renderFlux(t, "cluster")
	}
	const crd = "CustomResourceDefinition/widgets.example.com"
	wantSteps(t, cluster(fluxKustomization("a", "a", "dependsOn: [{name: b}]")+fluxKustomization("b", "b", "")), "ConfigMap/b", "ConfigMap/a")
	// Flux tries again, so what merely comes too early goes later. What dependsOn puts too early stays there.
	wantSteps(t, cluster(fluxKustomization("widget", "widget", "")+fluxKustomization("crd", "crd", "")), crd, "Widget/w")
	wantSteps(t, cluster(fluxKustomization("widget", "widget", "")+fluxKustomization("crd", "crd", "dependsOn: [{name: widget}]")), "Widget/w", crd)

	plan := cluster(fluxKustomization("a", "a", "dependsOn: [{name: b}]") + fluxKustomization("b", "b", "dependsOn: [{name: a}]"))
	wantFinding(t, plan, finding.FluxDependencyUnmet, "cluster/all.yaml:8", "a waits for b waits for a")
	wantSteps(t, plan, "ConfigMap/a", "ConfigMap/b")
	plan = cluster(fluxKustomization("a", "a", "dependsOn: [{name: gone}]"))
	wantClean(t, plan)
	wantFinding(t, plan, finding.FluxDependencyUnmet, "cluster/all.yaml:8", "Kustomization flux-system/gone")
}

func TestReleaseThatNeedsAnotherGoesLater(t *testing.T) {
	tree(t, echoChart, `
-- echo/templates/check.yaml --
{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "install the CRDs first" }}{{ end }}
`, "-- crd/crd.yaml --\n"+widgetCRD, "-- cluster/all.yaml --\n"+helmRelease("web", "")+fluxKustomization("crd", "crd", ""))
	plan := renderFlux(t, "cluster")
	wantClean(t, plan)
	wantSteps(t, plan, "CustomResourceDefinition/widgets.example.com", "ConfigMap/web")
}

func TestBootstrappedRepository(t *testing.T) {
	tree(t, "-- clusters/prod/flux-system/kustomization.yaml --\nresources: [sync.yaml]\n",
		"-- clusters/prod/flux-system/sync.yaml --\n"+fluxObject("source.toolkit", "GitRepository", "flux-system", "url: ssh://git@git.example.com/team/config\nref: {branch: main}")+
			fluxKustomization("flux-system", "./clusters/prod", "postBuild: {substitute: {env: prod}}"),
		"-- clusters/prod/apps.yaml --\n"+fluxKustomization("apps", "./apps/${env}", ""),
		"-- clusters/prod/settings.yaml --\n"+configMap("settings-${env}")+"  namespace: flux-system\n",
		"-- apps/prod/map.yaml --\n"+inShop("map"))
	wantGap(t, mustRender(t, "clusters/prod", "--offline"), "repository ssh://git@git.example.com/team/config")
	rendertest.Git(t, ".", "init", "--quiet")
	rendertest.Git(t, ".", "remote", "add", "origin", configURL)
	t.Chdir("clusters")
	plan := renderClean(t, "prod", "--offline")
	wantSteps(t, plan, "keep Namespace/flux-system", "ConfigMap/settings-prod", "ConfigMap/map")
	wantSource(t, plan, "ConfigMap/map", "", "../apps/prod/map.yaml:1")
}

func TestTwoClustersInOneFolder(t *testing.T) {
	tree(t, "-- clusters/a/apps.yaml --\n"+fluxKustomization("apps", "one", ""), "-- clusters/b/apps.yaml --\n"+fluxKustomization("apps", "two", ""),
		"-- one/map.yaml --\n"+inShop("one"), "-- two/map.yaml --\n"+inShop("two"))
	wantGap(t, renderFlux(t, "clusters"), "clusters/b/apps.yaml", "one cluster's folder")
}

func TestComposedArtifacts(t *testing.T) {
	from := func(kind, name string) string {
		return fluxObject("kustomize.toolkit", "Kustomization", name, "sourceRef: {kind: "+kind+", name: "+name+"}\npath: .")
	}
	tree(t, "-- apps/base/a.yaml --\n"+inShop("a"), "-- apps/base/old/b.yaml --\n"+inShop("b"), "-- env/c.yaml --\n"+inShop("c"), "-- own/d.yaml --\n"+inShop("d"),
		"-- cluster/generated.yaml --\n"+from("ExternalArtifact", "apps")+fluxObject("source.extensions", "ArtifactGenerator", "all", `
sources: [{alias: repo, kind: GitRepository, name: flux-system}]
artifacts:
  - name: apps
    copy:
      - {from: "@repo/apps/base/**", to: "@artifact/", exclude: ["old/**"]}
      - {from: "@repo/env/c.yaml", to: "@artifact/renamed.yaml"}
      - {from: "@repo/absent", to: "@artifact/", optional: true}`),
		"-- cluster/included.yaml --\n"+from("GitRepository", "own")+
			fluxObject("source.toolkit", "GitRepository", "own", "url: https://git.example.com/own\ninclude: [{repository: {name: flux-system}, fromPath: env, toPath: more}]"),
		"-- cluster/bucket.yaml --\n"+from("Bucket", "files")+fluxObject("source.toolkit", "Bucket", "files", "bucketName: files"))
	plan := renderFlux(t, "cluster/generated.yaml")
	wantSteps(t, plan, "ConfigMap/a ConfigMap/c")
	wantSource(t, plan, "ConfigMap/c", "metadata.name", "env/c.yaml:4")
	wantSteps(t, renderFlux(t, "cluster/included.yaml", "--source", "https://git.example.com/own=own"), "ConfigMap/d ConfigMap/c")
	wantGap(t, renderFlux(t, "cluster/bucket.yaml"), "--source Bucket/files=DIR")
	wantSteps(t, renderFlux(t, "cluster/bucket.yaml", "--source", "Bucket/files=own"), "ConfigMap/d")
}
