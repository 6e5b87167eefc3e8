package values

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

// Field is a place in a rendered object.
type Field struct {
	// Object is the one that the given values render or, if they do not render it, the experiment's.
	Object *manifest.Object
	Path   Path
}

func (f Field) String() string { return f.Path.Plain() + " of " + f.Object.String() }

// Change is a scalar, an empty map or an empty list that differs in an experiment. Before or After does not
// exist where the field is added or removed.
type Change struct {
	Field
	Before, After gjson.Result
}

type fieldKey struct {
	object *manifest.Object
	path   string
}

func (f Field) key() fieldKey { return fieldKey{f.Object, f.Path.String()} }

func (c Change) reshapes() bool { return c.Before.Exists() != c.After.Exists() }

// pair finds each object's partner in another render by template, kind and name, and then, since a value may be in a name,
// by template and kind alone.
func pair(before, after []*manifest.Object) (partners, added []*manifest.Object) {
	partners, added = make([]*manifest.Object, len(before)), slices.Clone(after)
	for _, byName := range []bool{true, false} {
		for i, old := range before {
			index := slices.IndexFunc(added, func(other *manifest.Object) bool {
				return partners[i] == nil && other.Source.File == old.Source.File && other.GVK.Kind == old.GVK.Kind &&
					(!byName || other.Name == old.Name && other.Namespace == old.Namespace)
			})
			if index >= 0 {
				partners[i] = added[index]
				added = slices.Delete(added, index, index+1)
			}
		}
	}
	return partners, added
}

func compare(before, after []*manifest.Object) []Change {
	partners, added := pair(before, after)
	var changes []Change
	for i, old := range before {
		if partners[i] == nil {
			changes = diff(changes, Field{Object: old}, gjson.ParseBytes(old.JSON), gjson.Result{})
		} else if !bytes.Equal(old.JSON, partners[i].JSON) {
			changes = diff(changes, Field{Object: old}, gjson.ParseBytes(old.JSON), gjson.ParseBytes(partners[i].JSON))
		}
	}
	for _, object := range added {
		changes = diff(changes, Field{Object: object}, gjson.Result{}, gjson.ParseBytes(object.JSON))
	}
	return changes
}

func diff(changes []Change, at Field, before, after gjson.Result) []Change {
	if before.Raw == after.Raw {
		return changes
	}
	oldSteps, old := children(before)
	newSteps, changed := children(after)
	// A CRD's schema is large, and a change in it is told well enough by its top.
	if at.Path.last() == "openAPIV3Schema" {
		return append(changes, Change{at, before, after})
	}
	if len(old) > 0 {
		before = gjson.Result{}
	}
	if len(changed) > 0 {
		after = gjson.Result{}
	}
	if before.Exists() || after.Exists() {
		changes = append(changes, Change{at, before, after})
	}
	for _, step := range oldSteps {
		changes = diff(changes, Field{at.Object, at.Path.child(step)}, old[step], changed[step])
	}
	for _, step := range newSteps {
		if _, compared := old[step]; !compared {
			changes = diff(changes, Field{at.Object, at.Path.child(step)}, gjson.Result{}, changed[step])
		}
	}
	return changes
}

func children(parent gjson.Result) (steps []any, values map[any]gjson.Result) {
	if parent.Type != gjson.JSON {
		return nil, nil
	}
	values = map[any]gjson.Result{}
	parent.ForEach(func(key, value gjson.Result) bool {
		var step any = len(steps)
		if key.Type == gjson.String {
			step = key.Str
		}
		steps, values[step] = append(steps, step), value
		return true
	})
	return steps, values
}

// sameChanges reports whether two experiments rendered the same.
func sameChanges(a, b []Change) bool {
	return slices.EqualFunc(a, b, func(a, b Change) bool { return slices.Equal(a.Path, b.Path) && a.After.Raw == b.After.Raw })
}

// canonical makes one spelling of the API server's a[0].b[c] and a[0].b.c.
var canonical = strings.NewReplacer("[", ".", "]", "").Replace
