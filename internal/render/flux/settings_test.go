package flux_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/flux"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/controlplane"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func controllerWith(name, version string, args ...string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: flux-system},
  spec: {template: {spec: {containers: [{name: manager, image: "fluxcd/%[1]s:%s", args: %s}]}}}}
`, name, version, install.JSONOf(args))
}

// renderWithFlux renders on a cluster that serves Flux's kinds, and holds some objects.
func renderWithFlux(t *testing.T, held string, inputs ...string) *render.Plan {
	t.Helper()
	target := FluxTarget(t, held)
	target.APIVersions = append(target.APIVersions, "kustomize.toolkit.fluxcd.io/v1/Kustomization", "helm.toolkit.fluxcd.io/v1/HelmRelease")
	return MustRenderOn(t, target, LocalSources(inputs...)...)
}

// wantNoError allows warnings, and gaps that do not block.
func wantNoError(t *testing.T, plan *render.Plan) {
	t.Helper()
	if finding.HasError(plan.Findings) || finding.HasBlocking(plan.Gaps) {
		t.Errorf("findings %+v, gaps %+v", plan.Findings, plan.Gaps)
	}
}

// wantOpenGap wants a gap that does not block.
func wantOpenGap(t *testing.T, plan *render.Plan, what string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Gaps, func(gap finding.Gap) bool { return !gap.Blocking && strings.Contains(gap.What, what) }) {
		t.Errorf("no gap about %s in %+v", what, plan.Gaps)
	}
}

func TestEveryFieldOfTheRealCRDsHasBeenGoneThrough(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the CRDs that `make tools` copies")
	}
	files := Must(filepath.Glob(filepath.Join(Must(controlplane.Tool("flux/crds"))(t), "*.yaml")))(t)
	checked := 0
	for _, file := range files {
		definition := Must(manifest.Reader{}.Parse(file, Must(manifest.ReadBytes(file))(t)))(t)[0]
		kind := install.DefinedKind(definition).Kind
		for level, known := range flux.FieldsByKind[kind] {
			schema := gjson.GetBytes(definition.JSON, "spec.versions.#(storage==true).schema.openAPIV3Schema")
			for key := range strings.SplitSeq(level, ".") {
				if schema = schema.Get("properties." + key); schema.Get("items").Exists() {
					schema = schema.Get("items")
				}
			}
			for field := range schema.Get("properties").Map() {
				if checked++; !slices.Contains(strings.Fields(known), field) {
					t.Errorf("%s has %s.%s: model it or make it a gap, and list it in fields.go", kind, level, field)
				}
			}
		}
	}
	if checked < 150 {
		t.Errorf("only %d fields were found", checked)
	}
}

func TestSettingsThatAreNotModelledAreGaps(t *testing.T) {
	for spec, field := range map[string]string{
		"suspend: true": "spec.suspend", "healthCheckExprs: [{kind: Widget, current: 'true'}]": "spec.healthCheckExprs",
		"fromANewerFlux: true": "spec.fromANewerFlux", "suspend: false\ninterval: 1m": "",
	} {
		Tree(t, "-- a/map.yaml --\n"+InShop("a"), "-- cluster/all.yaml --\n"+FluxKustomization("a", "a", spec))
		if plan := RenderFlux(t, "cluster"); field != "" {
			wantOpenGap(t, plan, field)
		} else if len(plan.Gaps) > 0 {
			t.Errorf("%s: %+v", spec, plan.Gaps)
		}
	}
	Tree(t, "-- a/map.yaml --\n"+InShop("a"), "-- cluster/all.yaml --\n"+FluxKustomization("a", "a",
		"healthCheckExprs: [{current: 'a &&'}]")+
		FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+ConfigURL+"\nprovider: azure\nverify: {mode: HEAD}"))
	plan := RenderFlux(t, "cluster")
	wantOpenGap(t, plan, "spec.verify of GitRepository")
	wantOpenGap(t, plan, "spec.provider of GitRepository")
	WantFinding(t, plan, finding.InstallerSpecInvalid, "cluster/all.yaml:8", "not valid CEL")
}

func TestFlagsOfTheControllers(t *testing.T) {
	const name = "kustomize-controller"
	tenant := strings.Replace(FluxKustomization("a", "a", ""), "name: a, namespace: flux-system", "name: a, namespace: shop", 1)
	Tree(t, "-- a/map.yaml --\n"+InShop("a"), "-- cluster/all.yaml --\n"+tenant,
		"-- remote/kustomization.yaml --\nresources: ['https://git.example.com/team/base.git//app?ref=v1']\n",
		"-- remote.yaml --\n"+FluxKustomization("remote", "remote", ""))
	for flag, words := range map[string]string{"--watch-all-namespaces=false": "watches only", "--watch-label-selector=shard=a": "labels"} {
		plan := renderWithFlux(t, controllerWith(name, "v1.9.0", flag), "cluster")
		WantFinding(t, plan, finding.FluxControllerRefuses, "cluster/all.yaml:4", words)
	}
	wantNoError(t, renderWithFlux(t, controllerWith(name, "v1.9.0", "--watch-label-selector=shard=a")+
		controllerWith(name+"-rest", "v1.9.0", "--watch-label-selector=!shard"), "cluster"))
	WantFinding(t, renderWithFlux(t, controllerWith(name, "v1.9.0", "--no-remote-bases"), "remote.yaml"),
		finding.FluxControllerRefuses, "remote.yaml:7", "base.git")
	plan := renderWithFlux(t, controllerWith(name, "v1.9.0", "--default-service-account", "tenant"), "cluster")
	if _, step := Planned(t, plan, "ConfigMap/a"); step.As.User != "system:serviceaccount:shop:tenant" {
		t.Errorf("sent as %+v", step.As)
	}
	WantGap(t, renderWithFlux(t, controllerWith(name, "v1.9.0", "--default-service-account=willrun-redacted-0a"), "cluster"),
		"--default-service-account", "snapshot")
	wantOpenGap(t, renderWithFlux(t, "", "cluster"), "the flags of "+name)
}

func TestWhatACheckoutLeavesOut(t *testing.T) {
	source := func(spec string) *render.Plan {
		Tree(t, "-- app/kustomization.yaml --\nresources: [../base]\n-- base/kustomization.yaml --\nresources: [map.yaml]\n",
			"-- base/map.yaml --\n"+InShop("a"), "-- .gitmodules --\n[submodule \"base\"]\n\tpath = base\n",
			"-- cluster/all.yaml --\n"+FluxKustomization("a", "app", "")+
				FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+ConfigURL+"\n"+spec))
		return RenderFlux(t, "cluster")
	}
	WantFinding(t, source(""), finding.SourcePathMissing, "cluster/all.yaml:2", "recurseSubmodules")
	const whole = "recurseSubmodules: true\n"
	WantSteps(t, source(whole+"sparseCheckout: [./app, base/]"), "ConfigMap/a")
	WantFinding(t, source(whole+"sparseCheckout: [app]"), finding.SourcePathMissing, "cluster/all.yaml:2", "base is needed")
	WantFinding(t, source(whole+"sparseCheckout: [base]"), finding.SourcePathMissing, "cluster/all.yaml:7", "app is needed")
	WantFinding(t, source(whole+"sparseCheckout: [gone]"), finding.SourcePathMissing, "cluster/all.yaml:15", "gone")
}

func TestAParentThatWaitsForItsDependent(t *testing.T) {
	cluster := func(parent, held string) *render.Plan {
		Tree(t, "-- a/map.yaml --\n"+InShop("a"), "-- cluster/all.yaml --\n"+FluxKustomization("parent", "children", parent),
			"-- children/child.yaml --\n"+FluxKustomization("child", "a", "dependsOn: [{name: parent}]"))
		return renderWithFlux(t, held, "cluster")
	}
	const check = "healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: child, namespace: flux-system}]"
	for _, parent := range []string{"wait: true", check} {
		WantFinding(t, cluster(parent, ""), finding.FluxDependencyUnmet, "children/child.yaml:8", "waits until this one is ready")
	}
	wantNoError(t, cluster("wait: false", ""))
	wantNoError(t, cluster("wait: true", FluxKustomization("child", "a", "")))
}

func TestASourceNeedsItsSecret(t *testing.T) {
	Tree(t, "-- a/map.yaml --\n"+InShop("a"), "-- cluster/all.yaml --\n"+FluxKustomization("a", "a", "")+
		FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+ConfigURL+"\nsecretRef: {name: login}"))
	WantFinding(t, renderWithFlux(t, "", "cluster"), finding.FluxReferenceMissing, "cluster/all.yaml:14", "Secret flux-system/login")
	wantNoError(t, renderWithFlux(t, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: flux-system}}", "cluster"))
	// A cluster without Flux gets the Secret with it.
	wantNoError(t, RenderFlux(t, "cluster"))
}

func TestThePostRendererAlwaysRuns(t *testing.T) {
	const hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, annotations: {helm.sh/hook: pre-install}}}"
	chart := func(template, spec, held string) *render.Plan {
		Tree(t, EchoChart, "-- echo/templates/more.yaml --\n"+template+"\n", "-- release.yaml --\n"+HelmRelease("web", spec))
		return renderWithFlux(t, held, "release.yaml")
	}
	current := controllerWith("helm-controller", "v1.6.0")
	WantFinding(t, chart(ConfigMap("more")+"data: {a: one, a: two}", "", ""), finding.KustomizeBuildFailed, "echo/templates/more.yaml",
		`"a"`)
	WantField(t, chart(ConfigMap("more")+"data: {a: yes}", "", ""), "ConfigMap/more", "data", `{"a":"yes"}`)
	if plan := chart(hook, "", current); !finding.HasError(plan.Findings) {
		t.Errorf("a hook with an object's name: %+v", plan.Findings)
	}
	wantNoError(t, chart(hook, "", ""))
	wantNoError(t, chart(hook, "postRenderStrategy: separate", current))
	wantNoError(t, chart(hook, "", controllerWith("helm-controller", "v1.4.0")))
}

// oneConfigMap answers every request with the same data.
type oneConfigMap struct {
	client.Client
	data map[string]string
}

func (c oneConfigMap) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*corev1.ConfigMap).Data = c.data
	return nil
}

func TestValuesAreThoseOfFluxsOwnCode(t *testing.T) {
	data := map[string]string{"deep": "{a: {b: {c: file}, d: file}}", "flat": "{e: file}", "word": "path", "list": "{a: {list: [p, q]}}"}
	inlines := []string{`{}`, `{"a":{"b":{"c":"inline"}}}`, `{"a":{"d":"inline","list":["x","y"]},"e":"inline"}`, `{"a":{"b":"inline"}}`}
	Tree(t, strings.Replace(EchoChart, "colour: grey", "", 1))
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		var refs []meta.ValuesReference
		for range 1 + random.IntN(4) {
			ref := meta.ValuesReference{Kind: "ConfigMap", Name: "all", ValuesKey: []string{"deep", "flat", "list"}[random.IntN(3)]}
			if random.IntN(2) == 0 {
				ref.ValuesKey, ref.TargetPath = "word", []string{"a.b.c", "a.d", "e", "a.list[1]", "a.f.g"}[random.IntN(5)]
			}
			refs = append(refs, ref)
		}
		inline, values := inlines[random.IntN(len(inlines))], map[string]any{}
		if err := json.Unmarshal([]byte(inline), &values); err != nil {
			t.Fatal(err)
		}
		rendertest.Write(t, ".", "-- release.yaml --\n"+HelmRelease("web", "values: "+inline+"\nvaluesFrom: "+install.JSONOf(refs))+
			"---\n"+ConfigMap("all")+"  namespace: flux-system\ndata: "+install.JSONOf(data)+"\n")
		plan := RenderFlux(t, "release.yaml")
		want, err := chartutil.ChartValuesFromReferences(t.Context(), logr.Discard(), oneConfigMap{data: data}, "", values, refs...)
		if err != nil {
			WantFinding(t, plan, finding.InstallerSpecInvalid, "release.yaml:8", "targetPath")
		} else if got, _ := Planned(t, plan, "ConfigMap/web"); gjson.GetBytes(got.JSON, "data.values").Str != install.JSONOf(want) {
			t.Errorf("seed %d, %s over %+v:\n got %s\nwant %s", seed, inline, refs, gjson.GetBytes(got.JSON, "data.values"),
				install.JSONOf(want))
		}
	}
}
