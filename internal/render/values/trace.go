package values

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

const rendersPerTrace = 8

// GivenValuesOf returns the given values that fill a field of one of the rendered objects. The field is in the
// API server's notation, and may be a whole map or list. For one that is absent, it is the value that its
// parent is a copy of.
func (l *Lab) GivenValuesOf(object *manifest.Object, field string) []Path {
	return l.trace(object, field, leaves(l.given, nil, true))
}

// ValuesOf is GivenValuesOf, but where no given value fills the field, it looks among the chart's defaults.
func (l *Lab) ValuesOf(object *manifest.Object, field string) []Path {
	if paths := l.GivenValuesOf(object, field); len(paths) > 0 {
		return paths
	}
	return l.trace(object, field, filter(leaves(l.chart.Defaults, nil, false), func(leaf Setting) bool {
		_, overridden := leaf.Path.In(l.given)
		return !overridden && markable(leaf)
	}))
}

func (l *Lab) trace(object *manifest.Object, field string, candidates []Setting) []Path {
	defer l.allow(rendersPerTrace)()
	at, content, whole := resolveField(object, field)
	if len(at) == 0 {
		return nil
	}
	// Only a value whose text is in the field can fill it. Marking no others disturbs the render least.
	text := searchable(Change{Field: Field{object, at}, After: content})
	candidates = filter(candidates, func(leaf Setting) bool {
		return slices.ContainsFunc(leaves(leaf.Value, leaf.Path, true), func(part Setting) bool {
			bothEmpty := part.Value == "" && strings.Contains(content.Raw, `""`)
			return bothEmpty || !manifest.IsEmpty(part.Value) && containsValue(text, content.Raw, part.Value)
		})
	})
	// A false that is marked becomes true, and may hide the field from the others, so those come last.
	isFalse := func(leaf Setting) bool { return leaf.Value == false }
	for _, group := range [][]Setting{filter(candidates, func(leaf Setting) bool { return !isFalse(leaf) }), filter(candidates, isFalse)} {
		if paths := l.fillers(Field{object, at}, each(group, asProbe), whole); len(paths) > 0 {
			return paths
		}
	}
	return nil
}

func containsValue(text, raw string, value any) bool {
	spelled := fmt.Sprint(value)
	if number, isFloat := value.(float64); isFloat && strings.Contains(text, fmt.Sprintf("%.0f", number)) {
		return true
	}
	quoted := gjson.AppendJSONString(nil, spelled)
	inner := string(quoted[1 : len(quoted)-1])
	return strings.Contains(text, strings.TrimSpace(spelled)) || strings.Contains(text, inner) || strings.Contains(raw, inner)
}

// asProbe lets a boolean carry a token.
func asProbe(leaf Setting) any {
	if _, isBool := leaf.Value.(bool); isBool {
		return ""
	}
	return leaf.Value
}

// fillers returns the probes that reach the field, each cut back to the value that the field is a copy of.
func (l *Lab) fillers(field Field, probes []Setting, whole bool) []Path {
	var paths []Path
	reached, lost := l.reach(trial{}, probes), true
	for i, changes := range reached {
		for _, change := range changes {
			if change.Object != field.Object || !change.Path.HasPrefix(field.Path) {
				continue
			}
			lost = false
			path, below := probes[i].Path, change.Path[len(field.Path):]
			cut := len(path) - len(below)
			mirrored := cut > 0 && slices.Equal(path[cut:], below)
			if mirrored {
				path = path[:cut]
			}
			if (whole || mirrored) && !slices.ContainsFunc(paths, func(other Path) bool { return slices.Equal(other, path) }) {
				paths = append(paths, path)
			}
		}
	}
	if half := len(probes) / 2; lost && half > 0 && !l.exhausted() && l.disturbs(field, probes) {
		return append(l.fillers(field, probes[:half], whole), l.fillers(field, probes[half:], whole)...)
	}
	return paths
}

// disturbs reports whether marking the probes changes the field, though no marker arrives in it.
func (l *Lab) disturbs(field Field, probes []Setting) bool {
	changes, _ := l.run(trial{settings: each(probes, l.mark)})
	return slices.ContainsFunc(changes, func(change Change) bool {
		return change.Object == field.Object && change.Path.HasPrefix(field.Path)
	})
}

// resolveField follows a field's path into an object. Where only its last step is absent, it gives the parent.
func resolveField(object *manifest.Object, field string) (at Path, content gjson.Result, whole bool) {
	content = gjson.ParseBytes(object.JSON)
	rest := canonical(field)
	for rest != "" {
		steps, values := children(content)
		// Keys such as labels hold dots, so the longest key that fits is taken.
		var best any
		bestLength := 0
		for _, step := range steps {
			spelled := canonical(fmt.Sprint(step))
			if (rest == spelled || strings.HasPrefix(rest, spelled+".")) && len(spelled) > bestLength {
				best, bestLength = step, len(spelled)
			}
		}
		if best == nil {
			if strings.Contains(rest, ".") && content.IsObject() {
				return nil, content, false
			}
			return at, content, !content.IsObject()
		}
		at, content, rest = at.child(best), values[best], strings.TrimPrefix(rest[bestLength:], ".")
	}
	return at, content, true
}
