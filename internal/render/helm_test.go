package render

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

func hookFile(kind, name, annotations string) string {
	return fmt.Sprintf("-- echo/templates/%s-%s.yaml --\napiVersion: v1\nkind: %[1]s\nmetadata:\n  name: %[2]s\n  annotations: {%s}\n", kind, name, annotations)
}

var hookedChart = echoChart + "-- echo/crds/widget.yaml --\n" + widgetCRD +
	hookFile("Pod", "a", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: "before-hook-creation, hook-succeeded"`) +
	hookFile("ServiceAccount", "b", `helm.sh/hook: pre-install`) +
	hookFile("Pod", "z", `helm.sh/hook: pre-install, helm.sh/hook-weight: "-5", helm.sh/hook-delete-policy: hook-succeeded`) +
	hookFile("Pod", "after", `helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-failed`) +
	hookFile("Pod", "migrate", `helm.sh/hook: post-upgrade`) +
	hookFile("Pod", "never", `helm.sh/hook: "test,pre-delete,pre-rollback"`) +
	hookFile("Service", "web", "") + hookFile("ServiceAccount", "web", "")

func TestInstallOrder(t *testing.T) {
	tree(t, hookedChart)
	plan := renderClean(t, "echo", "-n", "shop", "--release", "demo", "--create-namespace")
	wantSteps(t, plan,
		"keep CustomResourceDefinition/widgets.example.com",
		"keep Namespace/shop",
		"pre-install fail Pod/z",
		"pre-install recreate Pod/a",
		"pre-install recreate ServiceAccount/b -z -a",
		"ServiceAccount/web ConfigMap/demo Service/web",
		"post-install fail Pod/after")
	wantField(t, plan, "ConfigMap/demo", "data.widgets", "true")
	wantField(t, plan, "ConfigMap/demo", "data.namespace", "shop")
	wantField(t, plan, "ConfigMap/demo", "data.kubernetes", "v1.34.3")
	wantField(t, plan, "ConfigMap/demo", "metadata.labels", `{"app.kubernetes.io/managed-by":"Helm"}`)
	wantField(t, plan, "ConfigMap/demo", "metadata.annotations", `{"meta.helm.sh/release-name":"demo","meta.helm.sh/release-namespace":"shop"}`)
	wantSource(t, plan, "ConfigMap/demo", "data", "echo/templates/echo.yaml")
	wantSource(t, plan, "CustomResourceDefinition/widgets.example.com", "spec.group", "echo/crds/widget.yaml:5")
	if _, step := planned(t, plan, "ConfigMap/demo"); !step.Ordered || *step.Release != (install.Release{"demo", "shop"}) || step.TakeOwnership {
		t.Errorf("step %+v", step)
	}
}

func TestUpgradeOrder(t *testing.T) {
	tree(t, hookedChart)
	target := testTarget()
	target.Installed = func(release install.Release) bool { return release == install.Release{"echo", "default"} }
	plan := mustRenderOn(t, target, "echo")
	wantSteps(t, plan,
		"skip CustomResourceDefinition/widgets.example.com",
		"pre-upgrade recreate Pod/a -a",
		"ServiceAccount/web ConfigMap/echo Service/web",
		"post-upgrade recreate Pod/migrate")
	wantField(t, plan, "ConfigMap/echo", "data.upgrade", "true")
	wantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
}

func TestFlagsThatLeaveThingsOut(t *testing.T) {
	tree(t, hookedChart)
	plan := renderClean(t, "echo", "--no-hooks", "--skip-crds", "--take-ownership")
	wantSteps(t, plan, "ServiceAccount/web ConfigMap/echo Service/web")
	wantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
	if !plan.Steps[0].TakeOwnership {
		t.Error("ownership is not taken")
	}
}

func TestValueFlagsHaveHelmsPrecedence(t *testing.T) {
	tree(t, echoChart, "-- one.yaml --\n{a: one, b: one, list: [{x: 1}], nested: {kept: 1}}\n-- text --\nfile\n")
	plan, err := renderOn(t, testTarget(), "{b: two, c: two, nested: {added: 2}}", "echo",
		"--set-literal", "g=1,2", "--set-file", "f=text,g=text", "--set-string", "e=1,f=1", "--set", "d=1,e=2,list[0].y=true,colour=null",
		"--set-json", `{"c": [1], "d": 0}`, "-f", "one.yaml", "-f", "-")
	if err != nil {
		t.Fatal(err)
	}
	wantField(t, plan, "ConfigMap/echo", "data.values",
		`{"a":"one","b":"two","c":[1],"d":1,"e":"1","f":"file\n","g":"1,2","list":[{"x":1,"y":true}],"nested":{"added":2,"kept":1}}`)
}

func TestLookupSeesTheCluster(t *testing.T) {
	tree(t, echoChart)
	wantField(t, renderClean(t, "echo"), "ConfigMap/echo", "data.seen", "nothing")
	target := holding(t, testTarget(), configMap("seen")+"  namespace: default\ndata: {word: hello}\n")
	wantField(t, mustRenderOn(t, target, "echo"), "ConfigMap/echo", "data.seen", "hello")
}

const umbrellaChart = `
-- top/Chart.yaml --
apiVersion: v2
name: top
version: 1.0.0
dependencies:
  - {name: part, version: 1.x, alias: left, condition: left.enabled}
  - {name: part, version: 1.x, alias: right, condition: right.enabled}
-- top/values.yaml --
left: {enabled: true}
right: {enabled: true}
-- top/templates/top.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: top}}
-- top/charts/other-name/Chart.yaml --
{apiVersion: v2, name: part, version: 1.2.0}
-- top/charts/other-name/values.schema.json --
{"properties": {"size": {"type": "integer"}}}
-- top/charts/other-name/templates/part.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Chart.Name }}}}
-- top/charts/other-name/crds/widget.yaml --
` + widgetCRD

func TestSubcharts(t *testing.T) {
	tree(t, umbrellaChart, "-- big.yaml --\nleft: {}\nright:\n  size: big\n")
	plan := renderClean(t, "top")
	wantSteps(t, plan, "keep CustomResourceDefinition/widgets.example.com", "ConfigMap/left ConfigMap/right ConfigMap/top")
	wantSource(t, plan, "ConfigMap/right", "", "top/charts/other-name/templates/part.yaml")
	wantSteps(t, renderClean(t, "top", "--set", "left.enabled=false,right.enabled=false"), "ConfigMap/top")
	wantFinding(t, mustRender(t, "top", "-f", "big.yaml"), finding.ChartValuesInvalid, "big.yaml:3", "right.size", "want integer")
}

func TestWhatStopsHelm(t *testing.T) {
	const template = "-- echo/templates/bad.yaml --\n"
	const metadata = "-- echo/Chart.yaml --\napiVersion: v2\nname: echo\nversion: 1.0.0\n"
	for name, test := range map[string]struct {
		files, args string
		code        finding.Code
		at, words   string
		stillChecks bool
	}{
		"required": {files: template + "\n{{ required \"set a token\" .Values.token }}\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/bad.yaml:2", words: "chart echo: set a token"},
		"fail in the notes": {files: "-- echo/templates/NOTES.txt --\n{{ fail \"removed in 2.0\" }}\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/NOTES.txt:1", words: "removed in 2.0"},
		"nil in a helper": {files: template + "{{ include \"h\" . }}\n-- echo/templates/_h.tpl --\n{{ define \"h\" }}\n{{ .Values.a.b }}{{ end }}\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/_h.tpl:2", words: "at <.Values.a.b>: nil pointer"},
		"syntax": {files: template + "{{ nothing }}\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/bad.yaml:1", words: `function "nothing" not defined`},
		"output is no YAML": {files: template + "a: b: c\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/bad.yaml", words: "not a valid manifest: mapping values"},
		"output has no kind": {files: template + "apiVersion: v1\nmetadata: {name: x}\n",
			code: finding.ChartTemplateFailed, at: "echo/templates/bad.yaml", words: "no kind"},
		"library": {files: metadata + "type: library\n",
			code: finding.ChartNotInstallable, at: "echo/Chart.yaml:4", words: "library"},
		"dependency": {files: metadata + "dependencies:\n  - {name: cache, version: 1.0.0, condition: cache.on}\n",
			code: finding.ChartDependencyMissing, at: "echo/Chart.yaml:5", words: "cache"},
		"kubeVersion": {files: metadata + "kubeVersion: '>=1.35'\n", stillChecks: true,
			code: finding.ChartKubeVersion, at: "echo/Chart.yaml:4", words: "v1.34.3"},
		"release name": {args: "--release Not_Valid", code: finding.ReleaseNameInvalid, words: "Not_Valid"},
		"unknown key": {files: "-- echo/values.schema.json --\n{\"additionalProperties\": false, \"properties\": {\"colour\": {}}}\n-- v.yaml --\n\ncolor: red\n",
			args: "-f v.yaml", stillChecks: true, code: finding.ChartValuesInvalid, at: "v.yaml:2", words: "color: no such key"},
		"pattern": {files: "-- echo/values.schema.json --\n{\"properties\": {\"colour\": {\"pattern\": \"^#\"}}}\n",
			stillChecks: true, code: finding.ChartValuesInvalid, at: "echo/values.schema.json", words: "colour: it does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			tree(t, echoChart, test.files)
			plan := mustRender(t, append(strings.Fields(test.args), "echo")...)
			wantFinding(t, plan, test.code, test.at, test.words)
			if (len(plan.Steps) > 0) != test.stillChecks {
				t.Errorf("%d steps", len(plan.Steps))
			}
		})
	}
}

func TestWhatDoesNotStopHelm(t *testing.T) {
	tree(t, echoChart, `
-- echo/Chart.yaml --
{apiVersion: v2, name: My_Chart, version: 1.0.0, kubeVersion: ">=1.30.0"}
-- echo/values.schema.json --
{"required": ["absent"]}
`)
	target := testTarget()
	target.KubeVersion = "v1.34.3-eks-4096722"
	plan := mustRenderOn(t, target, "echo", "--skip-schema-validation", "--version", "^1")
	wantClean(t, plan)
	wantSteps(t, plan, "ConfigMap/my-chart")
}

func TestChanceAndTimeArePinned(t *testing.T) {
	tree(t, echoChart, "-- echo/templates/random.yaml --\n"+configMap(`job-{{ randAlphaNum 8 | lower }}-{{ uuidv4 }}-{{ now.UnixNano }}`))
	first, second := renderClean(t, "echo"), renderClean(t, "echo")
	if !reflect.DeepEqual(first.Steps[0].Objects[1].JSON, second.Steps[0].Objects[1].JSON) {
		t.Errorf("%s, then %s", first.Steps[0].Objects[1], second.Steps[0].Objects[1])
	}
}
