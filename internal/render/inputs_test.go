package render_test

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestPlainInputsSettleInOneStep(t *testing.T) {
	Tree(t, "-- one.txt --\n"+ConfigMap("one")+"-- dir/deep/two.yml --\n# two\n"+ConfigMap("two")+
		"-- dir/values.yaml --\nreplicas: 2\n-- dir/.git/no.yaml --\n"+ConfigMap("no")+"-- dir/README.md --\ntext\n")
	plan, err := RenderOn(t, Target(), ConfigMap("three"), "one.txt", "dir", "-", "-n", "shop")
	if err != nil {
		t.Fatal(err)
	}
	WantSteps(t, plan, "ConfigMap/one ConfigMap/two ConfigMap/three")
	WantSource(t, plan, "ConfigMap/two", "metadata.name", "dir/deep/two.yml:5")
	WantSource(t, plan, "ConfigMap/three", "", "<stdin>:1")
	WantNote(t, plan, "Skipped dir/values.yaml:1")
	if step := plan.Steps[0]; step.Ordered || step.Namespace != "shop" {
		t.Errorf("step %+v", step)
	}
}

func TestFolderRendersTheChartsAndKustomizationsInIt(t *testing.T) {
	Tree(t, EchoChart, `
-- lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 1.0.0, type: library}
-- base/kustomization.yaml --
resources: [map.yaml]
-- prod/kustomization.yaml --
resources: [../base]
namePrefix: prod-
-- base/map.yaml --
`+ConfigMap("map")+"-- crd.yaml --\n"+WidgetCRD)
	plan := RenderClean(t, ".")
	WantSteps(t, plan, "CustomResourceDefinition/widgets.example.com ConfigMap/prod-map", "ConfigMap/echo")
	WantField(t, plan, "ConfigMap/echo", "data.widgets", "true")
	WantNote(t, plan, "lib", "library")
	WantNote(t, plan, "base is checked as a part of prod")
}

func TestChartsAndPlainInputsKeepTheirOrder(t *testing.T) {
	Tree(t, EchoChart, "-- crd.yaml --\n"+WidgetCRD)
	plan := RenderClean(t, "echo/Chart.yaml", "crd.yaml")
	WantSteps(t, plan, "ConfigMap/echo", "CustomResourceDefinition/widgets.example.com")
	WantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
}

func TestArchiveIsKnownByItsContent(t *testing.T) {
	Tree(t)
	if err := os.WriteFile("download", rendertest.Chart(t, "web", "1.2.3"), 0o600); err != nil {
		t.Fatal(err)
	}
	WantSource(t, RenderClean(t, "download"), "ConfigMap/web", "", "download/templates/version.yaml")
}

func TestUnusableInputs(t *testing.T) {
	Tree(t, EchoChart, "-- empty.yaml --\n# nothing\n-- only/values.yaml --\na: 1\n-- map.yaml --\n"+ConfigMap("map")+`
-- tab.yaml --
a:
	b: 1
-- list.yaml --
- a
-- hollow/Chart.yaml --
{apiVersion: v2, name: hollow, version: 1.0.0}
-- unversioned/Chart.yaml --
{apiVersion: v2, name: unversioned}
`)
	for want, args := range map[string]string{
		"no input":                  "",
		"absent.yaml: no such file": "absent.yaml",
		"Helm knows no repository named \"stable\"":     "stable/web",
		"empty.yaml: it holds no Kubernetes object":     "map.yaml empty.yaml",
		"only: it holds no Kubernetes object. Skipped":  "only",
		"<stdin>: it holds no Kubernetes object":        "-",
		"only/values.yaml:1: not a Kubernetes object":   "only/values.yaml",
		"--set is for a Helm chart":                     "map.yaml --set a=b",
		"--create-namespace is for a Helm chart":        "map.yaml --create-namespace",
		"--release is for one Helm chart":               "echo hollow --release x",
		"hollow: with these values the chart renders":   "hollow",
		"unversioned: not a valid chart":                "unversioned",
		"tab.yaml:2: the line is indented with a tab":   "echo -f tab.yaml",
		"list.yaml:1: values must be a mapping":         "echo -f list.yaml",
		"gone.yaml: no such file":                       "echo -f gone.yaml",
		"--set a: key \"a\" has no value":               "echo --set a",
		"--set a=...: a key has no value":               "echo --set a=pass,word",
		"--set-json: it is not valid JSON":              "echo --set-json {a}",
		"standard input (-) is named twice":             "echo -f - -f -",
		"--version 2.x: the chart in echo is at 1.0.0":  "echo --version 2.x",
		"--repo is for a chart's name, and no input is": "./echo --repo http://127.0.0.1:1",
	} {
		WantError(t, want, strings.Fields(args)...)
	}
}

func TestStandardInputServesEveryCluster(t *testing.T) {
	options := render.Options{Stdin: strings.NewReader(ConfigMap("piped"))}
	options.AddFlags(pflag.NewFlagSet("check", pflag.ContinueOnError))
	for range 2 {
		plan, err := render.Render(t.Context(), []string{"-"}, options, Target())
		if err != nil {
			t.Fatal(err)
		}
		WantSteps(t, plan, "ConfigMap/piped")
	}
}

func TestFlagsGiveWayToKubectls(t *testing.T) {
	var options render.Options
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	cluster := flags.Bool("insecure-skip-tls-verify", false, "")
	options.AddFlags(flags)
	if err := flags.Parse([]string{"--repo-insecure-skip-tls-verify"}); err != nil || *cluster ||
		!options.Helm.Access.InsecureSkipTLSVerify {
		t.Errorf("error %v, cluster %v, access %+v", err, *cluster, options.Helm.Access)
	}
}
