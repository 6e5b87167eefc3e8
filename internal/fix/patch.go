package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/yamledit"
)

// writePatch adds a patch to the kustomization or the resource that the object passes through, or else under Out.
func (f *fixer) writePatch(d *draft, last *checked, name finding.Object, goals []remedy.Goal, change *Change) error {
	object := sent(last.plan, name)
	route := last.plan.RouteOf(object)
	var doc document
	var sources install.Sources
	target := object.Name
	switch resource := route.Installer; {
	case route.Kustomization != "" && d.files.Has(route.Kustomization):
		// Kustomize patches before it adds its own prefix, and knows an object by its first name too.
		if source, err := d.documentOf(object); err == nil {
			target, _ = at(source.content, "metadata", "name").(string)
		}
		doc, sources = document{file: route.Kustomization}, render.SourcesOf(finding.SourceNamed(route.Kustomization))
	case resource != nil && d.files.Has(resource.Source.File) && render.SourcesOf(nameOf(resource)).AddPatch != nil:
		var err error
		if doc, err = d.documentOf(resource); err != nil {
			return err
		}
		sources = render.SourcesOf(nameOf(resource))
	default:
		return f.writeLoosePatch(d, last, name, goals, change)
	}
	patch, err := patchFor(object, object, goals)
	if err != nil {
		return err
	}
	patch["metadata"] = mergeName(patch, target)
	entry := map[string]any{"target": map[string]any{"kind": object.GVK.Kind, "name": target}, "patch": string(yamledit.Marshal(patch))}
	list, item := sources.AddPatch(doc.content, entry)
	change.record(ToPatch, doc.file)
	return d.edit(doc, yamledit.Append(yamledit.Path(list), item))
}

func mergeName(patch map[string]any, name string) map[string]any {
	metadata := map[string]any{"name": name}
	changed, _ := patch["metadata"].(map[string]any)
	maps.Copy(metadata, changed)
	return metadata
}

// renderedFile is where the user puts what the loose patches apply to.
const renderedFile = "rendered.yaml"

func (f *fixer) patchFile(name finding.Object) string {
	return filepath.Join(f.Out, "patches", fileName(name.Kind, name.Namespace, name.Name)+".yaml")
}

// writeLoosePatch keeps one patch for each object, and a kustomization that applies them all.
func (f *fixer) writeLoosePatch(d *draft, last *checked, name finding.Object, goals []remedy.Goal, change *Change) error {
	original := last.unpatched[name]
	if original == nil {
		original = sent(last.plan, name)
	}
	current, err := patched(original, d.patches[name])
	if err != nil {
		return err
	}
	patch, err := patchFor(original, current, goals)
	if err != nil {
		return err
	}
	d.patches[name] = patch
	whole := maps.Clone(patch)
	whole["metadata"] = mergeName(patch, original.Name)
	change.record(ToPatch, f.patchFile(name))
	if err := d.files.Put(f.patchFile(name), yamledit.Marshal(whole)); err != nil || f.Installed {
		return err
	}
	var entries []any
	for _, other := range d.patched() {
		target := map[string]any{"kind": other.Kind, "name": other.Name}
		entries = append(entries, map[string]any{"path": filepath.Base(f.patchFile(other)), "target": target})
	}
	return d.files.Put(filepath.Join(f.Out, "patches", "kustomization.yaml"), yamledit.Marshal(map[string]any{
		"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": []any{renderedFile}, "patches": entries,
	}))
}

func (d *draft) patched() []finding.Object {
	return slices.SortedFunc(maps.Keys(d.patches), func(a, b finding.Object) int { return strings.Compare(a.String(), b.String()) })
}

// patchFor returns the strategic merge patch that takes the original to the current object with the goals.
func patchFor(original, current *manifest.Object, goals []remedy.Goal) (patch map[string]any, err error) {
	content := contentOf(current)
	for _, goal := range goals {
		if content, err = yamledit.Set(goal.Field, goal.Want).On(content); err != nil {
			return map[string]any{}, fmt.Errorf("%s of %s: %w", goal.Field, original, err)
		}
	}
	patch = difference("", contentOf(original), content, kube.IsTyped(original.GVK)).(map[string]any)
	patch["apiVersion"], patch["kind"] = original.GVK.ToAPIVersionAndKind()
	return patch, nil
}

// difference leaves out the directives that strategicpatch would write, which Kustomize does not know.
// The lists of a custom resource do not merge, so they are given whole.
func difference(key string, old, changed any, listsMerge bool) any {
	switch changed := changed.(type) {
	case map[string]any:
		before, _ := old.(map[string]any)
		patch := map[string]any{}
		for name := range before {
			if _, kept := changed[name]; !kept {
				patch[name] = nil
			}
		}
		for name, value := range changed {
			if !reflect.DeepEqual(before[name], value) {
				patch[name] = difference(name, before[name], value, listsMerge)
			}
		}
		return patch
	case []any:
		if !listsMerge || key != "containers" && key != "initContainers" && key != "volumes" {
			return changed
		}
		var items []any
		for i, item := range changed {
			if patch, _ := difference("", at(old, i), item, listsMerge).(map[string]any); len(patch) > 0 {
				patch["name"], items = at(item, "name"), append(items, patch)
			}
		}
		return items
	}
	return changed
}

func patched(object *manifest.Object, patch map[string]any) (*manifest.Object, error) {
	if patch == nil {
		return object, nil
	}
	text, _ := json.Marshal(patch) // It is plain content.
	typed, err := kube.Scheme.New(object.GVK)
	if err == nil {
		text, err = strategicpatch.StrategicMergePatch(object.JSON, text, typed)
	} else {
		// A custom resource has no merge keys, so Kustomize too replaces its lists whole.
		text, err = jsonpatch.MergePatch(object.JSON, text)
	}
	var content map[string]any
	if err == nil {
		err = json.Unmarshal(text, &content)
	}
	if err != nil {
		return nil, fmt.Errorf("the patch for %s does not apply: %w", object, err)
	}
	return object.WithContent(content)
}

// applyPatches does to a plan what the loose patches will do.
func (d *draft) applyPatches(last *checked) (err error) {
	for name, patch := range d.patches {
		for i := range last.plan.Steps {
			step := &last.plan.Steps[i]
			step.Objects = slices.Clone(step.Objects)
			for j, object := range step.Objects {
				if !isNamed(object, *step, name) {
					continue
				}
				last.unpatched[name] = object
				if step.Objects[j], err = patched(object, patch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// fileName joins names from a cluster or a chart, which must not lead out of their folder.
func fileName(parts ...string) string {
	name := strings.ToLower(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-"))
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, name)
}
