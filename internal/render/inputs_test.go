package render

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestPlainInputsSettleInOneStep(t *testing.T) {
	tree(t, "-- one.txt --\n"+configMap("one")+"-- dir/deep/two.yml --\n# two\n"+configMap("two")+
		"-- dir/values.yaml --\nreplicas: 2\n-- dir/.git/no.yaml --\n"+configMap("no")+"-- dir/README.md --\ntext\n")
	plan, err := renderOn(t, testTarget(), configMap("three"), "one.txt", "dir", "-", "-n", "shop")
	if err != nil {
		t.Fatal(err)
	}
	wantSteps(t, plan, "ConfigMap/one ConfigMap/two ConfigMap/three")
	wantSource(t, plan, "ConfigMap/two", "metadata.name", "dir/deep/two.yml:5")
	wantSource(t, plan, "ConfigMap/three", "", "<stdin>:1")
	wantNote(t, plan, "Skipped dir/values.yaml:1")
	if step := plan.Steps[0]; step.Ordered || step.Namespace != "shop" {
		t.Errorf("step %+v", step)
	}
}

func TestFolderRendersTheChartsAndKustomizationsInIt(t *testing.T) {
	tree(t, echoChart, `
-- lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 1.0.0, type: library}
-- base/kustomization.yaml --
resources: [map.yaml]
-- prod/kustomization.yaml --
resources: [../base]
namePrefix: prod-
-- base/map.yaml --
`+configMap("map")+"-- crd.yaml --\n"+widgetCRD)
	plan := renderClean(t, ".")
	wantSteps(t, plan, "CustomResourceDefinition/widgets.example.com ConfigMap/prod-map", "ConfigMap/echo")
	wantField(t, plan, "ConfigMap/echo", "data.widgets", "true")
	wantNote(t, plan, "lib", "library")
	wantNote(t, plan, "base is checked as a part of prod")
}

func TestChartsAndPlainInputsKeepTheirOrder(t *testing.T) {
	tree(t, echoChart, "-- crd.yaml --\n"+widgetCRD)
	plan := renderClean(t, "echo/Chart.yaml", "crd.yaml")
	wantSteps(t, plan, "ConfigMap/echo", "CustomResourceDefinition/widgets.example.com")
	wantField(t, plan, "ConfigMap/echo", "data.widgets", "false")
}

func TestArchiveIsKnownByItsContent(t *testing.T) {
	tree(t)
	if err := os.WriteFile("download", rendertest.Chart(t, "web", "1.2.3"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantSource(t, renderClean(t, "download"), "ConfigMap/web", "", "download/templates/version.yaml")
}

func TestUnusableInputs(t *testing.T) {
	tree(t, echoChart, "-- empty.yaml --\n# nothing\n-- only/values.yaml --\na: 1\n-- map.yaml --\n"+configMap("map")+`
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
		wantError(t, want, strings.Fields(args)...)
	}
}

func TestStandardInputServesEveryCluster(t *testing.T) {
	options := Options{Stdin: strings.NewReader(configMap("piped"))}
	options.AddFlags(pflag.NewFlagSet("check", pflag.ContinueOnError))
	for range 2 {
		plan, err := Render(t.Context(), []string{"-"}, options, testTarget())
		if err != nil {
			t.Fatal(err)
		}
		wantSteps(t, plan, "ConfigMap/piped")
	}
}

func TestFlagsGiveWayToKubectls(t *testing.T) {
	var options Options
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	cluster := flags.Bool("insecure-skip-tls-verify", false, "")
	options.AddFlags(flags)
	if err := flags.Parse([]string{"--repo-insecure-skip-tls-verify"}); err != nil || *cluster || !options.Helm.Access.InsecureSkipTLSVerify {
		t.Errorf("error %v, cluster %v, access %+v", err, *cluster, options.Helm.Access)
	}
}
