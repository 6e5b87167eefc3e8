package render

import (
	"testing"

	"github.com/willrun/willrun/internal/finding"
)

func TestStrayFields(t *testing.T) {
	for text, meant := range map[string]string{
		applicationText("demo", fromConfig+"echo\n  values: 'colour: red'"):                        "spec.source.helm.values",
		applicationText("demo", fromConfig+"echo\nsyncOptions: []"):                                "spec.syncPolicy.syncOptions",
		applicationText("demo", fromConfig+"echo\n  Helm: {values: 'colour: red'}"):                "spec.source.helm",
		applicationText("demo", fromConfig+"echo\nsyncPolicy: {syncOptions: [replace=true]}"):      "Replace=true",
		applicationText("demo", fromConfig+"echo\nsyncPolicy: {syncOptions: [Replace=false]}"):     "",
		applicationText("demo", fromConfig+"echo\n  fieldOfALaterRelease: 1"):                      "",
		applicationText("demo", fromConfig+"echo\n  helm: {parameters: [{name: a, values: red}]}"): "parameters.value",
		helmRelease("demo", "value: {colour: red}"):                                                "spec.values",
		helmRelease("demo", "createNamespace: true"):                                               "spec.install.createNamespace",
	} {
		tree(t, echoChart, "-- app.yaml --\n"+text)
		plan, got := renderFlux(t, "app.yaml"), ""
		for _, found := range plan.Findings {
			if found.Code == finding.InstallerSettingIgnored {
				got += found.Message
			}
		}
		if (got == "") != (meant == "") || !containsAll(got, []string{meant}) {
			t.Errorf("%s\ngot %q, want %q", text, got, meant)
		}
	}
}

func TestAKeyInAnotherLetterCaseIsNotRead(t *testing.T) {
	tree(t, echoChart, applicationFile(fromConfig+"echo\n  helm: {releasename: other}"))
	wantSteps(t, renderLocal(t, "app.yaml"), "ConfigMap/demo")
}

func TestInlineNumbersAreFloatsAsInAFile(t *testing.T) {
	const chart = "-- echo/templates/size.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: size}, data: {size: '{{ .Values.size }}'}}\n"
	for _, text := range []string{
		applicationText("demo", fromConfig+"echo\n  helm: {valuesObject: {size: 20000000}}"), helmRelease("demo", "values: {size: 20000000}"),
	} {
		tree(t, echoChart, chart, "-- app.yaml --\n"+text)
		wantField(t, renderFlux(t, "app.yaml"), "ConfigMap/size", "data.size", "2e+07")
	}
}

func TestWhatArgoCDDoesNotApply(t *testing.T) {
	const job = "-- jobs/job.yaml --\napiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-"
	tree(t, applicationFile(fromConfig+"jobs"), job+"}\n")
	wantFinding(t, renderLocal(t, "app.yaml"), finding.InstallerSpecInvalid, "jobs/job.yaml:3", "generateName")
	tree(t, applicationFile(fromConfig+"jobs"), job+", annotations: {argocd.argoproj.io/hook: PreSync}}\n")
	wantClean(t, renderLocal(t, "app.yaml"))
	tree(t, applicationFile(fromConfig+"jobs"), job+", annotations: {argocd.argoproj.io/hook: Presync}}\n")
	wantFinding(t, renderLocal(t, "app.yaml"), finding.InstallerSettingIgnored, "jobs/job.yaml:3", "it reads PreSync")
	tree(t, echoChart, applicationFile(fromConfig+"/echo"))
	wantFinding(t, renderLocal(t, "app.yaml"), finding.InstallerSpecInvalid, "app.yaml:10", "absolute path")
}

func TestAnEmptyApplicationExcusesNoOther(t *testing.T) {
	tree(t, applicationFile(fromConfig+"empty"), "-- empty/README.md --\n")
	plan := renderLocal(t, "app.yaml")
	if wantGap(t, plan, "hold no object"); len(plan.Unseen) > 0 {
		t.Errorf("unseen: %q", plan.Unseen)
	}
}

func TestGeneratedNames(t *testing.T) {
	const list = "- list: {elements: [{name: a}]}"
	for name, hint := range map[string]string{"{{.name}}": "goTemplate: true", "{{nam}}": "no such parameter", "A_{{name}}": "lower-case"} {
		tree(t, echoChart, applicationSet(list, name, "", ""))
		wantFinding(t, renderLocal(t, "set.yaml"), finding.InstallerSpecInvalid, "set.yaml:8", hint)
	}
	tree(t, echoChart, applicationSet(list, "a", "{{randAlpha 9}} {{now}}", "goTemplate: true"))
	first, _ := planned(t, renderLocal(t, "set.yaml"), "ConfigMap/a")
	if second, _ := planned(t, renderLocal(t, "set.yaml"), "ConfigMap/a"); string(first.JSON) != string(second.JSON) {
		t.Errorf("two runs gave %s and %s", first.JSON, second.JSON)
	}
}
