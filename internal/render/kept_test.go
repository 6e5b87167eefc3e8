package render_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// revisionFiles are the contents that each file may have. It is missing if that is "".
var revisionFiles = [][]string{
	{"app/kustomization.yaml", "resources: [../base]\nhelmCharts: [{name: echo}]", "resources: [../base, own.yaml]\nnamePrefix: a-"},
	{"app/own.yaml", ConfigMap("own"), ConfigMap("own"), ConfigMap("other"), ""},
	{"app/charts/echo/Chart.yaml", "{apiVersion: v2, name: echo, version: 1.0.0}"},
	{"app/charts/echo/values.yaml", "name: first", "name: second"},
	{"app/charts/echo/templates/map.yaml", ConfigMap("{{ .Values.name }}")},
	{"app/charts/echo/templates/more.yaml", ConfigMap("more"), ""},
	{"base/kustomization.yaml", "resources: [map.yaml]", "resources: [map.yaml]\nconfigMapGenerator: [{name: made, files: [text]}]"},
	{"base/kustomization.yml", "", "", "", "", "resources: []"},
	{"base/map.yaml", ConfigMap("base"), "\n" + ConfigMap("base"), InShop("base")},
	{"base/text", "one", "two"},
}

func TestKeptChartsAndBuildsGiveWhatFreshOnesDo(t *testing.T) {
	dice, kept, chosen := rand.New(rand.NewPCG(1, 1)), render.NewKept(), make([]int, len(revisionFiles))
	describe := func(options render.Options) (text string) {
		plan, err := render.Render(t.Context(), []string{"app"}, options, Target())
		if err != nil {
			return err.Error()
		}
		for _, step := range plan.Steps {
			for _, object := range step.Objects {
				text += fmt.Sprintln(object.Source, string(object.JSON))
			}
		}
		return fmt.Sprint(text, plan.Findings, plan.Gaps)
	}
	distinct := map[string]bool{}
	for range 80 {
		// Each revision has a folder of its own, and differs from the last in one file at most.
		t.Chdir(t.TempDir())
		changed := dice.IntN(len(revisionFiles))
		chosen[changed] = dice.IntN(len(revisionFiles[changed]) - 1)
		for i, file := range revisionFiles {
			if text := file[1+chosen[i]]; text != "" {
				rendertest.Write(t, ".", "-- "+file[0]+" --\n"+text)
			}
		}
		got, want := describe(render.Options{Offline: true, Kept: kept}), describe(render.Options{Offline: true})
		if distinct[want] = true; got != want {
			folder, _ := os.Getwd()
			t.Fatalf("in %s, with %v:\n%s\nand from a fresh start:\n%s", folder, chosen, got, want)
		}
	}
	if len(distinct) < 8 {
		t.Errorf("the revisions had only %d results", len(distinct))
	}
}
