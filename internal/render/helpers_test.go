package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// tree isolates the test, and unpacks txtar archives into its folder.
func tree(t *testing.T, archives ...string) {
	t.Helper()
	rendertest.Isolate(t)
	for _, archive := range archives {
		rendertest.Write(t, ".", archive)
	}
}

func testTarget() install.Target {
	return install.Target{KubeVersion: "v1.34.3", APIVersions: []string{"v1", "v1/ConfigMap", "apps/v1", "apps/v1/Deployment"}}
}

// renderOn renders a command line of inputs and flags.
func renderOn(t *testing.T, target install.Target, stdin string, args ...string) (*Plan, error) {
	t.Helper()
	options := Options{Stdin: strings.NewReader(stdin)}
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "")
	options.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return Render(t.Context(), flags.Args(), options, target)
}

func mustRenderOn(t *testing.T, target install.Target, args ...string) *Plan {
	t.Helper()
	plan, err := renderOn(t, target, "", args...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func mustRender(t *testing.T, args ...string) *Plan {
	t.Helper()
	return mustRenderOn(t, testTarget(), args...)
}

// renderClean renders what must give neither an error nor a gap.
func renderClean(t *testing.T, args ...string) *Plan {
	t.Helper()
	plan := mustRender(t, args...)
	wantClean(t, plan)
	return plan
}

func wantClean(t *testing.T, plan *Plan) {
	t.Helper()
	if len(plan.Gaps) > 0 || finding.HasError(plan.Findings) {
		t.Fatalf("findings %+v, gaps %+v", plan.Findings, plan.Gaps)
	}
}

func wantError(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, err := renderOn(t, testTarget(), "", args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got the error %v, want %q", args, err, want)
	}
}

// wantFinding looks for a finding at a place such as "values.yaml:3" whose message has all the words.
func wantFinding(t *testing.T, plan *Plan, code finding.Code, at string, words ...string) {
	t.Helper()
	for _, found := range plan.Findings {
		if found.Code == code && manifest.Source(found.Location).String() == at && containsAll(found.Message, words) {
			return
		}
	}
	t.Errorf("no %s at %q with %q in %+v; gaps %+v", code, at, words, plan.Findings, plan.Gaps)
}

// wantGap looks for a blocking gap that has all the words.
func wantGap(t *testing.T, plan *Plan, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Gaps, func(gap finding.Gap) bool { return gap.Blocking && containsAll(gap.What+": "+gap.Why, words) }) {
		t.Errorf("no blocking gap with %q in %+v; findings %+v", words, plan.Gaps, plan.Findings)
	}
}

func wantNote(t *testing.T, plan *Plan, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Notes, func(note string) bool { return containsAll(note, words) }) {
		t.Errorf("no note with %q in %q", words, plan.Notes)
	}
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// wantSteps compares the plan with one line a step: its hook, what it does with existing objects, its objects, and its deletions.
func wantSteps(t *testing.T, plan *Plan, want ...string) {
	t.Helper()
	var got []string
	for _, step := range plan.Steps {
		line := step.Hook + " " + map[install.Existing]string{install.Keep: "keep", install.Recreate: "recreate", install.Fail: "fail", install.Skip: "skip"}[step.IfExists]
		for _, object := range step.Objects {
			line += fmt.Sprintf(" %s/%s", object.GVK.Kind, object.Name)
		}
		for _, object := range step.Delete {
			line += " -" + object.Name
		}
		got = append(got, prose.OneLine(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("steps:\n%s\nwant:\n%s\nfindings %+v, gaps %+v", strings.Join(got, "\n"), strings.Join(want, "\n"), plan.Findings, plan.Gaps)
	}
}

// planned returns the object KIND/NAME and its step.
func planned(t *testing.T, plan *Plan, kindAndName string) (*manifest.Object, install.Step) {
	t.Helper()
	var all []string
	for _, step := range plan.Steps {
		for _, object := range step.Objects {
			if all = append(all, object.GVK.Kind+"/"+object.Name); all[len(all)-1] == kindAndName {
				return object, step
			}
		}
	}
	t.Fatalf("no %s among %v; findings %+v, gaps %+v", kindAndName, all, plan.Findings, plan.Gaps)
	return nil, install.Step{}
}

// wantField compares a field, given as a gjson path, as text.
func wantField(t *testing.T, plan *Plan, kindAndName, path, want string) {
	t.Helper()
	object, _ := planned(t, plan, kindAndName)
	if got := gjson.GetBytes(object.JSON, path).String(); got != want {
		t.Errorf("%s %s = %s, want %s", kindAndName, path, got, want)
	}
}

// wantSource compares where a field of an object is written; "" is the object itself.
func wantSource(t *testing.T, plan *Plan, kindAndName, field, want string) {
	t.Helper()
	object, _ := planned(t, plan, kindAndName)
	if got := object.Locate(field).String(); got != want {
		t.Errorf("%s %s is at %s, want %s", kindAndName, field, got, want)
	}
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// echoChart is a chart in the folder echo whose one ConfigMap, named after the release, shows what Helm was given.
const echoChart = `
-- echo/Chart.yaml --
apiVersion: v2
name: echo
version: 1.0.0
-- echo/values.yaml --
colour: grey
-- echo/templates/echo.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  upgrade: {{ quote .Release.IsUpgrade }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
  seen: {{ lookup "v1" "ConfigMap" "default" "seen" | dig "data" "word" "nothing" }}
`

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true}]
`

// holding gives the target a cluster with these objects to look up.
func holding(t *testing.T, target install.Target, text string) install.Target {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("cluster", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	target.Lookup = func(_, kind, namespace, name string) (map[string]any, error) {
		items := []any{}
		for _, object := range objects {
			if object.GVK.Kind != kind || namespace != "" && object.Namespace != namespace {
				continue
			}
			content, err := object.Unstructured()
			if err != nil {
				return nil, err
			}
			if object.Name == name {
				return content.Object, nil
			}
			items = append(items, content.Object)
		}
		if name != "" {
			return map[string]any{}, nil
		}
		return map[string]any{"items": items}, nil
	}
	return target
}
