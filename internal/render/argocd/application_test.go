package argocd_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestParametersAsArgoCDPassesThem(t *testing.T) {
	for parameter, want := range map[string]string{
		`value: '[{"key": "a", "effect": "b"}]'`: `"[{\"key\": \"a\", \"effect\": \"b\"}]"`,
		`value: '{a,1}'`:                         `["a",1]`,
		`value: ',a,,b\,c'`:                      `",a,,b,c"`,
		`value: 'TRUE'`:                          `true`,
		`value: 'true', forceString: true`:       `"true"`,
		`value: '012'`:                           `"012"`,
		`value: '$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}$HOME'`: `"demo-shop"`,
		`value: '$$HOME at $ARGOCD_APP_REVISION'`:                `"$HOME at 1.0.0"`,
	} {
		Tree(t, EchoChart, ApplicationFile(FromCharts+"  helm:\n    parameters: [{name: colour, value: first}, {name: colour, "+parameter+
			"}]"))
		WantField(t, RenderLocal(t, "app.yaml"), "ConfigMap/demo", "data.values", `{"colour":`+want+`}`)
	}
}

func TestApplicationValuePrecedence(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(`
sources:
  - repoURL: `+ChartsURL+`
    chart: echo
    targetRevision: 1.0.0
    helm:
      releaseName: release
      ignoreMissingValueFiles: true
      valueFiles: [own.yaml, $config/env/*.yaml, $config/env/a.yaml, absent.yaml]
      values: |
        c: inline
        d: inline
      parameters:
        - {name: e, value: string, forceString: true}
        - {name: e, value: typed}
        - {name: d, value: typed}
      fileParameters: [{name: f, path: $config/text}]
  - {repoURL: `+ConfigURL+`, ref: config}`), `
-- echo/own.yaml --
{a: own, b: own}
-- env/a.yaml --
{b: named, c: named}
-- env/b.yaml --
{b: matched, g: matched}
-- text --
file
`)
	plan := RenderLocal(t, "app.yaml")
	WantClean(t, plan)
	WantField(t, plan, "ConfigMap/release", "data.values",
		`{"a":"own","b":"named","c":"inline","colour":"grey","d":"typed","e":"string","f":"file\n","g":"matched"}`)
}

func TestApplicationRendersWithoutRelease(t *testing.T) {
	Tree(t, EchoChart, "-- echo/crds/widget.yaml --\n"+WidgetCRD, ApplicationFile(FromConfig+"echo"))
	target := Holding(t, Target(), ConfigMap("seen")+"  namespace: default\ndata: {word: hello}\n")
	target.Installed = func(install.Release) bool { return true }
	plan := MustRenderOn(t, target, LocalSources("app.yaml")...)
	WantSteps(t, plan, "CustomResourceDefinition/widgets.example.com ConfigMap/demo")
	for field, want := range map[string]string{"seen": "nothing", "upgrade": "false", "widgets": "false", "namespace": "shop"} {
		WantField(t, plan, "ConfigMap/demo", "data."+field, want)
	}
	WantField(t, plan, "ConfigMap/demo", "metadata",
		`{"annotations":{"argocd.argoproj.io/tracking-id":"demo:/ConfigMap:shop/demo"},"name":"demo"}`)
	WantNote(t, plan, "Argo CD is taken to be installed")

	target.APIVersions = append(target.APIVersions, "argoproj.io/v1alpha1/Application")
	WantSteps(t, MustRenderOn(t, target, LocalSources("app.yaml")...), "Application/demo",
		"CustomResourceDefinition/widgets.example.com ConfigMap/demo")
}

func TestValuesThatArgoCDDrops(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromCharts+`  helm:
    values: "size: 1"
    valueFile: values.yaml
    valuesObject:
      unset: null
      colour: null`))
	plan := RenderLocal(t, "app.yaml")
	WantField(t, plan, "ConfigMap/demo", "data.values", `{"colour":"grey"}`)
	WantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:12", "helm.values is dropped")
	WantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:13", "helm.valueFile is no field")
	WantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:16", "null for colour")
	if len(plan.Findings) != 3 {
		t.Errorf("findings %+v", plan.Findings)
	}
}

func TestApplicationValuesAreLocated(t *testing.T) {
	const schema = "-- echo/values.schema.json --\n{\"properties\": {\"size\": {\"type\": \"integer\"}}}\n"
	for helm, at := range map[string]string{
		"values: |\n      colour: red\n      size: big":                           "app.yaml:14",
		"valuesObject:\n      size: big":                                          "app.yaml:13",
		"parameters:\n      - {name: colour}\n      - {name: size, value: '1.5'}": "app.yaml:14",
		"valueFiles: [/env.yaml]":                                                 "env.yaml:2",
	} {
		Tree(t, EchoChart, schema, "-- env.yaml --\n\nsize: big\n", ApplicationFile(FromConfig+"echo\n  helm:\n    "+helm))
		WantFinding(t, RenderLocal(t, "app.yaml"), finding.ChartValuesInvalid, at, "size")
	}
	Tree(t, EchoChart, schema, ApplicationFile(FromConfig+"echo"),
		"-- echo/.argocd-source-demo.yaml --\nhelm:\n  parameters:\n    - {name: size, value: big}\n")
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.ChartValuesInvalid, "echo/.argocd-source-demo.yaml:3", "size")
}

func TestKustomizeSource(t *testing.T) {
	Tree(t, ApplicationFile(FromConfig+`web
  kustomize:
    namePrefix: my-
    namespace: other
    images: ["registry.example.com:5000/web=mirror/web:*"]
    replicas: [{name: web, count: "4"}]
    commonLabels: {app: $ARGOCD_APP_NAME}
    commonAnnotations: {note: $ARGOCD_APP_NAME}
    components: [../extra, ../absent]
    ignoreMissingComponents: true
    patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`), `
-- web/kustomization.yaml --
resources: [web.yaml]
images: [{name: "registry.example.com:5000/web", newTag: "2"}]
-- extra/kustomization.yaml --
kind: Component
resources: [map.yaml]
-- extra/map.yaml --
`+ConfigMap("map")+"-- web/web.yaml --\n"+WebDeployment)
	plan := RenderLocal(t, "app.yaml")
	WantSteps(t, plan, "Deployment/my-web ConfigMap/my-map")
	WantField(t, plan, "Deployment/my-web",
		"[metadata.namespace,metadata.annotations.note,spec.replicas,spec.paused,"+
			"spec.selector.matchLabels.app,spec.template.spec.containers.0.image]",
		`["other","$ARGOCD_APP_NAME",4,true,"demo","mirror/web:2"]`)
	WantSource(t, plan, "Deployment/my-web", "spec.replicas", "web/web.yaml:6")
}

func TestDirectorySource(t *testing.T) {
	files := "-- dir/a.yaml --\n" + ConfigMap("a") + "-- dir/deep/b.yml --\n" + ConfigMap("b") + "-- dir/deep/old.yaml --\n" +
		ConfigMap("old") +
		"-- dir/skip.yaml --\n# +argocd:skip-file-rendering\n" + ConfigMap("skip") + `
-- dir/values.yaml --
{{ not: [yaml
-- dir/made.jsonnet --
function(suffix='') [(import 'map.libsonnet')('made' + suffix)]
-- dir/map.libsonnet --
function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}
`
	for directory, want := range map[string]string{
		"{}":                                    "ConfigMap/a ConfigMap/made",
		"{recurse: true, exclude: '*old.yaml'}": "ConfigMap/a ConfigMap/b ConfigMap/made",
		"{recurse: true, include: '{a.yaml,*.yml}'}":                      "ConfigMap/a ConfigMap/b",
		"{jsonnet: {tlas: [{name: suffix, value: '-$ARGOCD_APP_NAME'}]}}": "ConfigMap/a ConfigMap/made-demo",
	} {
		Tree(t, files, ApplicationFile(FromConfig+"dir\n  directory: "+directory))
		WantSteps(t, RenderLocal(t, "app.yaml"), want)
	}
}

func TestSyncOrder(t *testing.T) {
	const wave, hook = "argocd.argoproj.io/sync-wave: ", "argocd.argoproj.io/hook: "
	Tree(t, ApplicationFile(FromConfig+"dir\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"), "-- dir/all.yaml --\n"+
		Annotated("Service", "late", wave+"'2'")+Annotated("Service", "plain", "")+
		Annotated("Service", "early", "helm.sh/hook-weight: '-1'")+
		Annotated("Pod", "after", "helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-succeeded")+
		Annotated("Pod", "before", "helm.sh/hook: post-install, "+hook+"PreSync")+
		Annotated("ServiceAccount", "before", "helm.sh/hook: 'pre-install,pre-upgrade'")+
		Annotated("Pod", "test", "helm.sh/hook: test")+Annotated("Pod", "skipped", hook+"Skip")+Annotated("Pod", "failed", hook+"SyncFail")+
		Annotated("Namespace", "other", wave+"'5'")+"---\n{apiVersion: v1, kind: Service, metadata: {name: there, namespace: other}}\n")
	plan := RenderLocal(t, "app.yaml")
	WantSteps(t, plan,
		"keep Namespace/shop",
		"PreSync recreate ServiceAccount/before",
		"PreSync recreate Pod/before",
		"Service/early",
		"Service/plain Namespace/other Service/there",
		"Service/late",
		"PostSync Pod/after -after")
	steps := slices.DeleteFunc(plan.Steps, func(step install.Step) bool { return len(step.Objects)+len(step.Delete) == 0 })
	if !steps[3].Wait || steps[1].Wait || !steps[6].Wait {
		t.Errorf("steps %+v", steps)
	}
}

func TestManagedNamespaceMetadata(t *testing.T) {
	const policy = "dir\nsyncPolicy:\n  managedNamespaceMetadata: {labels: {level: strict}}\n"
	target := Holding(t, Target(), "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a, level: lax}}}")
	Tree(t, "-- dir/map.yaml --\n"+ConfigMap("map"), ApplicationFile(FromConfig+policy))
	WantSteps(t, MustRenderOn(t, target, LocalSources("app.yaml")...), "ConfigMap/map")
	rendertest.Write(t, ".", ApplicationFile(FromConfig+policy+"  syncOptions: [CreateNamespace=true]"))
	plan := MustRenderOn(t, target, LocalSources("app.yaml")...)
	WantSteps(t, plan, "Namespace/shop", "ConfigMap/map")
	WantField(t, plan, "Namespace/shop", "metadata.labels", `{"level":"strict"}`)
	if namespace, step := Planned(t, plan, "Namespace/shop"); step.ApplyOf(namespace).Method != install.ServerSide {
		t.Error("the namespace's other labels stay only if it is applied server-side")
	}
}

func TestApplicationsThatCannotSync(t *testing.T) {
	for _, test := range []struct {
		spec      string
		code      finding.Code
		at, words string
	}{
		{FromConfig + "absent", finding.SourcePathMissing, "app.yaml:10", "there is no folder absent"},
		{FromConfig + "../..", finding.SourcePathMissing, "app.yaml:10", "outside its repository"},
		{FromConfig + "echo\n  helm: {valueFiles: [absent.yaml]}", finding.SourcePathMissing, "app.yaml:11", "absent.yaml"},
		{FromConfig + "echo\n  helm: {valueFiles: [../../x.yaml]}", finding.SourcePathMissing, "app.yaml:11", "outside its repository"},
		{FromCharts + "  helm: {valueFiles: [../app.yaml]}", finding.SourcePathMissing, "app.yaml:11", "outside the chart"},
		{FromCharts + "  helm: {valueFiles: [$values/a.yaml]}", finding.InstallerSpecInvalid, "app.yaml:11", "ref: values"},
		{FromCharts + "  helm:\n    parameters:\n      - name: a\n        value: true", finding.InstallerSpecInvalid, "app.yaml:14",
			"parameters[0].value must be a string, not a boolean"},
		{FromCharts + "  helm:\n    values: {a: b}", finding.InstallerSpecInvalid, "app.yaml:12", "helm.values cannot be a mapping"},
		{FromCharts + "  helm:\n    values: |\n      a: b\n      c: d: e", finding.ManifestUnreadable, "app.yaml:12",
			"app.yaml:14: invalid YAML"},
		{FromConfig + "echo\n  helm: {releaseName: a}\n  directory: {recurse: true}", finding.InstallerSpecInvalid, "app.yaml:7",
			"both helm and directory"},
		{FromConfig + "broken", finding.ManifestUnreadable, "broken/map.yaml", "broken/map.yaml:5"},
		{"syncPolicy: {}", finding.InstallerSpecInvalid, "app.yaml:4", "neither source nor sources"},
	} {
		Tree(t, EchoChart, "-- broken/map.yaml --\n"+ConfigMap("map")+"data: a: b\n", ApplicationFile(test.spec))
		WantFinding(t, RenderLocal(t, "app.yaml"), test.code, test.at, test.words)
	}
	Tree(t, "-- dir/map.yaml --\n"+ConfigMap("map"), strings.Replace(ApplicationFile(FromConfig+"dir"), ", namespace: shop", "", 1))
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.NamespaceNotSpecified, "dir/map.yaml:3")
}

func TestNothingIsReadOutsideTheRepository(t *testing.T) {
	Tree(t, "-- private.yaml --\n"+ConfigMap("private"), strings.ReplaceAll(EchoChart, "-- echo/", "-- repo/echo/"), `
-- repo/up/kustomization.yaml --
resources: [../../outside]
-- outside/kustomization.yaml --
resources: []
-- repo/jsonnet/a.jsonnet --
importstr '../../private.yaml'
-- repo/needs/Chart.yaml --
{apiVersion: v2, name: needs, version: 1.0.0, dependencies: [{name: outside, version: 1.0.0, repository: "file://../../outside"}]}
`, "-- repo/plain/map.yaml --\n"+ConfigMap("map"))
	for _, link := range []string{"repo/plain/link.yaml", "repo/echo/link.yaml"} {
		if err := os.Symlink("../../private.yaml", link); err != nil {
			t.Skip(err)
		}
	}
	render := func(path string) *render.Plan {
		rendertest.Write(t, ".", ApplicationFile(FromConfig+path))
		return MustRender(t, "app.yaml", "--offline", "--source", ConfigURL+"=repo")
	}
	WantFinding(t, render("plain"), finding.SourcePathMissing, "app.yaml:10", "link.yaml leads outside")
	WantFinding(t, render("echo"), finding.ManifestUnreadable, "app.yaml:10", "link.yaml leads outside")
	WantFinding(t, render("up"), finding.SourcePathMissing, "app.yaml:1", "outside its repository")
	WantFinding(t, render("jsonnet"), finding.ManifestUnreadable, "repo/jsonnet/a.jsonnet", "the repository has no ../../private.yaml")
	WantFinding(t, render("needs"), finding.ChartDependencyMissing, "repo/needs/Chart.yaml:1", "leads outside")
}

func TestAppOfApps(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromConfig+"apps"),
		"-- apps/a.yaml --\n"+ApplicationText("user", FromConfig+"user")+
			"---\n"+ApplicationText("remote", strings.Replace(FromCharts, ChartsURL, "https://other.example.com", 1))+
			"---\n"+ApplicationText("plugin", FromConfig+"user\n  plugin: {}")+
			"---\n"+ApplicationText("chart", FromConfig+"echo")+
			"---\n"+ApplicationText("crds", FromConfig+"crds\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"),
		"-- user/widget.yaml --\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n-- crds/crd.yaml --\n"+WidgetCRD)
	// The folder holds what the Applications deploy, and that is checked once, as they deploy it.
	for _, input := range []string{"app.yaml", "."} {
		plan := RenderLocal(t, input)
		WantSteps(t, plan, "keep Namespace/shop", "CustomResourceDefinition/widgets.example.com", "Widget/w", "ConfigMap/chart")
		WantGap(t, plan, "Application argocd/remote", "chart echo 1.x from https://other.example.com", "--offline")
		WantGap(t, plan, "Application argocd/plugin", "plugin")
		if len(plan.Gaps) != 2 || len(plan.Unseen) != 2 {
			t.Errorf("gaps %+v, unseen %+v", plan.Gaps, plan.Unseen)
		}
	}
}

func TestApplicationThatDeliversItself(t *testing.T) {
	Tree(t, ApplicationFile(FromConfig+"."), "-- map.yaml --\n"+ConfigMap("map"))
	plan := RenderLocal(t, ".")
	WantClean(t, plan)
	WantSteps(t, plan, "ConfigMap/map")
}

func TestDestinations(t *testing.T) {
	to := func(cluster string) string {
		return "---\n" + strings.Replace(ApplicationText(cluster, FromConfig+"echo"), "server: 'https://kubernetes.default.svc'",
			"name: "+cluster, 1)
	}
	Tree(t, EchoChart, ApplicationFile(FromConfig+"apps"), "-- apps/all.yaml --\n"+to("east"))
	WantSteps(t, RenderClean(t, LocalSources("app.yaml")...), "ConfigMap/east")
	rendertest.Write(t, ".", "-- apps/all.yaml --\n"+to("east")+to("west"))
	WantGap(t, RenderLocal(t, "app.yaml"), "Applications for west", "--destination")
	WantSteps(t, RenderClean(t, LocalSources("app.yaml", "--destination", "west")...), "ConfigMap/west")
	WantError(t, "the Applications go to east, west", LocalSources("app.yaml", "--destination", "north")...)
}

func TestValuesObjectOfFalseValues(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromConfig+
		"echo\n  helm: {valuesObject: {colour: false}}\n  directory: {recurse: false, jsonnet: {}}"))
	WantField(t, RenderLocal(t, "app.yaml"), "ConfigMap/demo", "data.values", `{"colour":false}`)
}

func TestServerSideApplyKeepsNulls(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromConfig+"apps\nsyncPolicy: {syncOptions: [ServerSideApply=true]}"),
		"-- apps/child.yaml --\n"+ApplicationText("child", FromConfig+"echo\n  helm: {valuesObject: {colour: null}}"))
	WantField(t, RenderLocal(t, "app.yaml"), "ConfigMap/child", "data.values", "{}")
}

func TestParameterThatHelmCannotParse(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromCharts+"  helm:\n    parameters: [{name: 'list[x]', value: a}]"))
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.ChartTemplateFailed, "app.yaml:12", "parameter list[x]")
}
