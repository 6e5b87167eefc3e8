package fix

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

func contentOf(object *manifest.Object) (content any) {
	_ = json.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return content
}

func textAt(object *manifest.Object, path string) string {
	return gjson.GetBytes(object.JSON, path).Str
}

func at(content any, path ...any) any {
	value, _ := yamledit.Path(path).In(content)
	return value
}

// writeRemedy takes the first of a remedy's ways that needs the fewest patches.
func (f *fixer) writeRemedy(d *draft, last *checked, r remedy.Remedy, change *Change) error {
	var best *draft
	var failure error
	fewest, start := 0, *change
	for _, way := range r.Ways {
		attempt, record := d.clone(), start
		patched, err := f.writeWay(attempt, last, r.Object, way, &record)
		switch {
		case errors.Is(err, errNextRound):
			return err
		case err != nil:
			failure = cmp.Or(failure, err)
		case best == nil || patched < fewest:
			best, fewest, *change = attempt, patched, record
		}
		if best != nil && fewest == 0 {
			break
		}
	}
	if best == nil {
		return failure
	}
	*d = *best
	return nil
}

// writeWay puts each goal in the user's own source where it can, and returns how many it has left to a patch.
func (f *fixer) writeWay(d *draft, last *checked, name finding.Object, way []remedy.Goal, change *Change) (int, error) {
	var rest []remedy.Goal
	for _, goal := range way {
		if fresh, err := d.claim(fmt.Sprint(name, goal.Field), goal.Want); err != nil {
			return 0, err
		} else if !fresh {
			continue
		}
		if written, err := f.writeGoal(d, last, name, goal, change); err != nil {
			return 0, err
		} else if !written {
			rest = append(rest, goal)
		}
	}
	if len(rest) == 0 {
		return 0, nil
	}
	return len(rest), f.writePatch(d, last, name, rest, change)
}

func (f *fixer) writeGoal(d *draft, last *checked, name finding.Object, goal remedy.Goal, change *Change) (written bool, err error) {
	if p := last.prediction(name); p != nil {
		return true, f.writeDriver(d, last, name, p, goal, change)
	}
	object := sent(last.plan, name)
	have := at(contentOf(object), goal.Field...)
	if chart, rendered := last.plan.ChartOf(name); chart != nil {
		have, goal.Want = withoutAdded(at(contentOf(rendered), goal.Field...), have, goal)
		// A field that a patch has set would be set again, whatever the values say.
		isKustomized := chart.Owner().Kind == "" && last.plan.RouteOf(object).Kustomization != ""
		if !reflect.DeepEqual(have, at(contentOf(rendered), goal.Field...)) || isKustomized {
			return false, nil
		}
		field := values.Field{Object: rendered, Path: values.Path(goal.Field)}
		way, found := chart.Lab.Achieve(field, goal.Want, func(way values.Way) bool {
			return d.canWriteItems(chart, way.Settings) && (!change.exact || len(way.Effects) == 0)
		})
		if !found {
			return false, nil
		}
		change.addEffects(last, chart, Effect{name, field.Name()}, way)
		return true, f.writeValues(d, chart, way.Settings, change)
	}
	document, err := d.documentOf(object)
	if err != nil || !document.mirrors(object, goal.Field) || !isOwn(document.file, last.plan.RouteOf(object)) {
		return false, nil //nolint:nilerr // What is in no file of the user's gets a patch.
	}
	change.record(ToSource, document.file)
	return true, d.edit(document, editsFor(goal, have)...)
}

// withoutAdded takes out of an object's labels or annotations those that the installer adds after the render, and that the goal keeps.
func withoutAdded(rendered, have any, goal remedy.Goal) (had, want any) {
	sent, isMap := have.(map[string]any)
	wanted, wantsMap := goal.Want.(map[string]any)
	if !isMap || !wantsMap || len(goal.Field) != 2 || goal.Field[0] != "metadata" {
		return have, goal.Want
	}
	own, wanted := maps.Clone(sent), maps.Clone(wanted)
	for key, value := range sent {
		if at(rendered, key) == nil && reflect.DeepEqual(wanted[key], value) {
			delete(own, key)
			delete(wanted, key)
		}
	}
	if len(own) == 0 {
		return rendered, wanted
	}
	return own, wanted
}

// isOwn is false for a file of a base, which other overlays may share.
func isOwn(file string, route install.Route) bool {
	relative, err := filepath.Rel(filepath.Dir(route.Kustomization), file)
	return route.Kustomization == "" || err == nil && filepath.IsLocal(relative)
}

// editsFor keeps the place and the comment of a key that only gets another name.
func editsFor(goal remedy.Goal, have any) (edits []yamledit.Edit) {
	only := func(in, notIn any) (keys []string) {
		entries, _ := in.(map[string]any)
		for key := range entries {
			if _, found := (yamledit.Path{key}).In(notIn); !found {
				keys = append(keys, key)
			}
		}
		return keys
	}
	if gone, come := only(have, goal.Want), only(goal.Want, have); len(gone) == 1 && len(come) == 1 {
		edits = append(edits, yamledit.Rename(goal.Field.To(gone[0]), come[0]))
	}
	return append(edits, yamledit.Set(goal.Field, goal.Want))
}

// document is an object as it is written in a file that can be edited.
type document struct {
	file  string
	index int
	// prefix leads to the object: in a List, or to the template of the resource that generates it.
	prefix  yamledit.Path
	content any
	// generator is the kind of that resource, or "".
	generator string
}

// documentOf finds an object by its line in the text that was last checked, which later edits have moved.
func (d *draft) documentOf(object *manifest.Object) (document, error) {
	file := object.Source.File
	if !d.files.Has(file) {
		return document{}, fmt.Errorf("%s is not in a file that can be edited", object)
	}
	original, text := d.base.Text(file), d.files.Text(file)
	index, _, err := yamledit.Document(original, object.Source.Line)
	if err != nil {
		return document{}, fmt.Errorf("%s: %w", file, err)
	}
	contents, err := yamledit.Contents(text)
	if err != nil || index >= len(contents) {
		return document{}, fmt.Errorf("%s cannot be edited", file)
	}
	found := document{file: file, index: index}
	kind, _ := at(contents[index], "kind").(string)
	switch sources := render.SourcesOf(finding.Object{Kind: kind}); {
	case kind == object.GVK.Kind:
	case sources.Generates == object.GVK.Kind:
		found.prefix, found.generator = yamledit.Path(sources.Template), kind
	default:
		if found.prefix = itemPath(contents[index], object); found.prefix == nil {
			return document{}, fmt.Errorf("%s is generated, and not written, in %s", object, file)
		}
	}
	found.content = at(contents[index], found.prefix...)
	return found, nil
}

// itemPath leads to an object in a list, at any depth, or is nil. The items of a typed list have no kind.
func itemPath(list any, object *manifest.Object) yamledit.Path {
	items, isArray := list.([]any)
	var prefix yamledit.Path
	if !isArray {
		items, _ = at(list, "items").([]any)
		prefix = yamledit.Path{"items"}
	}
	for i, item := range items {
		kind, namespace := at(item, "kind"), at(item, "metadata", "namespace")
		ofKind := kind == object.GVK.Kind || kind == nil && at(list, "kind") == object.GVK.Kind+"List"
		if ofKind && at(item, "metadata", "name") == object.Name && (namespace == nil || namespace == object.Namespace) {
			return prefix.To(i)
		} else if below := itemPath(item, object); below != nil {
			return prefix.To(i).To(below...)
		}
	}
	return nil
}

// mirrors reports whether a field reaches the cluster as it is written here, with nothing patched or substituted.
func (doc document) mirrors(object *manifest.Object, field yamledit.Path) bool {
	content := contentOf(object)
	for length := range field {
		name := field[:length+1].To("name")
		if _, isIndex := field[length].(int); isIndex && at(doc.content, name...) != at(content, name...) {
			return false
		}
	}
	return reflect.DeepEqual(at(doc.content, field...), at(content, field...))
}

func (d *draft) edit(doc document, edits ...yamledit.Edit) error {
	for i, edit := range edits {
		edits[i] = edit.Under(doc.prefix)
	}
	text, err := yamledit.Apply(d.files.Text(doc.file), doc.index, edits...)
	if err != nil {
		return fmt.Errorf("%s: %w", doc.file, err)
	}
	return d.files.Put(doc.file, text)
}
