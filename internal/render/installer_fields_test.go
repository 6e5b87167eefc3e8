package render_test

import (
	"testing"

	"github.com/willrun/willrun/internal/finding"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestStrayFields(t *testing.T) {
	for text, meant := range map[string]string{
		ApplicationText("demo", FromConfig+"echo\n  values: 'colour: red'"):                        "spec.source.helm.values",
		ApplicationText("demo", FromConfig+"echo\nsyncOptions: []"):                                "spec.syncPolicy.syncOptions",
		ApplicationText("demo", FromConfig+"echo\n  Helm: {values: 'colour: red'}"):                "spec.source.helm",
		ApplicationText("demo", FromConfig+"echo\nsyncPolicy: {syncOptions: [replace=true]}"):      "Replace=true",
		ApplicationText("demo", FromConfig+"echo\nsyncPolicy: {syncOptions: [Replace=false]}"):     "",
		ApplicationText("demo", FromConfig+"echo\n  fieldOfALaterRelease: 1"):                      "",
		ApplicationText("demo", FromConfig+"echo\n  helm: {parameters: [{name: a, values: red}]}"): "parameters.value",
		HelmRelease("demo", "value: {colour: red}"):                                                "spec.values",
		HelmRelease("demo", "createNamespace: true"):                                               "spec.install.createNamespace",
	} {
		Tree(t, EchoChart, "-- app.yaml --\n"+text)
		plan, got := RenderFlux(t, "app.yaml"), ""
		for _, found := range plan.Findings {
			if found.Code == finding.InstallerSettingIgnored {
				got += found.Message
			}
		}
		if (got == "") != (meant == "") || !ContainsAll(got, []string{meant}) {
			t.Errorf("%s\ngot %q, want %q", text, got, meant)
		}
	}
}

func TestAKeyInAnotherLetterCaseIsNotRead(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromConfig+"echo\n  helm: {releasename: other}"))
	WantSteps(t, RenderLocal(t, "app.yaml"), "ConfigMap/demo")
}

func TestInlineNumbersAreFloatsAsInAFile(t *testing.T) {
	const chart = "-- echo/templates/size.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: size}, " +
		"data: {size: '{{ .Values.size }}'}}\n"
	for _, text := range []string{
		ApplicationText("demo", FromConfig+"echo\n  helm: {valuesObject: {size: 20000000}}"),
		HelmRelease("demo", "values: {size: 20000000}"),
	} {
		Tree(t, EchoChart, chart, "-- app.yaml --\n"+text)
		WantField(t, RenderFlux(t, "app.yaml"), "ConfigMap/size", "data.size", "2e+07")
	}
}

func TestWhatArgoCDDoesNotApply(t *testing.T) {
	const job = "-- jobs/job.yaml --\napiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-"
	Tree(t, ApplicationFile(FromConfig+"jobs"), job+"}\n")
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.InstallerSpecInvalid, "jobs/job.yaml:3", "generateName")
	Tree(t, ApplicationFile(FromConfig+"jobs"), job+", annotations: {argocd.argoproj.io/hook: PreSync}}\n")
	WantClean(t, RenderLocal(t, "app.yaml"))
	Tree(t, ApplicationFile(FromConfig+"jobs"), job+", annotations: {argocd.argoproj.io/hook: Presync}}\n")
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.InstallerSettingIgnored, "jobs/job.yaml:3", "it reads PreSync")
	Tree(t, EchoChart, ApplicationFile(FromConfig+"/echo"))
	WantFinding(t, RenderLocal(t, "app.yaml"), finding.InstallerSpecInvalid, "app.yaml:10", "absolute path")
}

func TestAnEmptyApplicationExcusesNoOther(t *testing.T) {
	Tree(t, ApplicationFile(FromConfig+"empty"), "-- empty/README.md --\n")
	plan := RenderLocal(t, "app.yaml")
	if WantFinding(t, plan, finding.ArgoCDDeploysNothing, "app.yaml:7", "hold no object"); len(plan.Unseen) > 0 {
		t.Errorf("unseen: %+v", plan.Unseen)
	}
}

func TestGeneratedNames(t *testing.T) {
	const list = "- list: {elements: [{name: a}]}"
	for name, hint := range map[string]string{"{{.name}}": "goTemplate: true", "{{nam}}": "no such parameter", "A_{{name}}": "lower-case"} {
		Tree(t, EchoChart, ApplicationSet(list, name, "", ""))
		WantFinding(t, RenderLocal(t, "set.yaml"), finding.InstallerSpecInvalid, "set.yaml:8", hint)
	}
	Tree(t, EchoChart, ApplicationSet(list, "a", "{{randAlpha 9}} {{now}}", "goTemplate: true"))
	first, _ := Planned(t, RenderLocal(t, "set.yaml"), "ConfigMap/a")
	if second, _ := Planned(t, RenderLocal(t, "set.yaml"), "ConfigMap/a"); string(first.JSON) != string(second.JSON) {
		t.Errorf("two runs gave %s and %s", first.JSON, second.JSON)
	}
}
