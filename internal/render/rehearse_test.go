package render_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// dependentChart renders what it sees of the releases before it, and leaves a Secret of values and an API for those after it.
const dependentChart = `
-- echo/Chart.yaml --
{apiVersion: v2, name: echo, version: 1.0.0}
-- echo/templates/all.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: {{ toJson .Values | quote }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
  seen: {{ if .Values.looks }}{{ lookup "v1" "ConfigMap" "default" "seen" | dig "data" "word" "nothing" }}{{ else }}unasked{{ end }}
{{- if .Values.lends }}
---
{apiVersion: v1, kind: Secret, metadata: {name: lent, namespace: flux-system}, stringData: {values.yaml: "colour: red"}}
{{- end }}
{{- if .Values.fails }}{{ fail "on purpose" }}{{ end }}
{{- if .Values.defines }}
---
` + WidgetCRD + "{{- end }}\n"

func TestChartsThatAreRenderedAheadGiveWhatOneCoreDoes(t *testing.T) {
	text := dependentChart + "-- all.yaml --\n"
	for i, values := range []string{"a", "b", "c", "lends", "d", "looks", "defines", "e", "fails", "f", "g"} {
		more := "values: {" + values + ": true}\nvaluesFrom: [{kind: Secret, name: lent, optional: true}]"
		text += HelmRelease(fmt.Sprint("flux-", i), more)
	}
	for i, values := range []string{"a", "b", "c", "fails", "looks", "d"} {
		text += "---\n" + ApplicationText(fmt.Sprint("argo-", i), FromCharts+"  helm: {valuesObject: {"+values+": true}}")
	}
	Tree(t, text)
	describe := func(cores int) (lines []string) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		target := FluxTarget(t, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: seen, namespace: default}, data: {word: hello}}")
		options := render.Options{Offline: true, Sources: []string{ChartsURL + "=echo"}}
		plan, err := render.Render(t.Context(), []string{"all.yaml"}, options, target)
		if err != nil {
			t.Fatal(err)
		}
		WantField(t, plan, "ConfigMap/flux-5", "data", `{"seen":"hello","values":"{\"colour\":\"red\",\"looks\":true}","widgets":"false"}`)
		WantField(t, plan, "ConfigMap/flux-7", "data.widgets", "true")
		for _, step := range plan.Steps {
			for _, object := range step.Objects {
				lines = append(lines, fmt.Sprintln(step.Application, object.Source, string(object.JSON)))
			}
		}
		return append(lines, fmt.Sprintln(plan.Findings, plan.Gaps, plan.Notes))
	}
	if got, want := describe(4), describe(1); !slices.Equal(got, want) {
		t.Errorf("four cores give\n%s\nand one\n%s", got, want)
	}
}
