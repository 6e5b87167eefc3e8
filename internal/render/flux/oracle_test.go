package flux_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

var repositories = flag.String("repositories", "", "more repositories to build, as absolute paths with commas between them")

const ownRepository = `
-- base/kustomization.yaml --
resources: [web.yaml]
configMapGenerator: [{name: settings, literals: ["mode=${mode:=slow}"]}]
-- base/web.yaml --
` + WebDeployment + `
-- overlay/kustomization.yaml --
resources: [../base]
images: [{name: "registry.example.com:5000/web", newTag: "2"}]
unknown: field
-- loose/deep/map.yml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: loose, annotations: {a: "on"}}, data: {b: "${mode}"}}
-- loose/README.md --
-- empty/kustomization.yaml --
resources: []
-- broken/values.yaml --
a: b
`

// TestEachFolderBuildsAsInFlux compares the objects with those of the functions that kustomize-controller calls.
func TestEachFolderBuildsAsInFlux(t *testing.T) {
	rendertest.Isolate(t)
	own := t.TempDir()
	rendertest.Write(t, own, ownRepository)
	settings := []string{"targetNamespace: shop", `targetNamespace: shop
namePrefix: a-
images: [{name: "registry.example.com:5000/web", newName: mirror/web}]
patches: [{target: {kind: "Deployment|HelmRelease"}, patch: '[{"op": "add", "path": "/spec/suspend", "value": false}]'}]
postBuild: {substitute: {mode: fast}}`}
	builds, objects := 0, 0
	for _, repository := range append(strings.FieldsFunc(*repositories, func(c rune) bool { return c == ',' }), own) {
		err := fs.WalkDir(os.DirFS(repository), ".", func(folder string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || folder == "." {
				return err
			}
			for _, spec := range settings {
				text := FluxKustomization("under-test", folder, spec)
				want, failure := buildWithFlux(t, repository, folder, text)
				got, refused := buildWithWillrun(t, repository, text)
				if diff := cmp.Diff(want, got); refused != (failure != nil) || diff != "" {
					t.Errorf("%s/%s with %s: Flux says %v, and willrun refuses: %t\n%s", repository, folder, spec, failure, refused, diff)
				}
				builds, objects = builds+1, objects+len(want)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d builds, %d objects", builds, objects)
}

func buildWithFlux(t *testing.T, repository, folder, text string) (objects []string, err error) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(repository)); err != nil {
		t.Fatal(err)
	}
	resource := Must(Must(manifest.Reader{}.Parse("resource", []byte(text)))(t)[0].Unstructured())(t)
	if _, err := fluxkustomize.NewGenerator(root, *resource).WriteFile(filepath.Join(root, folder)); err != nil {
		return nil, err
	}
	built, err := fluxkustomize.SecureBuild(root, filepath.Join(root, folder), false)
	if err != nil {
		return nil, err
	}
	for _, one := range built.Resources() {
		if _, err := fluxkustomize.SubstituteVariables(t.Context(), nil, *resource, one); err != nil {
			return nil, err
		}
	}
	for _, object := range Must(utils.ReadObjects(bytes.NewReader(Must(built.AsYaml())(t))))(t) {
		labels := map[string]string{"kustomize.toolkit.fluxcd.io/name": "under-test",
			"kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
		utils.SetCommonMetadata([]*unstructured.Unstructured{object}, labels, nil)
		objects = append(objects, withoutOrigin(object))
	}
	slices.Sort(objects)
	return objects, nil
}

// withoutOrigin leaves out an annotation that Flux adds by the way, where a kustomization lists no resources.
func withoutOrigin(object *unstructured.Unstructured) string {
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "config.kubernetes.io/origin")
	if len(object.GetAnnotations()) == 0 {
		object.SetAnnotations(nil)
	}
	return install.JSONOf(object.Object)
}

func buildWithWillrun(t *testing.T, repository, text string) (objects []string, refused bool) {
	const name = "Kustomization flux-system/under-test"
	input := filepath.Join(t.TempDir(), "flux.yaml")
	if err := os.WriteFile(input, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := MustRenderOn(t, FluxTarget(t, ""), input, "--offline", "--source", "GitRepository/flux-system="+repository)
	for _, step := range plan.Steps {
		for _, object := range slices.Concat(step.Objects, step.Unserved) {
			if step.Application == name {
				objects = append(objects, withoutOrigin(Must(object.Unstructured())(t)))
			}
		}
	}
	slices.Sort(objects)
	return objects, slices.ContainsFunc(plan.Findings,
		func(found finding.Finding) bool { return found.IsError() && found.Application == name })
}
