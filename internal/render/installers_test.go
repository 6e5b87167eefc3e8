package render_test

import (
	"iter"
	"maps"
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// withOneFieldReplaced yields a value with each of its fields in turn, at any depth, set to another.
func withOneFieldReplaced(value, replacement any) iter.Seq[any] {
	return func(yield func(any) bool) {
		each := func(child any, rebuild func(any) any) {
			yield(rebuild(replacement))
			for changed := range withOneFieldReplaced(child, replacement) {
				yield(rebuild(changed))
			}
		}
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				each(child, func(changed any) any {
					copied := maps.Clone(value)
					copied[key] = changed
					return copied
				})
			}
		case []any:
			for i, child := range value {
				each(child, func(changed any) any { return slices.Replace(slices.Clone(value), i, i+1, changed) })
			}
		}
	}
}

// TestNoFieldOfAnInstallerStopsTheCheck wants a finding or a gap for a broken resource, never a panic or an error,
// so that the resources beside it are still checked.
func TestNoFieldOfAnInstallerStopsTheCheck(t *testing.T) {
	set := rendertest.Files(ApplicationSet("- matrix: {generators: [{list: {elements: [{name: a}]}}, {git: {repoURL: '"+ConfigURL+
		"', files: [{path: v.yaml}], values: {a: b}}}]}", "{{.name}}", "",
		"goTemplate: true\ntemplatePatch: 'spec: {project: p}'"))["set.yaml"]
	Tree(t, EchoChart, "-- v.yaml --\n{}\n-- dir/kustomization.yaml --\nresources: [map.yaml]\n-- dir/map.yaml --\n"+InShop("map-${a}"))
	for _, text := range []string{
		set,
		ApplicationText("helm", FromConfig+"echo\n  helm: {valueFiles: [/v.yaml], fileParameters: [{name: a, path: /v.yaml}], "+
			"valuesObject: {'': {a: null}}, '': 1}"),
		ApplicationText("kustomize", FromConfig+
			"dir\n  kustomize: {images: [a=b], replicas: [], components: [], patches: [{target: {kind: A}, patch: '[]'}]}"),
		FluxKustomization("apps", "dir",
			"dependsOn: [{name: x}]\npostBuild: {substitute: {a: b}, substituteFrom: [{kind: Secret, name: s, optional: true}]}"),
		HelmRelease("web", "valuesFrom: [{kind: Secret, name: s, optional: true}]\npostRenderers: [{kustomize: {images: [{name: a}]}}]"),
	} {
		objects := Must(manifest.Reader{}.Parse("sample", []byte(text)))(t)
		content := Must(objects[0].Unstructured())(t).Object
		spec, others := content["spec"], ""
		for _, other := range objects[1:] {
			others += "\n" + string(other.JSON)
		}
		for _, replacement := range []any{nil, "", "..", 1, []any{nil}, map[string]any{}} {
			for content["spec"] = range withOneFieldReplaced(spec, replacement) {
				plan, err := RenderOn(t, Target(), install.JSONOf(content)+others+"\n"+
					`{"apiVersion":"v1","kind":"Service","metadata":{"name":"beside"}}`, LocalSources("-")...)
				if err != nil {
					t.Fatalf("%s: %v", install.JSONOf(content), err)
				}
				Planned(t, plan, "Service/beside")
			}
		}
	}
}
