package values

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
)

// proper returns what a text means in the type of the chart's default.
func (l *Lab) proper(leaf Setting) (any, bool) {
	text, isText := leaf.Value.(string)
	// A chart that takes a template in a value takes it as text.
	if !isText || strings.TrimSpace(text) == "" || strings.Contains(text, "{{") {
		return nil, false
	}
	value, _ := leaf.Path.In(l.chart.Defaults)
	var parsed any
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		parsed = nil
	}
	switch wanted, meant := KindOf(value), KindOf(parsed); {
	case wanted == "boolean" && meant == "boolean":
		return parsed, true
	case wanted == "null" && parsed == false && l.knownLength(leaf.Path) == len(leaf.Path):
		return parsed, true
	case wanted != "list" && wanted != "map":
		return nil, false
	case meant == "list" || meant == "map":
		return parsed, true
	case wanted == "list":
		return []any{text}, true
	}
	return map[string]any{"key": text}, true
}

func (l *Lab) isSuspectType(leaf Setting) bool {
	_, suspect := l.proper(leaf)
	return suspect
}

func (l *Lab) properValue(leaf Setting) any {
	value, _ := l.proper(leaf)
	return value
}

// mistyped finds texts that stand for a boolean, a list or a map. Many charts take both, so the type alone is no fault.
func (l *Lab) mistyped(open []Setting) []Fault {
	suspects := filter(open, l.isSuspectType)
	if len(suspects) == 0 || l.changesNothing(each(suspects, l.properValue)...) {
		return nil
	}
	var faults []Fault
	for _, leaf := range suspects {
		proper := l.properValue(leaf)
		changes, err := l.Try(Setting{leaf.Path, proper})
		if err != nil || len(changes) == 0 {
			continue
		}
		index := slices.IndexFunc(changes, func(change Change) bool { return staysText(change, leaf.Value.(string)) })
		if on, isBool := proper.(bool); isBool {
			if index = slices.IndexFunc(changes, Change.reshapes); index < 0 && l.changesNothing(Setting{leaf.Path, !on}) {
				index = 0
			}
		}
		if index >= 0 {
			faults = append(faults, Fault{
				Kind: Mistyped, Path: leaf.Path, Leaves: []Path{leaf.Path}, Declared: true, Proper: proper, Field: changes[index].Field,
			})
		}
	}
	return faults
}

// miscased finds the words that miss the chart's comparison by their letter case.
func (l *Lab) miscased(open []Setting) []Fault {
	var faults []Fault
	mentions := slices.Concat(l.hint().mentions...)
	for _, leaf := range open {
		text, _ := leaf.Value.(string)
		alike := filter(mentions, func(m mention) bool {
			return text != "" && slices.Equal(m.path, leaf.Path) && strings.EqualFold(m.comparedWith, text)
		})
		if len(alike) == 0 || slices.ContainsFunc(alike, func(m mention) bool { return m.comparedWith == text }) {
			continue
		}
		if changes, _ := l.Try(Setting{leaf.Path, alike[0].comparedWith}); slices.ContainsFunc(changes, Change.reshapes) {
			faults = append(faults, Fault{
				Kind: Miscased, Path: leaf.Path, Leaves: []Path{leaf.Path}, Declared: true, Proper: alike[0].comparedWith,
			})
		}
	}
	return faults
}

// staysText reports whether the render has the text as one string, where the proper value gives a structure:
// in a field, or in the JSON or YAML that a field holds.
func staysText(change Change, text string) bool {
	if change.Before.Type != gjson.String {
		return false
	}
	text = strings.TrimSpace(text)
	if strings.TrimSpace(change.Before.Str) == text {
		return !change.After.Exists() || change.After.Type == gjson.JSON
	}
	var before, after any
	if yaml.Unmarshal([]byte(change.Before.Str), &before) != nil || yaml.Unmarshal([]byte(change.After.String()), &after) != nil {
		return false
	}
	return slices.ContainsFunc(leaves(before, Path{""}, true), func(leaf Setting) bool {
		held, isText := leaf.Value.(string)
		instead, depth := leaf.Path[1:].follow(after)
		isCollection := KindOf(instead) == "list" || KindOf(instead) == "map"
		return isText && strings.TrimSpace(held) == text && depth == len(leaf.Path)-1 && isCollection
	})
}

// isRemoval reports whether the value is a null or an empty map in the place of a default that is not empty.
func (l *Lab) isRemoval(leaf Setting) bool {
	value, _ := leaf.Path.In(l.chart.Defaults)
	return !manifest.IsEmpty(value) && (leaf.Value == nil || KindOf(leaf.Value) == "map" && KindOf(value) == "map")
}

// notRemoved finds the removals after which the default is still in the render.
func (l *Lab) notRemoved(removals []Setting) []Fault {
	idle := l.silent(removals, func(Setting) any { return Unset })
	defaults := each(idle, func(leaf Setting) any {
		value, _ := leaf.Path.In(l.chart.Defaults)
		return value
	})
	var faults []Fault
	for i, changes := range l.reach(trial{}, defaults) {
		if index := slices.IndexFunc(changes, func(change Change) bool { return change.Before.Exists() }); index >= 0 {
			faults = append(faults, Fault{
				Kind: NotRemoved, Path: idle[i].Path, Leaves: []Path{idle[i].Path}, Declared: true, Field: changes[index].Field,
			})
		}
	}
	return faults
}

// explainFailure looks for the one value that keeps the chart from rendering.
func (l *Lab) explainFailure(open []Setting) []Fault {
	renders := func(settings ...Setting) bool {
		_, err := l.Try(settings...)
		return err == nil
	}
	// A failure that experiments do not share, such as a refused lookup, is no value's fault.
	if len(open) == 0 || renders() {
		return nil
	}
	var faults []Fault
	for _, leaf := range open {
		if proper, suspect := l.proper(leaf); suspect && renders(Setting{leaf.Path, proper}) {
			return []Fault{{Kind: Mistyped, Path: leaf.Path, Leaves: []Path{leaf.Path}, Declared: true, Proper: proper}}
		}
		if l.knownLength(leaf.Path) == len(leaf.Path) || l.inFreeFormMap(leaf.Path) {
			continue
		}
		// The chart may be asking for this very value under its right key.
		const tried = 3
		moves := slices.Concat(l.nearMisses(leaf.Path), l.namesakes(leaf.Path))
		for _, m := range moves[:min(len(moves), tried)] {
			if _, err := l.Try(m.of(leaf)); err == nil || m.rank == 0 && l.declares(m.of(leaf).Path) {
				faults = append(faults, Fault{Kind: Misplaced, Path: m.from, Leaves: []Path{leaf.Path}, Meant: []Path{m.to}})
				break
			}
		}
	}
	takeAway := func(group []Setting) bool { return renders(each(group, func(Setting) any { return Unset })...) }
	if len(faults) > 0 || !takeAway(open) {
		return gather(faults)
	}
	for len(open) > 1 {
		if half := len(open) / 2; takeAway(open[:half]) {
			open = open[:half]
		} else if open = open[half:]; !takeAway(open) {
			return nil
		}
	}
	fault := Fault{Kind: Breaks, Path: open[0].Path, Leaves: pathsOf(open)}
	if value, depth := fault.Path.follow(l.chart.Defaults); value != nil && depth > 0 {
		if given, _ := fault.Path[:depth].In(l.given); given != nil && KindOf(given) != KindOf(value) {
			fault.Path, fault.Proper = fault.Path[:depth], value
		}
	}
	return []Fault{fault}
}
