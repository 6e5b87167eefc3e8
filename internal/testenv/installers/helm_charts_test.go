package installers_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"helm.sh/helm/v4/pkg/chart/common"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/testenv/plantest"
)

var chartsFlag = flag.String("charts", "", "a folder of charts, which are rendered by willrun and by the helm command")

// TestHelmRendersAlike renders each chart with its defaults, and with seeded sets of its switches turned over.
func TestHelmRendersAlike(t *testing.T) {
	if *chartsFlag == "" {
		t.Skip("name a folder of charts with -charts")
	}
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(*chartsFlag, "*", "Chart.yaml"))
	var renders, refused, objects int
	for _, file := range files {
		folder := filepath.Dir(file)
		for seed := range 6 {
			t.Run(fmt.Sprint(filepath.Base(folder), "/", seed), func(t *testing.T) {
				count := compareRenders(t, folder, seed)
				if renders, objects = renders+1, objects+count; count == 0 {
					refused++
				}
			})
		}
	}
	if t.Logf("%d charts, %d renders, %d refused by both, %d objects", len(files), renders, refused, objects); objects == 0 {
		t.Error("nothing was compared")
	}
}

func compareRenders(t *testing.T, folder string, seed int) (objects int) {
	chart, home := plantest.Must(source.LoadChart(folder))(t), t.TempDir()
	values := map[string]any{}
	if seed > 0 {
		values = turnSwitches(chart.Values, rand.New(rand.NewPCG(uint64(seed), 0)))
	}
	valuesFile := filepath.Join(home, "values.yaml")
	if err := os.WriteFile(valuesFile, plantest.Must(yaml.Marshal(values))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	const kubeVersion, monitors = "v1.34.3", "monitoring.coreos.com/v1"
	target := install.Target{KubeVersion: kubeVersion, APIVersions: slices.Concat(common.DefaultVersionSet, []string{monitors})}
	job := helm.ReleaseJob(target, chart, install.Release{Name: "demo", Namespace: "shop"}, []helm.Layer{{Document: values}})
	job.TemplateOnly = true
	own := plantest.Must(helm.Render(install.Env{Files: &install.Files{}, Out: install.NewOutput()}, job))(t)
	// What differs between two runs of Helm is random, as a password or a certificate is.
	var runs [2]map[string]string
	for i := range runs {
		output, refusal, err := runHelm(t.Context(), 4, home, os.DevNull, "template", "demo", folder, "-n", "shop", "-f", valuesFile,
			"--include-crds", "--kube-version", kubeVersion, "--api-versions", monitors)
		if err != nil || (refusal != "") != (own == nil) {
			t.Fatalf("willrun renders it: %v; Helm says %q, %v", own != nil, refusal, err)
		} else if refusal != "" {
			return 0
		}
		runs[i] = leavesOf(plantest.Must(manifest.Reader{Generated: true}.Parse("helm", output))(t))
	}
	got := leavesOf(own.All())
	for path, want := range runs[0] {
		if value, has := got[path]; !has || value != want && want == runs[1][path] {
			t.Errorf("%s is %.200s, and Helm gives %.200s", path, value, want)
		}
	}
	if len(got) != len(runs[0]) {
		t.Errorf("%d fields, and Helm gives %d", len(got), len(runs[0]))
	}
	return len(own.All())
}

// turnSwitches returns values that turn over one in eight of the booleans.
func turnSwitches(defaults map[string]any, random *rand.Rand) map[string]any {
	turned := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		switch value := defaults[key].(type) {
		case bool:
			if random.IntN(8) == 0 {
				turned[key] = !value
			}
		case map[string]any:
			if inner := turnSwitches(value, random); len(inner) > 0 {
				turned[key] = inner
			}
		}
	}
	return turned
}

func leavesOf(objects []*manifest.Object) map[string]string {
	leaves := map[string]string{}
	var walk func(path string, value gjson.Result)
	walk = func(path string, value gjson.Result) {
		if value.Type != gjson.JSON || len(value.Raw) == 2 {
			leaves[path] = value.Raw
			return
		}
		value.ForEach(func(key, inner gjson.Result) bool {
			walk(path+"."+key.String(), inner)
			return true
		})
	}
	for _, object := range objects {
		if strings.Contains(gjson.GetBytes(object.JSON, `metadata.annotations.helm\.sh/hook`).Str, "test") {
			continue // Its name is often random, and no install sends it.
		}
		walk(object.GVK.Kind+" "+object.Namespace+"/"+object.Name, gjson.ParseBytes(object.JSON))
	}
	return leaves
}
