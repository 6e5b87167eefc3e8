package values

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

// Effect is something that settings change besides the field that they are for.
type Effect struct {
	Object *manifest.Object
	// Field is as Field.Name gives it, or "" for an object that the settings add.
	Field string
}

// Name is a field's path with the items of lists by their names, as in containers[web].env[HOME].
func (f Field) Name() string {
	content, name := gjson.ParseBytes(f.Object.JSON), ""
	for i, step := range f.Path {
		items, _ := namedItems(content, f.Path.key(i-1))
		_, values := children(content)
		content = values[step]
		if index, isIndex := step.(int); !isIndex {
			name = joined(name, step)
		} else if index < len(items) {
			name += "[" + items[index] + "]"
		} else {
			name += fmt.Sprintf("[%d]", index)
		}
	}
	return name
}

func joined(name string, key any) string { return strings.TrimPrefix(fmt.Sprint(name, ".", key), ".") }

// namedItems returns the names of a list's items, if each has one of its own. What does not exist is an empty list.
func namedItems(list gjson.Result, key string) (names []string, named bool) {
	if list.Type != gjson.Null && !list.IsArray() {
		return nil, false
	}
	for _, item := range list.Array() {
		name := item.Get("name").Str
		if key == "volumeMounts" {
			name = item.Get("mountPath").Str
		}
		if name == "" || slices.Contains(names, name) {
			return nil, false
		}
		names = append(names, name)
	}
	return names, true
}

// delta is a place at which two contents differ. Unlike a Change, it follows an item that has moved in its list.
type delta struct {
	name string
	// path leads to it in the later content, or in the earlier one if it is gone.
	path          Path
	before, after gjson.Result
}

func (d delta) isRemoval() bool { return d.after.Type == gjson.Null }

// deltas returns the differences below a place: scalars, named items that come or go, and other lists whole.
func (d delta) deltas() (found []delta) {
	if d.before.Raw == d.after.Raw || manifest.IsEmpty(d.before.Value()) && manifest.IsEmpty(d.after.Value()) {
		return nil
	}
	oldSteps, old := children(d.before)
	newSteps, changed := children(d.after)
	oldNames, oldNamed := namedItems(d.before, d.path.last())
	newNames, newNamed := namedItems(d.after, d.path.last())
	isMap := func(content gjson.Result) bool { return content.IsObject() || content.Type == gjson.Null }
	switch {
	case oldNamed && newNamed:
		for i, name := range newNames {
			item := delta{d.name + "[" + name + "]", d.path.child(i), old[slices.Index(oldNames, name)], changed[i]}
			if item.before.Exists() {
				found = append(found, item.deltas()...)
			} else {
				found = append(found, item)
			}
		}
		for i, name := range oldNames {
			if !slices.Contains(newNames, name) {
				found = append(found, delta{name: d.name + "[" + name + "]", path: d.path.child(i), before: old[i]})
			}
		}
	case isMap(d.before) && isMap(d.after):
		gone := filter(oldSteps, func(key any) bool { return !changed[key].Exists() })
		for _, key := range slices.Concat(newSteps, gone) {
			found = append(found, delta{joined(d.name, key), d.path.child(key), old[key], changed[key]}.deltas()...)
		}
	case !sameContent(d.before.Value(), d.after.Value()) || d.path.last() == "args" || d.path.last() == "command":
		found = append(found, d)
	}
	return found
}

var grantPattern = regexp.MustCompile(`"(?:privileged|allowPrivilegeEscalation|hostNetwork|hostPID|hostIPC)":\s*true|"runAsUser":\s*0\b|` +
	`"runAsNonRoot":\s*false|"add":\s*\[\s*"|"hostPath":|"Unconfined"`)

// isUnsafe reports whether it gives a pod a privilege, or takes away what the pod needs or what confines it.
func (d delta) isUnsafe() bool {
	if !d.isRemoval() {
		return slices.Contains(d.path, any("hostPath")) || grantPattern.MatchString(fmt.Sprintf("%q:%s", d.path.last(), d.after.Raw))
	}
	needed := []string{"containers", "initContainers", "volumes", "volumeMounts"}
	return slices.Contains(needed, d.path.key(len(d.path)-2)) || slices.Contains(d.path, any("securityContext"))
}

func grantsRights(object *manifest.Object) bool {
	return object.GVK.Group == "rbac.authorization.k8s.io" || object.GVK.Group == "security.openshift.io"
}

// goal is a field with what it holds and what it should.
type goal struct {
	Field
	have, want any
}

func asResult(content any) gjson.Result {
	text, _ := json.Marshal(content) // It is plain content.
	return gjson.ParseBytes(text)
}

// surplus returns how the field differs from what is wanted, and whether that is only in parts that the goal leaves alone.
func (g goal) surplus(got any) (extra []delta, reached bool) {
	if sameContent(got, g.want) {
		return nil, true
	}
	extra = delta{g.Name(), g.Path, asResult(g.want), asResult(got)}.deltas()
	return extra, KindOf(g.want) == "map" && !slices.ContainsFunc(extra, func(d delta) bool {
		had, depth := d.path[len(g.Path):].follow(g.have)
		if depth < len(d.path)-len(g.Path) {
			had = nil
		}
		return d.isRemoval() || !reflect.DeepEqual(had, d.before.Value())
	})
}

// removes reports whether the goal itself takes a key of this name away.
func (g goal) removes(key string) bool {
	own := delta{before: asResult(g.have), after: asResult(g.want)}.deltas()
	return slices.ContainsFunc(own, func(d delta) bool { return d.isRemoval() && d.path.last() == key })
}

// effectsOf judges a render: whether it reaches the goal and does nothing unsafe, and what else it changes.
func (l *Lab) effectsOf(g goal, rendered []*manifest.Object) (effects []Effect, works bool) {
	partners, added := pair(l.baseline, rendered)
	changes := l.withoutNoise(compare(l.baseline, rendered))
	for i, object := range l.baseline {
		own := filter(changes, func(change Change) bool { return change.Object == object })
		if len(own) == 0 || object.GVK.Kind == "NOTES.txt" {
			continue
		}
		if partners[i] == nil || grantsRights(object) && object != g.Object {
			return nil, false
		}
		all := delta{before: gjson.ParseBytes(object.JSON), after: gjson.ParseBytes(partners[i].JSON)}.deltas()
		others := filter(all, func(d delta) bool {
			isReal := slices.ContainsFunc(own, func(change Change) bool { return change.Path.HasPrefix(d.path) })
			return isReal && !isChecksum(d.path, d.after.Str) && (object != g.Object || !d.path.HasPrefix(g.Path))
		})
		if object == g.Object {
			got, _ := g.Path.In(decoded(partners[i]))
			var extra []delta
			if extra, works = g.surplus(got); !works {
				return nil, false
			}
			others = append(others, extra...)
		}
		for _, d := range others {
			if d.isUnsafe() && (!d.isRemoval() || !g.removes(d.path.last())) {
				return nil, false
			}
			if effect := (Effect{object, g.shortName(object, d)}); !slices.Contains(effects, effect) {
				effects = append(effects, effect)
			}
		}
	}
	for _, object := range added {
		if grantsRights(object) || grantPattern.Match(object.JSON) {
			return nil, false
		}
		effects = append(effects, Effect{Object: object})
	}
	return effects, works
}

// shortName names another container's or object's field of the goal's kind as a whole.
func (g goal) shortName(object *manifest.Object, d delta) string {
	kind := "." + g.Path.last()
	if start, _, found := strings.Cut(d.name, kind+"."); found && (object != g.Object || !d.path.HasPrefix(g.Path)) {
		return start + kind
	}
	return d.name
}

// sameContent ignores nulls and the order of lists.
func sameContent(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, _ := b.(map[string]any)
		for key, value := range other {
			if _, found := a[key]; !found && value != nil {
				return false
			}
		}
		for key, value := range a {
			if !sameContent(value, other[key]) {
				return false
			}
		}
		return true
	case []any:
		other, _ := b.([]any)
		return len(a) == len(other) && !slices.ContainsFunc(other, func(item any) bool {
			return !slices.ContainsFunc(a, func(own any) bool { return sameContent(own, item) })
		})
	}
	return a == b
}
