package flux_test

import (
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestReleaseNamesAndNamespaces(t *testing.T) {
	for spec, want := range map[string]install.Release{
		"":                      {Name: "web", Namespace: "flux-system"},
		"targetNamespace: shop": {Name: "shop-web", Namespace: "shop"},
		"targetNamespace: shop\nreleaseName: own": {Name: "own", Namespace: "shop"},
		"targetNamespace: " + strings.Repeat("a", 50): {
			Name: strings.Repeat("a", 40) + "-6acc2a12b5df", Namespace: strings.Repeat("a", 50),
		},
	} {
		Tree(t, EchoChart, "-- release.yaml --\n"+HelmRelease("web", spec))
		plan := RenderFlux(t, "release.yaml")
		if _, step := Planned(t, plan, "ConfigMap/"+want.Name); *step.Release != want || !step.TakeOwnership {
			t.Errorf("%s: step %+v", spec, step)
		}
	}
}

func TestReleaseInstallAndUpgrade(t *testing.T) {
	Tree(t, HookedChart, "-- release.yaml --\n"+HelmRelease("web",
		"targetNamespace: new\nreleaseName: web\ninstall: {createNamespace: true, disableHooks: true}\nupgrade: {crds: CreateReplace}"))
	const crd, main = "CustomResourceDefinition/widgets.example.com", "ServiceAccount/web ConfigMap/web Service/web"
	WantSteps(t, RenderFlux(t, "release.yaml"), crd, "keep Namespace/new", main)
	target := FluxTarget(t, "")
	target.Installed = func(release install.Release) bool {
		return release == install.Release{Name: "web", Namespace: "flux-system"}
	}
	WantSteps(t, MustRenderOn(t, target, LocalSources("release.yaml")...), crd, "pre-upgrade recreate Pod/a -a", main,
		"post-upgrade recreate Pod/migrate")
}

func TestValuesFrom(t *testing.T) {
	Tree(t, EchoChart, "-- release.yaml --\n"+HelmRelease("web", `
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
		"---\n"+ConfigMap("base")+"  namespace: flux-system\ndata: {values.yaml: '{a: base, b: base}'}\n")
	target := FluxTarget(t, `{apiVersion: v1, kind: Secret, metadata: {name: live, namespace: flux-system},
  stringData: {more: "{b: hunter2, c: live}", quoted: "'1'", list: "{1,x}"}}`)
	plan := MustRenderOn(t, target, LocalSources("release.yaml")...)
	WantClean(t, plan)
	WantField(t, plan, "ConfigMap/web", "data.values",
		`{"a":"base","b":"hunter2","c":"inline","colour":"grey","deep":{"kept":"inline","set":"1"},"literal":"{1,x}","top":"inline",`+
			`"typed":[1,"x"]}`)
}

func TestMissingValuesFrom(t *testing.T) {
	release := "-- release.yaml --\n" + HelmRelease("web", "valuesFrom:\n  - {kind: Secret, name: login}")
	Tree(t, EchoChart, release)
	WantFinding(t, RenderFlux(t, "release.yaml"), finding.FluxReferenceMissing, "release.yaml:8", "Secret flux-system/login")
	dump := FluxTarget(t, "")
	dump.Listed = func(_, kind, _ string) bool { return kind != "Secret" }
	WantGap(t, MustRenderOn(t, dump, LocalSources("release.yaml")...), "Secret flux-system/login", "not known")
	Tree(t, EchoChart, release+"---\n{apiVersion: example.com/v1, kind: ExternalSecret, metadata: {name: login, namespace: flux-system}}\n")
	WantGap(t, RenderFlux(t, "release.yaml"), "HelmRelease flux-system/web", "before ExternalSecret flux-system/login makes it")
}

func TestReleaseValuesAreLocated(t *testing.T) {
	Tree(t, EchoChart, `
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
`+ConfigMap("written")+"  namespace: flux-system\ndata:\n  values.yaml: |\n    colour: red\n    written: 1\n",
		"-- base/release.yaml --\n"+HelmRelease("web",
			"values:\n  inline: 1\nvaluesFrom: [{kind: ConfigMap, name: generated}, {kind: ConfigMap, name: written}]"))
	plan := RenderFlux(t, "prod")
	for value, at := range map[string]string{"inline": "base/release.yaml:8", "patched": "prod/patch.yaml:6",
		"generated": "prod/own.yaml:2", "written": "base/map.yaml:9"} {
		WantFinding(t, plan, finding.ChartValuesInvalid, at, value)
	}
}

func TestPostRenderers(t *testing.T) {
	Tree(t, HookedChart, "-- echo/templates/web.yaml --\n"+WebDeployment, "-- release.yaml --\n"+HelmRelease("web", `
commonMetadata: {labels: {team: a}}
postRenderers:
  - kustomize:
      patches:
        - target: {kind: Pod}
          patch: '[{"op": "add", "path": "/spec", "value": {"priority": 1}}]'
        - patch: '{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: web}}'
  - kustomize:
      images: [{name: "registry.example.com:5000/web", newTag: "7"}]`))
	plan := RenderFlux(t, "release.yaml")
	WantClean(t, plan)
	WantField(t, plan, "Pod/z", "spec.priority", "1")
	WantField(t, plan, "Deployment/web", "spec.template.spec.containers.0.image", "registry.example.com:5000/web:7")
	WantField(t, plan, "Deployment/web", "metadata.labels",
		`{"app.kubernetes.io/managed-by":"Helm","helm.toolkit.fluxcd.io/name":"web","helm.toolkit.fluxcd.io/namespace":"flux-system",`+
			`"team":"a"}`)
	WantSource(t, plan, "Deployment/web", "", "echo/templates/web.yaml")
	if _, step := Planned(t, plan, "Deployment/web"); len(step.Objects) != 3 {
		t.Errorf("objects %v", step.Objects)
	}
	rendertest.Write(t, ".", "-- release.yaml --\n"+HelmRelease("web",
		"postRenderers:\n  - kustomize: {patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: no-such}}'}]}"))
	WantFinding(t, RenderFlux(t, "release.yaml"), finding.KustomizeBuildFailed, "release.yaml:8", "no-such")
}

func TestChartsOfEverySource(t *testing.T) {
	Tree(t, EchoChart, "-- small.yaml --\nsize: small\n")
	registry := rendertest.NewRegistry(t, false)
	registry.PushChart(t, "web", "1.2.0")
	registry.PushChart(t, "web", "2.0.0")
	charts := "insecure: true\nurl: oci://" + registry.Host() + "/charts"
	release := func(spec string) *render.Plan {
		rendertest.Write(t, ".", "-- release.yaml --\n"+FluxObject("helm.toolkit", "HelmRelease", "demo", spec)+
			FluxObject("source.toolkit", "OCIRepository", "web", charts+"/web\nref: {semver: 1.x}")+
			FluxObject("source.toolkit", "HelmRepository", "oci", charts+"\ntype: oci")+
			FluxObject("source.toolkit", "HelmChart", "web", "chart: web\nsourceRef: {kind: HelmRepository, name: oci}"))
		return MustRenderOn(t, FluxTarget(t, ""), "release.yaml")
	}
	WantField(t, release("chartRef: {kind: OCIRepository, name: web}"), "ConfigMap/web", "data.version", "1.2.0+0a1b2c3d4e5f")
	WantField(t, release("chartRef: {kind: HelmChart, name: web}"), "ConfigMap/web", "data.version", "2.0.0")
	WantField(t, release("chart: {spec: {chart: ./echo, valuesFiles: [small.yaml], sourceRef: {kind: GitRepository, name: flux-system}}}"),
		"ConfigMap/demo", "data.values", `{"size":"small"}`)
	WantGap(t, release("chart: {spec: {chart: web, version: 3.x, sourceRef: {kind: HelmRepository, name: oci}}}"), "chart web 3.x",
		"no version matches")
	WantGap(t, release("chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: other}}}"), "HelmRepository flux-system/other")
	WantGap(t, release("chartRef: {kind: OCIRepository, name: web}\nkubeConfig: {}"), "another cluster")
	WantFinding(t, release("interval: 1m"), finding.InstallerSpecInvalid, "release.yaml:5", "either chart or chartRef")
}

func TestGeneratedKustomization(t *testing.T) {
	Tree(t, "-- cluster/apps.yaml --\n"+FluxKustomization("apps", "./apps", `targetNamespace: shop
nameSuffix: -x
images: [{name: "registry.example.com:5000/web", newName: mirror/web}]
patches: [{target: {kind: Deployment}, patch: '[{"op": "replace", "path": "/spec/replicas", "value": 2}]'}]`),
		"-- apps/deep/web.yml --\n"+WebDeployment, "-- apps/no.json --\n{}\n-- apps/.sops.yaml --\ncreation_rules: []\n",
		"-- apps/whole/kustomization.yaml --\nresources: [../../shared.yaml]\n-- apps/whole/unlisted.yaml --\n"+ConfigMap("unlisted"),
		"-- shared.yaml --\n"+ConfigMap("shared")+Annotated("Service", "off", "kustomize.toolkit.fluxcd.io/reconcile: disabled"))
	plan := RenderFlux(t, "cluster")
	WantSteps(t, plan, "Deployment/web-x ConfigMap/shared-x")
	WantField(t, plan, "Deployment/web-x", "[metadata.namespace,spec.replicas,spec.template.spec.containers.0.image]",
		`["shop",2,"mirror/web:1"]`)
	WantSource(t, plan, "Deployment/web-x", "spec.replicas", "apps/deep/web.yml:6")
	WantNote(t, plan, "GitRepository flux-system", "the folder . is")

	rendertest.Write(t, ".", "-- apps/values.yaml --\na: b\n")
	WantFinding(t, RenderFlux(t, "cluster"), finding.ManifestUnreadable, "apps/values.yaml", "not a Kubernetes object")
	rendertest.Write(t, ".", "-- .sourceignore --\nvalues.yaml\n.sops.yaml\n")
	WantClean(t, RenderFlux(t, "cluster"))
	rendertest.Write(t, ".", "-- cluster/apps.yaml --\n"+FluxKustomization("apps", "apps/deep", ""))
	WantFinding(t, RenderFlux(t, "cluster"), finding.NamespaceNotSpecified, "apps/deep/web.yml:3", "Kustomization flux-system/apps")
}

func TestPostBuild(t *testing.T) {
	const from = "postBuild:\n  substitute: {b: inline}\n  substituteFrom: [{kind: ConfigMap, name: one}, {kind: ConfigMap, name: two}, " +
		"{kind: Secret, name: no-such, optional: true}]\n"
	variables := func(name, data string) string {
		return "---\n" + ConfigMap(name) + "  namespace: flux-system\ndata: " + data + "\n"
	}
	Tree(t, "-- cluster/apps.yaml --\n"+FluxKustomization("apps", "apps", from)+variables("one", "{a: one, count: '3'}")+
		variables("two", `{a: "t\nwo", b: two}`),
		"-- apps/maps.yaml --\n"+InShop("on-map")+
			"data:\n  text: ${a} ${b} $a $${a} ${c:=default}\n  count: ${count}\n  lost: x${undefined}\n---\n"+
			InShop("off-map")+"  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {text: '${a}'}\n")
	plan := RenderFlux(t, "cluster")
	WantField(t, plan, "ConfigMap/on-map", "data", `{"count":3,"lost":"x","text":"two inline $a ${a} default"}`)
	WantField(t, plan, "ConfigMap/off-map", "data.text", "${a}")
	WantFinding(t, plan, finding.FluxVariableUndefined, "apps/maps.yaml:9", "${undefined}", "becomes empty")
	if WantClean(t, plan); len(plan.Findings) != 1 {
		t.Errorf("findings %+v", plan.Findings)
	}
	strict := FluxTarget(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: flux-system},
  spec: {template: {spec: {containers: [{image: "fluxcd/kustomize-controller:v1.9.4"}]}}}}`)
	if plan := MustRenderOn(t, strict, "cluster"); !finding.HasError(plan.Findings) {
		t.Errorf("findings %+v", plan.Findings)
	}
	rendertest.Write(t, ".", "-- cluster/apps.yaml --\n"+FluxKustomization("apps", "apps", "postBuild: {}"))
	WantField(t, RenderFlux(t, "cluster"), "ConfigMap/on-map", "data.lost", "x${undefined}")
}

const (
	encrypted       = "ENC[AES256_GCM,data:ab/c+d/e,iv:f/g,tag:h,type:str]"
	encryptedSecret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\n" +
		"data:\n  domain: " + encrypted + "\n  values.yaml: " + encrypted + "\nsops:\n  mac: " + encrypted + "\n"
	encryptedFile = "apiVersion: " + encrypted + "\nkind: " + encrypted + "\nsops:\n  mac: " + encrypted + "\n"
)

func TestEncryptedFilesAreGaps(t *testing.T) {
	Tree(t, EchoChart, "-- secret.yaml --\n"+encryptedSecret, "-- whole/all.yaml --\n"+encryptedFile,
		"-- release.yaml --\n"+HelmRelease("web", "valuesFrom: [{kind: Secret, name: vars}]"),
		"-- cluster/all.yaml --\n"+FluxKustomization("whole", "whole", ""))
	plan := RenderFlux(t, "secret.yaml")
	if object, _ := Planned(t, plan, "Secret/vars"); install.IsEncrypted(object.JSON) || len(install.DataOf(object)) != 2 ||
		len(plan.Gaps) != 1 || plan.Gaps[0].Blocking {
		t.Errorf("%s, gaps %+v", object.JSON, plan.Gaps)
	}
	for _, args := range []string{"whole/all.yaml", "whole", "cluster", "echo -f whole/all.yaml"} {
		WantGap(t, RenderFlux(t, strings.Fields(args)...), "whole/all.yaml", "SOPS")
	}
	WantGap(t, RenderFlux(t, "release.yaml", "secret.yaml"), "HelmRelease flux-system/web", "encrypted")
}

func TestEncryptedVariables(t *testing.T) {
	Tree(t, "-- cluster/all.yaml --\n"+strings.Replace(encryptedSecret, "values.yaml", "other", 1)+
		FluxKustomization("apps", "apps", "targetNamespace: shop\npostBuild: {substituteFrom: [{kind: Secret, name: vars}]}"), `
-- apps/all.yaml --
{apiVersion: v1, kind: Service, metadata: {name: part}, spec: {externalName: "web.${domain}"}}
---
{apiVersion: v1, kind: Service, metadata: {name: whole}, spec: {clusterIP: "${domain}"}}
`)
	plan := RenderFlux(t, "cluster")
	WantSteps(t, plan, "Secret/vars", "Service/part")
	WantGap(t, plan, "Service shop/whole", "${domain}")
}

func TestOrderOfKustomizations(t *testing.T) {
	files := "-- a/map.yaml --\n" + InShop("a") + "-- b/map.yaml --\n" + InShop("b") + "-- crd/crd.yaml --\n" + WidgetCRD +
		"-- widget/widget.yaml --\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop}}\n"
	cluster := func(text string) *render.Plan {
		Tree(t, files, "-- cluster/all.yaml --\n"+text)
		return RenderFlux(t, "cluster")
	}
	const crd = "CustomResourceDefinition/widgets.example.com"
	WantSteps(t, cluster(FluxKustomization("a", "a", "dependsOn: [{name: b}]")+FluxKustomization("b", "b", "")), "ConfigMap/b",
		"ConfigMap/a")
	// Flux tries again, so what merely comes too early goes later. What dependsOn puts too early stays there.
	WantSteps(t, cluster(FluxKustomization("widget", "widget", "")+FluxKustomization("crd", "crd", "")), crd, "Widget/w")
	WantSteps(t, cluster(FluxKustomization("widget", "widget", "")+FluxKustomization("crd", "crd", "dependsOn: [{name: widget}]")),
		"Widget/w", crd)

	plan := cluster(FluxKustomization("a", "a", "dependsOn: [{name: b}]") + FluxKustomization("b", "b", "dependsOn: [{name: a}]"))
	WantFinding(t, plan, finding.FluxDependencyUnmet, "cluster/all.yaml:8", "a waits for b waits for a")
	WantSteps(t, plan, "ConfigMap/a", "ConfigMap/b")
	plan = cluster(FluxKustomization("a", "a", "dependsOn: [{name: gone}]"))
	WantClean(t, plan)
	WantFinding(t, plan, finding.FluxDependencyUnmet, "cluster/all.yaml:8", "Kustomization flux-system/gone")
}

func TestReleaseThatNeedsAnotherGoesLater(t *testing.T) {
	Tree(t, EchoChart, `
-- echo/templates/check.yaml --
{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "install the CRDs first" }}{{ end }}
`, "-- crd/crd.yaml --\n"+WidgetCRD, "-- cluster/all.yaml --\n"+HelmRelease("web", "")+FluxKustomization("crd", "crd", ""))
	plan := RenderFlux(t, "cluster")
	WantClean(t, plan)
	WantSteps(t, plan, "CustomResourceDefinition/widgets.example.com", "ConfigMap/web")
}

func TestBootstrappedRepository(t *testing.T) {
	Tree(t, "-- clusters/prod/flux-system/kustomization.yaml --\nresources: [sync.yaml]\n",
		"-- clusters/prod/flux-system/sync.yaml --\n"+FluxObject("source.toolkit", "GitRepository", "flux-system",
			"url: ssh://git@git.example.com/team/config\nref: {branch: main}")+
			FluxKustomization("flux-system", "./clusters/prod", "postBuild: {substitute: {env: prod}}"),
		"-- clusters/prod/apps.yaml --\n"+FluxKustomization("apps", "./apps/${env}", ""),
		"-- clusters/prod/settings.yaml --\n"+ConfigMap("settings-${env}")+"  namespace: flux-system\n",
		"-- apps/prod/map.yaml --\n"+InShop("map"))
	WantGap(t, MustRender(t, "clusters/prod", "--offline"), "repository ssh://git@git.example.com/team/config")
	rendertest.Git(t, ".", "init", "--quiet")
	rendertest.Git(t, ".", "remote", "add", "origin", ConfigURL)
	t.Chdir("clusters")
	plan := RenderClean(t, "prod", "--offline")
	WantSteps(t, plan, "keep Namespace/flux-system", "ConfigMap/settings-prod", "ConfigMap/map")
	WantSource(t, plan, "ConfigMap/map", "", "../apps/prod/map.yaml:1")
}

func TestTwoClustersInOneFolder(t *testing.T) {
	Tree(t, "-- clusters/a/apps.yaml --\n"+FluxKustomization("apps", "one", ""),
		"-- clusters/b/apps.yaml --\n"+FluxKustomization("apps", "two", ""),
		"-- one/map.yaml --\n"+InShop("one"), "-- two/map.yaml --\n"+InShop("two"))
	WantGap(t, RenderFlux(t, "clusters"), "clusters/b/apps.yaml", "one cluster's folder")
}

func TestComposedArtifacts(t *testing.T) {
	from := func(kind, name string) string {
		return FluxObject("kustomize.toolkit", "Kustomization", name, "sourceRef: {kind: "+kind+", name: "+name+"}\npath: .")
	}
	Tree(t, "-- apps/base/a.yaml --\n"+InShop("a"), "-- apps/base/old/b.yaml --\n"+InShop("b"), "-- env/c.yaml --\n"+InShop("c"),
		"-- own/d.yaml --\n"+InShop("d"),
		"-- cluster/generated.yaml --\n"+from("ExternalArtifact", "apps")+FluxObject("source.extensions", "ArtifactGenerator", "all", `
sources: [{alias: repo, kind: GitRepository, name: flux-system}]
artifacts:
  - name: apps
    copy:
      - {from: "@repo/apps/base/**", to: "@artifact/", exclude: ["old/**"]}
      - {from: "@repo/env/c.yaml", to: "@artifact/renamed.yaml"}
      - {from: "@repo/absent", to: "@artifact/", optional: true}`),
		"-- cluster/included.yaml --\n"+from("GitRepository", "own")+
			FluxObject("source.toolkit", "GitRepository", "own",
				"url: https://git.example.com/own\ninclude: [{repository: {name: flux-system}, fromPath: env, toPath: more}]"),
		"-- cluster/bucket.yaml --\n"+from("Bucket", "files")+FluxObject("source.toolkit", "Bucket", "files", "bucketName: files"))
	plan := RenderFlux(t, "cluster/generated.yaml")
	WantSteps(t, plan, "ConfigMap/a ConfigMap/c")
	WantSource(t, plan, "ConfigMap/c", "metadata.name", "env/c.yaml:4")
	WantSteps(t, RenderFlux(t, "cluster/included.yaml", "--source", "https://git.example.com/own=own"), "ConfigMap/d ConfigMap/c")
	WantGap(t, RenderFlux(t, "cluster/bucket.yaml"), "--source Bucket/files=DIR")
	WantSteps(t, RenderFlux(t, "cluster/bucket.yaml", "--source", "Bucket/files=own"), "ConfigMap/d")
}
