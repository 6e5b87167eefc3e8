package render

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

const (
	configURL = "https://git.example.com/team/config.git"
	chartsURL = "https://charts.example.com"
	// fromConfig and fromCharts start a source. A line that is added to either is line 11 of applicationText.
	fromConfig = "source:\n  repoURL: " + configURL + "\n  targetRevision: main\n  path: "
	fromCharts = "source:\n  repoURL: " + chartsURL + "\n  targetRevision: 1.x\n  chart: echo\n"
)

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

// applicationText has the rest of its spec from line 7.
func applicationText(name, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + ", namespace: argocd}\nspec:\n" +
		"  project: default\n  destination: {server: 'https://kubernetes.default.svc', namespace: shop}\n" + indented(spec)
}

func applicationFile(spec string) string { return "-- app.yaml --\n" + applicationText("demo", spec) }

// localSources keeps a test off the network: both repositories are the current folder.
func localSources(args ...string) []string {
	return append([]string{"--offline", "--source", configURL + "=.", "--source", chartsURL + "/=."}, args...)
}

func renderLocal(t *testing.T, args ...string) *Plan {
	t.Helper()
	return mustRender(t, localSources(args...)...)
}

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
		tree(t, echoChart, applicationFile(fromCharts+"  helm:\n    parameters: [{name: colour, value: first}, {name: colour, "+parameter+"}]"))
		wantField(t, renderLocal(t, "app.yaml"), "ConfigMap/demo", "data.values", `{"colour":`+want+`}`)
	}
}

func TestApplicationValuePrecedence(t *testing.T) {
	tree(t, echoChart, applicationFile(`
sources:
  - repoURL: `+chartsURL+`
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
  - {repoURL: `+configURL+`, ref: config}`), `
-- echo/own.yaml --
{a: own, b: own}
-- env/a.yaml --
{b: named, c: named}
-- env/b.yaml --
{b: matched, g: matched}
-- text --
file
`)
	plan := renderLocal(t, "app.yaml")
	wantClean(t, plan)
	wantField(t, plan, "ConfigMap/release", "data.values", `{"a":"own","b":"named","c":"inline","colour":"grey","d":"typed","e":"string","f":"file\n","g":"matched"}`)
}

func TestApplicationRendersWithoutRelease(t *testing.T) {
	tree(t, echoChart, "-- echo/crds/widget.yaml --\n"+widgetCRD, applicationFile(fromConfig+"echo"))
	target := holding(t, testTarget(), configMap("seen")+"  namespace: default\ndata: {word: hello}\n")
	target.Installed = func(install.Release) bool { return true }
	plan := mustRenderOn(t, target, localSources("app.yaml")...)
	wantSteps(t, plan, "CustomResourceDefinition/widgets.example.com ConfigMap/demo")
	for field, want := range map[string]string{"seen": "nothing", "upgrade": "false", "widgets": "false", "namespace": "shop"} {
		wantField(t, plan, "ConfigMap/demo", "data."+field, want)
	}
	wantField(t, plan, "ConfigMap/demo", "metadata", `{"name":"demo"}`)
	wantNote(t, plan, "Argo CD is taken to be installed")

	target.APIVersions = append(target.APIVersions, "argoproj.io/v1alpha1/Application")
	wantSteps(t, mustRenderOn(t, target, localSources("app.yaml")...), "Application/demo", "CustomResourceDefinition/widgets.example.com ConfigMap/demo")
}

func TestValuesThatArgoCDDrops(t *testing.T) {
	tree(t, echoChart, applicationFile(fromCharts+`  helm:
    values: "size: 1"
    valueFile: values.yaml
    valuesObject:
      unset: null
      colour: null`))
	plan := renderLocal(t, "app.yaml")
	wantField(t, plan, "ConfigMap/demo", "data.values", `{"colour":"grey"}`)
	wantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:12", "helm.values is dropped")
	wantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:13", "helm.valueFile is no field")
	wantFinding(t, plan, finding.ArgoCDValuesDropped, "app.yaml:16", "null for colour")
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
		tree(t, echoChart, schema, "-- env.yaml --\n\nsize: big\n", applicationFile(fromConfig+"echo\n  helm:\n    "+helm))
		wantFinding(t, renderLocal(t, "app.yaml"), finding.ChartValuesInvalid, at, "size")
	}
	tree(t, echoChart, schema, applicationFile(fromConfig+"echo"), "-- echo/.argocd-source-demo.yaml --\nhelm:\n  parameters:\n    - {name: size, value: big}\n")
	wantFinding(t, renderLocal(t, "app.yaml"), finding.ChartValuesInvalid, "echo/.argocd-source-demo.yaml:3", "size")
}

func TestKustomizeSource(t *testing.T) {
	tree(t, applicationFile(fromConfig+`web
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
`+configMap("map")+"-- web/web.yaml --\n"+webDeployment)
	plan := renderLocal(t, "app.yaml")
	wantSteps(t, plan, "Deployment/my-web ConfigMap/my-map")
	wantField(t, plan, "Deployment/my-web", "[metadata.namespace,metadata.annotations.note,spec.replicas,spec.paused,spec.selector.matchLabels.app,spec.template.spec.containers.0.image]",
		`["other","$ARGOCD_APP_NAME",4,true,"demo","mirror/web:2"]`)
	wantSource(t, plan, "Deployment/my-web", "spec.replicas", "web/web.yaml:6")
}

func TestDirectorySource(t *testing.T) {
	files := "-- dir/a.yaml --\n" + configMap("a") + "-- dir/deep/b.yml --\n" + configMap("b") + "-- dir/deep/old.yaml --\n" + configMap("old") +
		"-- dir/skip.yaml --\n# +argocd:skip-file-rendering\n" + configMap("skip") + `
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
		tree(t, files, applicationFile(fromConfig+"dir\n  directory: "+directory))
		wantSteps(t, renderLocal(t, "app.yaml"), want)
	}
}

func annotated(kind, name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {%s}}}\n", kind, name, annotations)
}

func TestSyncOrder(t *testing.T) {
	const wave, hook = "argocd.argoproj.io/sync-wave: ", "argocd.argoproj.io/hook: "
	tree(t, applicationFile(fromConfig+"dir\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"), "-- dir/all.yaml --\n"+
		annotated("Service", "late", wave+"'2'")+annotated("Service", "plain", "")+annotated("Service", "early", "helm.sh/hook-weight: '-1'")+
		annotated("Pod", "after", "helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-succeeded")+
		annotated("Pod", "before", "helm.sh/hook: post-install, "+hook+"PreSync")+
		annotated("ServiceAccount", "before", "helm.sh/hook: 'pre-install,pre-upgrade'")+
		annotated("Pod", "test", "helm.sh/hook: test")+annotated("Pod", "skipped", hook+"Skip")+annotated("Pod", "failed", hook+"SyncFail")+
		annotated("Namespace", "other", wave+"'5'")+"---\n{apiVersion: v1, kind: Service, metadata: {name: there, namespace: other}}\n")
	plan := renderLocal(t, "app.yaml")
	wantSteps(t, plan,
		"keep Namespace/shop",
		"PreSync recreate ServiceAccount/before",
		"PreSync recreate Pod/before",
		"Service/early",
		"Service/plain Namespace/other Service/there",
		"Service/late",
		"PostSync Pod/after -after")
	if !plan.Steps[3].Wait || plan.Steps[1].Wait || plan.Steps[6].Wait {
		t.Errorf("steps %+v", plan.Steps)
	}
}

func TestManagedNamespaceMetadata(t *testing.T) {
	const policy = "dir\nsyncPolicy:\n  managedNamespaceMetadata: {labels: {level: strict}}\n"
	target := holding(t, testTarget(), "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a, level: lax}}}")
	tree(t, "-- dir/map.yaml --\n"+configMap("map"), applicationFile(fromConfig+policy))
	wantSteps(t, mustRenderOn(t, target, localSources("app.yaml")...), "ConfigMap/map")
	rendertest.Write(t, ".", applicationFile(fromConfig+policy+"  syncOptions: [CreateNamespace=true]"))
	plan := mustRenderOn(t, target, localSources("app.yaml")...)
	wantSteps(t, plan, "Namespace/shop", "ConfigMap/map")
	wantField(t, plan, "Namespace/shop", "metadata.labels", `{"level":"strict","team":"a"}`)
}

func TestClientSideApplyLimit(t *testing.T) {
	large := func(size int) string {
		return "-- dir/map.yaml --\n" + configMap("map") + "data:\n  a: " + strings.Repeat("x", size) + "\n"
	}
	tree(t, large(262144), applicationFile(fromConfig+"dir"))
	wantFinding(t, renderLocal(t, "app.yaml"), finding.AnnotationTooLong, "dir/map.yaml:1", "262144")
	rendertest.Write(t, ".", applicationFile(fromConfig+"dir\nsyncPolicy: {syncOptions: [ServerSideApply=true]}"))
	wantClean(t, renderLocal(t, "app.yaml"))
	rendertest.Write(t, ".", large(261000)+applicationFile(fromConfig+"dir"))
	wantClean(t, renderLocal(t, "app.yaml"))
}

func TestApplicationsThatCannotSync(t *testing.T) {
	for _, test := range []struct {
		spec      string
		code      finding.Code
		at, words string
	}{
		{fromConfig + "absent", finding.SourcePathMissing, "app.yaml:10", "there is no folder absent"},
		{fromConfig + "../..", finding.SourcePathMissing, "app.yaml:10", "outside its repository"},
		{fromConfig + "echo\n  helm: {valueFiles: [absent.yaml]}", finding.SourcePathMissing, "app.yaml:11", "absent.yaml"},
		{fromConfig + "echo\n  helm: {valueFiles: [../../x.yaml]}", finding.SourcePathMissing, "app.yaml:11", "outside its repository"},
		{fromCharts + "  helm: {valueFiles: [../app.yaml]}", finding.SourcePathMissing, "app.yaml:11", "outside the chart"},
		{fromCharts + "  helm: {valueFiles: [$values/a.yaml]}", finding.InstallerSpecInvalid, "app.yaml:11", "ref: values"},
		{fromCharts + "  helm:\n    parameters:\n      - name: a\n        value: true", finding.InstallerSpecInvalid, "app.yaml:14", "parameters[0].value must be a string, not a boolean"},
		{fromCharts + "  helm:\n    values: {a: b}", finding.InstallerSpecInvalid, "app.yaml:12", "helm.values cannot be a mapping"},
		{fromCharts + "  helm:\n    values: |\n      a: b\n      c: d: e", finding.ManifestUnreadable, "app.yaml:12", "app.yaml:14: invalid YAML"},
		{fromConfig + "echo\n  helm: {releaseName: a}\n  directory: {recurse: true}", finding.InstallerSpecInvalid, "app.yaml:7", "both helm and directory"},
		{fromConfig + "broken", finding.ManifestUnreadable, "broken/map.yaml", "broken/map.yaml:5"},
		{"syncPolicy: {}", finding.InstallerSpecInvalid, "app.yaml:4", "neither source nor sources"},
	} {
		tree(t, echoChart, "-- broken/map.yaml --\n"+configMap("map")+"data: a: b\n", applicationFile(test.spec))
		wantFinding(t, renderLocal(t, "app.yaml"), test.code, test.at, test.words)
	}
	tree(t, "-- dir/map.yaml --\n"+configMap("map"), strings.Replace(applicationFile(fromConfig+"dir"), ", namespace: shop", "", 1))
	wantFinding(t, renderLocal(t, "app.yaml"), finding.NamespaceNotSpecified, "dir/map.yaml:3")
}

func TestNothingIsReadOutsideTheRepository(t *testing.T) {
	tree(t, "-- private.yaml --\n"+configMap("private"), strings.ReplaceAll(echoChart, "-- echo/", "-- repo/echo/"), `
-- repo/up/kustomization.yaml --
resources: [../../outside]
-- outside/kustomization.yaml --
resources: []
-- repo/jsonnet/a.jsonnet --
importstr '../../private.yaml'
-- repo/needs/Chart.yaml --
{apiVersion: v2, name: needs, version: 1.0.0, dependencies: [{name: outside, version: 1.0.0, repository: "file://../../outside"}]}
`, "-- repo/plain/map.yaml --\n"+configMap("map"))
	for _, link := range []string{"repo/plain/link.yaml", "repo/echo/link.yaml"} {
		if err := os.Symlink("../../private.yaml", link); err != nil {
			t.Skip(err)
		}
	}
	render := func(path string) *Plan {
		rendertest.Write(t, ".", applicationFile(fromConfig+path))
		return mustRender(t, "app.yaml", "--offline", "--source", configURL+"=repo")
	}
	wantFinding(t, render("plain"), finding.SourcePathMissing, "app.yaml:10", "link.yaml leads outside")
	wantFinding(t, render("echo"), finding.ManifestUnreadable, "app.yaml:10", "link.yaml leads outside")
	wantFinding(t, render("up"), finding.SourcePathMissing, "app.yaml:1", "outside its repository")
	wantFinding(t, render("jsonnet"), finding.ManifestUnreadable, "repo/jsonnet/a.jsonnet", "the repository has no ../../private.yaml")
	wantFinding(t, render("needs"), finding.ChartDependencyMissing, "repo/needs/Chart.yaml:1", "leads outside")
}

func TestAppOfApps(t *testing.T) {
	tree(t, echoChart, applicationFile(fromConfig+"apps"),
		"-- apps/a.yaml --\n"+applicationText("user", fromConfig+"user")+
			"---\n"+applicationText("remote", strings.Replace(fromCharts, chartsURL, "https://other.example.com", 1))+
			"---\n"+applicationText("plugin", fromConfig+"user\n  plugin: {}")+
			"---\n"+applicationText("chart", fromConfig+"echo")+
			"---\n"+applicationText("crds", fromConfig+"crds\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"),
		"-- user/widget.yaml --\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n-- crds/crd.yaml --\n"+widgetCRD)
	// The folder holds what the Applications deploy, and that is checked once, as they deploy it.
	for _, input := range []string{"app.yaml", "."} {
		plan := renderLocal(t, input)
		wantSteps(t, plan, "keep Namespace/shop", "CustomResourceDefinition/widgets.example.com", "Widget/w", "ConfigMap/chart")
		wantGap(t, plan, "Application argocd/remote", "chart echo 1.x from https://other.example.com", "--offline")
		wantGap(t, plan, "Application argocd/plugin", "plugin")
		if len(plan.Gaps) != 2 || len(plan.Unseen) != 2 {
			t.Errorf("gaps %+v, unseen %q", plan.Gaps, plan.Unseen)
		}
	}
}

func TestApplicationThatDeliversItself(t *testing.T) {
	tree(t, applicationFile(fromConfig+"."), "-- map.yaml --\n"+configMap("map"))
	plan := renderLocal(t, ".")
	wantClean(t, plan)
	wantSteps(t, plan, "ConfigMap/map")
}

func TestDestinations(t *testing.T) {
	to := func(cluster string) string {
		return "---\n" + strings.Replace(applicationText(cluster, fromConfig+"echo"), "server: 'https://kubernetes.default.svc'", "name: "+cluster, 1)
	}
	tree(t, echoChart, applicationFile(fromConfig+"apps"), "-- apps/all.yaml --\n"+to("east"))
	wantSteps(t, renderClean(t, localSources("app.yaml")...), "ConfigMap/east")
	rendertest.Write(t, ".", "-- apps/all.yaml --\n"+to("east")+to("west"))
	wantGap(t, renderLocal(t, "app.yaml"), "Applications for west", "--destination")
	wantSteps(t, renderClean(t, localSources("app.yaml", "--destination", "west")...), "ConfigMap/west")
	wantError(t, "the Applications go to east, west", localSources("app.yaml", "--destination", "north")...)
}

func TestValuesObjectOfFalseValues(t *testing.T) {
	tree(t, echoChart, applicationFile(fromConfig+"echo\n  helm: {valuesObject: {colour: false}}\n  directory: {recurse: false, jsonnet: {}}"))
	wantField(t, renderLocal(t, "app.yaml"), "ConfigMap/demo", "data.values", `{"colour":false}`)
}

func TestServerSideApplyKeepsNulls(t *testing.T) {
	tree(t, echoChart, applicationFile(fromConfig+"apps\nsyncPolicy: {syncOptions: [ServerSideApply=true]}"),
		"-- apps/child.yaml --\n"+applicationText("child", fromConfig+"echo\n  helm: {valuesObject: {colour: null}}"))
	wantField(t, renderLocal(t, "app.yaml"), "ConfigMap/child", "data.values", "{}")
}

func TestParameterThatHelmCannotParse(t *testing.T) {
	tree(t, echoChart, applicationFile(fromCharts+"  helm:\n    parameters: [{name: 'list[x]', value: a}]"))
	wantFinding(t, renderLocal(t, "app.yaml"), finding.ChartTemplateFailed, "app.yaml:12", "parameter list[x]")
}
