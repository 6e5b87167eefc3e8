// Package plantest renders inputs for the tests of each installer, and compares the plan with what they expect.
package plantest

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
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// Tree isolates the test, and unpacks txtar archives into its folder.
func Tree(t *testing.T, archives ...string) {
	t.Helper()
	rendertest.Isolate(t)
	for _, archive := range archives {
		rendertest.Write(t, ".", archive)
	}
}

func Target() install.Target {
	return install.Target{KubeVersion: "v1.34.3", APIVersions: []string{"v1", "v1/ConfigMap", "apps/v1", "apps/v1/Deployment"}}
}

// RenderOn renders a command line of inputs and flags.
func RenderOn(t *testing.T, target install.Target, stdin string, args ...string) (*render.Plan, error) {
	t.Helper()
	options := render.Options{Stdin: strings.NewReader(stdin)}
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "")
	options.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	plan, err := render.Render(t.Context(), flags.Args(), options, target)
	if err != nil {
		return nil, err
	}
	for _, gap := range plan.Gaps {
		if gap.Code == "" || gap.Subject.Kind == "" {
			t.Errorf("a gap lacks its code or its subject: %+v", gap)
		}
	}
	return plan, nil
}

func MustRenderOn(t *testing.T, target install.Target, args ...string) *render.Plan {
	t.Helper()
	plan, err := RenderOn(t, target, "", args...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func MustRender(t *testing.T, args ...string) *render.Plan {
	t.Helper()
	return MustRenderOn(t, Target(), args...)
}

// RenderClean renders what must give neither an error nor a gap.
func RenderClean(t *testing.T, args ...string) *render.Plan {
	t.Helper()
	plan := MustRender(t, args...)
	WantClean(t, plan)
	return plan
}

func WantClean(t *testing.T, plan *render.Plan) {
	t.Helper()
	if len(plan.Gaps) > 0 || finding.HasError(plan.Findings) {
		t.Fatalf("findings %+v, gaps %+v", plan.Findings, plan.Gaps)
	}
}

func WantError(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, err := RenderOn(t, Target(), "", args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got the error %v, want %q", args, err, want)
	}
}

// WantFinding looks for a finding at a place such as "values.yaml:3" whose message has all the words.
func WantFinding(t *testing.T, plan *render.Plan, code finding.Code, at string, words ...string) {
	t.Helper()
	for _, found := range plan.Findings {
		if found.Code == code && manifest.Source(found.Location).String() == at && ContainsAll(found.Message, words) {
			return
		}
	}
	t.Errorf("no %s at %q with %q in %+v; gaps %+v", code, at, words, plan.Findings, plan.Gaps)
}

// WantGap looks for a blocking gap that has all the words.
func WantGap(t *testing.T, plan *render.Plan, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Gaps, func(gap finding.Gap) bool { return gap.Blocking && ContainsAll(gap.What+": "+gap.Why, words) }) {
		t.Errorf("no blocking gap with %q in %+v; findings %+v", words, plan.Gaps, plan.Findings)
	}
}

func WantNote(t *testing.T, plan *render.Plan, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Notes, func(note string) bool { return ContainsAll(note, words) }) {
		t.Errorf("no note with %q in %q", words, plan.Notes)
	}
}

func ContainsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// WantSteps compares the plan with one line a step: its hook, what it does with existing objects, its objects, and its deletions.
func WantSteps(t *testing.T, plan *render.Plan, want ...string) {
	t.Helper()
	existing := map[install.Existing]string{
		install.Keep: "keep", install.Recreate: "recreate", install.Fail: "fail", install.Skip: "skip",
	}
	var got []string
	for _, step := range plan.Steps {
		if len(step.Objects)+len(step.Delete) == 0 {
			continue // It only shows an installer's own objects to the policies.
		}
		line := step.Hook + " " + existing[step.IfExists]
		for _, object := range step.Objects {
			line += fmt.Sprintf(" %s/%s", object.GVK.Kind, object.Name)
		}
		for _, object := range step.Delete {
			line += " -" + object.Name
		}
		got = append(got, prose.OneLine(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("steps:\n%s\nwant:\n%s\nfindings %+v, gaps %+v", strings.Join(got, "\n"), strings.Join(want, "\n"), plan.Findings,
			plan.Gaps)
	}
}

// Planned returns the object KIND/NAME and its step.
func Planned(t *testing.T, plan *render.Plan, kindAndName string) (*manifest.Object, install.Step) {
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

// WantField compares a field, given as a gjson path, as text.
func WantField(t *testing.T, plan *render.Plan, kindAndName, path, want string) {
	t.Helper()
	object, _ := Planned(t, plan, kindAndName)
	if got := gjson.GetBytes(object.JSON, path).String(); got != want {
		t.Errorf("%s %s = %s, want %s", kindAndName, path, got, want)
	}
}

// WantSource compares where a field of an object is written; "" is the object itself.
func WantSource(t *testing.T, plan *render.Plan, kindAndName, field, want string) {
	t.Helper()
	object, _ := Planned(t, plan, kindAndName)
	if got := object.Locate(field).String(); got != want {
		t.Errorf("%s %s is at %s, want %s", kindAndName, field, got, want)
	}
}

// Holding gives the target a cluster with these objects to look up.
func Holding(t *testing.T, target install.Target, text string) install.Target {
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

// LocalSources keeps a test off the network: both repositories are the current folder.
func LocalSources(args ...string) []string {
	return append([]string{"--offline", "--source", ConfigURL + "=.", "--source", ChartsURL + "/=."}, args...)
}

func RenderLocal(t *testing.T, args ...string) *render.Plan {
	t.Helper()
	return MustRender(t, LocalSources(args...)...)
}

// FluxTarget is a cluster with the namespaces that the tests use, and more.
func FluxTarget(t *testing.T, more string) install.Target {
	t.Helper()
	return Holding(t, Target(), Annotated("Namespace", "flux-system", "")+Annotated("Namespace", "shop", "")+"---\n"+more)
}

func RenderFlux(t *testing.T, args ...string) *render.Plan {
	t.Helper()
	return MustRenderOn(t, FluxTarget(t, ""), LocalSources(args...)...)
}

func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
