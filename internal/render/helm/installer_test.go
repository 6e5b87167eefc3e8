package helm_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestInstallOrder(t *testing.T) {
	Tree(t, HookedChart)
	plan := RenderClean(t, "echo", "-n", "shop", "--release", "demo", "--create-namespace")
	WantSteps(t, plan,
		"keep CustomResourceDefinition/widgets.example.com",
		"keep Namespace/shop",
		"pre-install fail Pod/z",
		"pre-install recreate Pod/a",
		"pre-install recreate ServiceAccount/b -z -a",
		"ServiceAccount/web ConfigMap/demo Service/web",
		"post-install fail Pod/after")
	WantField(t, plan, "ConfigMap/demo", "data.widgets", "true")
	WantField(t, plan, "ConfigMap/demo", "data.namespace", "shop")
	WantField(t, plan, "ConfigMap/demo", "data.kubernetes", "v1.34.3")
	WantField(t, plan, "ConfigMap/demo", "metadata.labels", `{"app.kubernetes.io/managed-by":"Helm"}`)
	WantField(t, plan, "ConfigMap/demo", "metadata.annotations",
		`{"meta.helm.sh/release-name":"demo","meta.helm.sh/release-namespace":"shop"}`)
	WantSource(t, plan, "ConfigMap/demo", "data", "echo/templates/echo.yaml")
	WantSource(t, plan, "CustomResourceDefinition/widgets.example.com", "spec.group", "echo/crds/widget.yaml:5")
	if _, step := Planned(t, plan, "ConfigMap/demo"); !step.Ordered ||
		*step.Release != (install.Release{Name: "demo", Namespace: "shop"}) || step.TakeOwnership {
		t.Errorf("step %+v", step)
	}
}

func TestUpgradeOrder(t *testing.T) {
	Tree(t, HookedChart)
	target := Target()
	target.Installed = func(release install.Release) bool {
		return release == install.Release{Name: "echo", Namespace: "default"}
	}
	plan := MustRenderOn(t, target, "echo")
	WantSteps(t, plan,
		"skip CustomResourceDefinition/widgets.example.com",
		"pre-upgrade recreate Pod/a -a",
		"ServiceAccount/web ConfigMap/echo Service/web",
		"post-upgrade recreate Pod/migrate")
	WantField(t, plan, "ConfigMap/echo", "data.upgrade", "true")
	WantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
}

func TestFlagsThatLeaveThingsOut(t *testing.T) {
	Tree(t, HookedChart)
	plan := RenderClean(t, "echo", "--no-hooks", "--skip-crds", "--take-ownership")
	WantSteps(t, plan, "ServiceAccount/web ConfigMap/echo Service/web")
	WantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
	if !plan.Steps[0].TakeOwnership {
		t.Error("ownership is not taken")
	}
}

func TestValueFlagsHaveHelmsPrecedence(t *testing.T) {
	Tree(t, EchoChart, "-- one.yaml --\n{a: one, b: one, list: [{x: 1}], nested: {kept: 1}}\n-- text --\nfile\n")
	plan, err := RenderOn(t, Target(), "{b: two, c: two, nested: {added: 2}}", "echo",
		"--set-literal", "g=1,2", "--set-file", "f=text,g=text", "--set-string", "e=1,f=1", "--set", "d=1,e=2,list[0].y=true,colour=null",
		"--set-json", `{"c": [1], "d": 0}`, "-f", "one.yaml", "-f", "-")
	if err != nil {
		t.Fatal(err)
	}
	WantField(t, plan, "ConfigMap/echo", "data.values",
		`{"a":"one","b":"two","c":[1],"d":1,"e":"1","f":"file\n","g":"1,2","list":[{"x":1,"y":true}],"nested":{"added":2,"kept":1}}`)
}

func TestLookupSeesTheCluster(t *testing.T) {
	Tree(t, EchoChart)
	WantField(t, RenderClean(t, "echo"), "ConfigMap/echo", "data.seen", "nothing")
	target := Holding(t, Target(), ConfigMap("seen")+"  namespace: default\ndata: {word: hello}\n")
	WantField(t, MustRenderOn(t, target, "echo"), "ConfigMap/echo", "data.seen", "hello")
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
` + WidgetCRD

func TestSubcharts(t *testing.T) {
	Tree(t, umbrellaChart, "-- big.yaml --\nleft: {}\nright:\n  size: big\n")
	plan := RenderClean(t, "top")
	WantSteps(t, plan, "keep CustomResourceDefinition/widgets.example.com", "ConfigMap/left ConfigMap/right ConfigMap/top")
	WantSource(t, plan, "ConfigMap/right", "", "top/charts/other-name/templates/part.yaml")
	WantSteps(t, RenderClean(t, "top", "--set", "left.enabled=false,right.enabled=false"), "ConfigMap/top")
	WantFinding(t, MustRender(t, "top", "-f", "big.yaml"), finding.ChartValuesInvalid, "big.yaml:3", "right.size", "want integer")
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
		"nil in a helper": {files: template +
			"{{ include \"h\" . }}\n-- echo/templates/_h.tpl --\n{{ define \"h\" }}\n{{ .Values.a.b }}{{ end }}\n",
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
		"unknown key": {files: "-- echo/values.schema.json --\n{\"additionalProperties\": false, \"properties\": {\"colour\": {}}}\n" +
			"-- v.yaml --\n\ncolor: red\n",
			args: "-f v.yaml", stillChecks: true, code: finding.ChartValuesInvalid, at: "v.yaml:2", words: "color: no such key"},
		"pattern": {files: "-- echo/values.schema.json --\n{\"properties\": {\"colour\": {\"pattern\": \"^#\"}}}\n",
			stillChecks: true, code: finding.ChartValuesInvalid, at: "echo/values.schema.json", words: "colour: it does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			Tree(t, EchoChart, test.files)
			plan := MustRender(t, append(strings.Fields(test.args), "echo")...)
			WantFinding(t, plan, test.code, test.at, test.words)
			if (len(plan.Steps) > 0) != test.stillChecks {
				t.Errorf("%d steps", len(plan.Steps))
			}
		})
	}
}

func TestWhatDoesNotStopHelm(t *testing.T) {
	Tree(t, EchoChart, `
-- echo/Chart.yaml --
{apiVersion: v2, name: My_Chart, version: 1.0.0, kubeVersion: ">=1.30.0-0"}
-- echo/values.schema.json --
{"required": ["absent"]}
`)
	target := Target()
	target.KubeVersion = "v1.34.3-eks-4096722"
	plan := MustRenderOn(t, target, "echo", "--skip-schema-validation", "--version", "^1")
	WantClean(t, plan)
	WantSteps(t, plan, "ConfigMap/my-chart")
}

func TestChanceAndTimeArePinned(t *testing.T) {
	Tree(t, EchoChart, "-- echo/templates/random.yaml --\n"+ConfigMap(`job-{{ randAlphaNum 8 | lower }}-{{ uuidv4 }}-{{ now.UnixNano }}`))
	first, second := RenderClean(t, "echo"), RenderClean(t, "echo")
	if !reflect.DeepEqual(first.Steps[0].Objects[1].JSON, second.Steps[0].Objects[1].JSON) {
		t.Errorf("%s, then %s", first.Steps[0].Objects[1], second.Steps[0].Objects[1])
	}
}

func TestKeysAndValuesComeInTheSameOrderEachTime(t *testing.T) {
	Tree(t, EchoChart+"-- echo/templates/order.yaml --\n"+ConfigMap("order")+`
{{- $map := dict "c" 3 "a" 1 "e" 5 "b" 2 "d" 4 }}
data: {order: '{{ keys $map (dict "a" 0) | join "" }} {{ values $map | join "" }}'}
`)
	WantField(t, RenderClean(t, "echo"), "ConfigMap/order", "data", `{"order":"abcdea 12345"}`)
}
