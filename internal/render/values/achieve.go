package values

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
)

// Way is a set of values that gives a field the content that is wanted.
type Way struct {
	Settings []Setting
	// Also lists the other objects that the settings change.
	Also []*manifest.Object
}

const rendersPerGoal = 30

// Achieve finds the values that make a field of a rendered object exactly what is wanted, and change nothing else
// in it. Of several ways it takes the one that changes the fewest other objects. Want is plain JSON content.
func (l *Lab) Achieve(field Field, want any) (Way, bool) {
	defer l.allow(rendersPerGoal)()
	have, _ := field.Path.In(decoded(field.Object))
	if way, works := l.works(field, want, l.flagSettings(have, want)); works {
		return way, true
	}
	var ways []Way
	for _, path := range l.carriers(field, want) {
		for _, settings := range l.attempts(path, have, want) {
			if way, works := l.works(field, want, settings); works {
				ways = append(ways, way)
				break
			}
		}
	}
	if len(ways) == 0 {
		return l.leafByLeaf(field, have, want)
	}
	return slices.MinFunc(ways, func(a, b Way) int { return cmp.Or(len(a.Also)-len(b.Also), len(a.Settings)-len(b.Settings)) }), true
}

func decoded(object *manifest.Object) (content map[string]any) {
	_ = json.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return content
}

// carriers returns the values that reach the field, among those whose names suggest it.
func (l *Lab) carriers(field Field, want any) (carriers []Path) {
	name := field.Path.last()
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "name"), "s")
	if strings.HasSuffix(stem, "strategy") {
		stem = "strategy"
	}
	var named, guessed []Path
	for _, path := range l.hint().known {
		if strings.Contains(strings.ToLower(path.last()), stem) && !slices.ContainsFunc(named, path.HasPrefix) {
			named = append(named, path)
		}
	}
	// A template may read a key that the defaults leave out, through `with` or a helper.
	for _, path := range slices.Concat([]Path{{}}, l.hint().known) {
		value, _ := path.In(l.chart.Defaults)
		entries, _ := value.(map[string]any)
		describesPods := slices.ContainsFunc([]string{"image", "resources", "nodeSelector", "affinity", "replicas", "replicaCount", "accessModes"}, func(key string) bool {
			_, has := entries[key]
			return has
		})
		if describesPods && !l.hint().set[path.child(name).String()] {
			guessed = append(guessed, path.child(name))
		}
	}
	sample := want
	if entries, isMap := want.(map[string]any); isMap {
		// A map of booleans has nothing to carry a marker.
		entries = maps.Clone(entries)
		entries["probe"], sample = "", entries
	}
	for _, paths := range [][]Path{named, guessed} {
		var probes []Setting
		for _, path := range paths {
			if value, _ := l.Value(path); takesText(value, want) {
				carrying, _ := marked(sample, l.token(path))
				probes = append(probes, Setting{path, asText(carrying)})
			} else if value == nil || KindOf(value) == KindOf(want) || isEmpty(value) && KindOf(want) != "string" {
				probes = append(probes, Setting{path, sample})
			}
		}
		for i, reached := range l.Reach(probes) {
			if slices.ContainsFunc(reached, func(other Field) bool { return other.Object == field.Object && other.Path.HasPrefix(field.Path) }) {
				carriers = append(carriers, probes[i].Path)
			}
		}
		if len(carriers) > 0 {
			return carriers
		}
	}
	// A value with its own switch, as in securityContext.enabled, reaches nothing while that is off.
	return filter(named, func(path Path) bool {
		on, _ := l.Value(path.child("enabled"))
		return on == false
	})
}

// takesText reports whether a chart wants a map or a list as a string of YAML.
func takesText(value, want any) bool {
	return KindOf(value) == "string" && (KindOf(want) == "map" || KindOf(want) == "list")
}

func asText(value any) string {
	text, _ := yaml.Marshal(value) // It is plain content.
	return string(text)
}

// attempts are the ways to write the change at a value, the smallest first.
func (l *Lab) attempts(path Path, have, want any) [][]Setting {
	current, _ := l.Value(path)
	if takesText(current, want) {
		return [][]Setting{{{path, asText(want)}}}
	}
	attempts := [][]Setting{l.difference(path, have, want), l.difference(path, nil, want)}
	if on, _ := l.Value(path.child("enabled")); on == false {
		attempts = append(attempts, append(l.difference(path, nil, want), Setting{path.child("enabled"), true}))
	}
	return attempts
}

// difference returns the settings under a path that mirror the change from have to want.
func (l *Lab) difference(path Path, have, want any) (settings []Setting) {
	switch wanted := want.(type) {
	case map[string]any:
		had, _ := have.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if there, found := had[key]; !found || !reflect.DeepEqual(there, wanted[key]) {
				settings = append(settings, l.difference(path.child(key), there, wanted[key])...)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(had)) {
			if _, kept := wanted[key]; !kept && l.declares(path.child(key)) {
				settings = append(settings, Setting{path.child(key), nil})
			} else if !kept {
				settings = append(settings, Setting{path.child(key), Unset})
			}
		}
		if len(wanted)+len(had) > 0 {
			return settings
		}
	case []any:
		// A list replaces the chart's default, so the default's entries are carried over. Those that the
		// template adds by itself are not.
		if had, _ := have.([]any); len(had) > 0 && len(had) <= len(wanted) && reflect.DeepEqual(had, wanted[:len(had)]) {
			current, _ := l.Value(path)
			items, _ := current.([]any)
			want = slices.Concat(items, wanted[len(had):])
		}
	}
	return []Setting{{path, want}}
}

// leafByLeaf is for a chart that has a value for each part of the field, and none for the whole.
func (l *Lab) leafByLeaf(field Field, have, want any) (Way, bool) {
	var settings []Setting
	for _, change := range l.difference(nil, have, want) {
		leaf := Field{field.Object, slices.Concat(field.Path, change.Path)}
		if change.Value == Unset {
			return Way{}, false
		}
		paths := l.ValuesOf(leaf.Object, leaf.Path.Plain())
		paths = append(paths, filter(l.hint().known, func(path Path) bool { return path.last() == leaf.Path.last() })...)
		index := slices.IndexFunc(paths, func(path Path) bool {
			changes, _ := l.Try(Setting{path, change.Value})
			return slices.ContainsFunc(changes, func(c Change) bool { return c.Object == leaf.Object && c.Path.HasPrefix(leaf.Path) })
		})
		if index < 0 {
			return Way{}, false
		}
		settings = append(settings, Setting{paths[index], change.Value})
	}
	return l.works(field, want, settings)
}

// works reports whether the settings give the field what is wanted. They may change the same field of other
// containers and objects, and the annotations in which charts keep checksums, but nothing else.
func (l *Lab) works(field Field, want any, settings []Setting) (Way, bool) {
	if len(settings) == 0 {
		return Way{}, false
	}
	changes, err := l.Try(settings...)
	if err != nil || len(changes) == 0 {
		return Way{}, false
	}
	way := Way{Settings: settings}
	for _, change := range changes {
		switch {
		case change.Object.GVK.Kind == "NOTES.txt" || slices.Contains(change.Path, any("annotations")):
		case change.Path.key(0) == "kind", change.Object == field.Object && !slices.Contains(change.Path, field.Path[len(field.Path)-1]):
			return Way{}, false
		case change.Object != field.Object && !slices.Contains(way.Also, change.Object):
			way.Also = append(way.Also, change.Object)
		}
	}
	l.renders++
	rendered, _ := l.chart.Render(apply(l.given, settings), Situation{}) // It has just worked.
	return way, slices.ContainsFunc(rendered, func(object *manifest.Object) bool {
		if object.Source.File != field.Object.Source.File || object.String() != field.Object.String() {
			return false
		}
		got, _ := field.Path.In(decoded(object))
		return sameContent(got, want)
	})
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

// Mirror returns the settings for a value that is known to fill a field, and whose effect no render shows.
func (l *Lab) Mirror(path Path, have, want any) []Setting {
	// A value that is empty stands for a default of the program's, which the new one replaces whole.
	if current, _ := l.Value(path); isEmpty(current) && KindOf(want) == "map" {
		have = nil
	}
	return l.difference(path, have, want)
}

// flagSettings returns, for the arguments --some-flag=VALUE that are to change, the values called someFlag.
func (l *Lab) flagSettings(have, want any) (settings []Setting) {
	had, _ := have.([]any)
	wanted, _ := want.([]any)
	for i := range min(len(had), len(wanted)) {
		argument, _ := wanted[i].(string)
		flag, text, isFlag := strings.Cut(argument, "=")
		if !isFlag || had[i] == argument {
			continue
		}
		var value any
		index := slices.IndexFunc(l.hint().known, func(path Path) bool { return strings.EqualFold(path.last(), strings.ReplaceAll(flag, "-", "")) })
		if index >= 0 && yaml.Unmarshal([]byte(text), &value) == nil {
			settings = append(settings, Setting{l.hint().known[index], value})
		}
	}
	return settings
}
