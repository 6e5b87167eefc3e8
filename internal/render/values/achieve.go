package values

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

// Way is a set of values that gives a field the content that is wanted. A setting's path may lead into a list.
type Way struct {
	Settings []Setting
	Effects  []Effect
}

const (
	rendersPerStage = 40
	// triedUnmarked is how many values are tried though no marker of theirs has arrived.
	triedUnmarked = 4
)

// search looks for the best way to a goal.
type search struct {
	*Lab
	goal
	accepts func(Way) bool
	tried   map[string]bool
	ways    []Way
}

// Achieve finds the values that give a field of a rendered object what is wanted, which is plain JSON content. They may
// change other things too, but none that is unsafe. Of the ways that the caller accepts, it takes the one that changes least.
func (l *Lab) Achieve(field Field, want any, accepts func(Way) bool) (Way, bool) {
	have, _ := field.Path.In(decoded(field.Object))
	s := &search{Lab: l, goal: goal{field, have, want}, accepts: accepts, tried: map[string]bool{}}
	found := l.candidatesFor(field)
	s.stage(s.isShared, func() { s.attempt(l.flagSettings(have, want)) })
	s.stage(s.isShared, func() { s.tryCarriers(found.named) })
	s.stage(s.isShared, func() { s.tryCarriers(found.beside) })
	s.stage(s.hasNoWay, func() { s.tryUnmarked(found.named) })
	s.stage(s.hasNoWay, func() { s.attempt(l.partByPart(s.goal)) })
	s.stage(s.hasNoWay, func() { s.tryCarriers(found.elsewhere) })
	if s.hasNoWay() {
		return Way{}, false
	}
	return slices.MinFunc(s.ways, func(a, b Way) int {
		return cmp.Or(s.otherObjects(a)-s.otherObjects(b), len(a.Effects)-len(b.Effects), len(a.Settings)-len(b.Settings))
	}), true
}

// stage gives each part of the search its own renders, so that a chart that refuses many markers does not starve the next.
func (s *search) stage(isNeeded func() bool, run func()) {
	defer s.allow(rendersPerStage)()
	if isNeeded() {
		run()
	}
}

func (s *search) hasNoWay() bool { return len(s.ways) == 0 }

// isShared reports whether each way so far also fills the same field of another container or object, which may have a value of its own.
func (s *search) isShared() bool {
	return !slices.ContainsFunc(s.ways, func(way Way) bool {
		return !slices.ContainsFunc(way.Effects, func(effect Effect) bool { return strings.HasSuffix(effect.Field, "."+s.Path.last()) })
	})
}

func (s *search) otherObjects(way Way) int {
	objects := map[*manifest.Object]bool{s.Object: true}
	for _, effect := range way.Effects {
		objects[effect.Object] = true
	}
	return len(objects) - 1
}

// attempt keeps the settings as a way if they work, and reports whether they do.
func (s *search) attempt(settings []Setting) bool {
	key := fmt.Sprint(settings)
	if len(settings) == 0 || s.tried[key] || s.exhausted() {
		return false
	}
	s.tried[key] = true
	s.renders++
	rendered, err := s.chart.Render(Apply(s.given, slices.Concat(s.listsAround(settings), settings)), Situation{WithSchema: true})
	if err != nil {
		return false
	}
	effects, works := s.effectsOf(s.goal, rendered)
	way := Way{settings, effects}
	if works = works && s.accepts(way); works {
		s.ways = append(s.ways, way)
	}
	return works
}

func (s *search) tryValue(path Path) {
	_ = slices.ContainsFunc(s.attempts(path, s.have, s.want), s.attempt)
}

// tryCarriers tries the values whose markers arrive in the field. One may hide another, as in `a | default b`.
func (s *search) tryCarriers(paths []Path) {
	for _, probes := range apart(s.probes(paths, s.want)) {
		for s.isShared() {
			carriers := s.carriers(s.Field, probes)
			if len(carriers) == 0 {
				break
			}
			for _, carrier := range carriers {
				s.tryValue(carrier.Path)
			}
			probes = without(probes, carriers)
		}
	}
}

// tryUnmarked is for a value that has a switch of its own, and for a template that computes with a value and so refuses a marker.
func (s *search) tryUnmarked(paths []Path) {
	paths = pathsOf(s.probes(paths, s.want))
	switched := filter(paths, func(path Path) bool { return len(s.ownSwitches(path)) > 0 })
	for _, path := range slices.Concat(switched, paths[:min(len(paths), triedUnmarked)]) {
		if s.hasNoWay() {
			s.tryValue(path)
		}
	}
}

func decoded(object *manifest.Object) (content map[string]any) {
	_ = json.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return content
}

// probes returns a sample of what is wanted for each of the values that could hold it.
func (l *Lab) probes(paths []Path, want any) (probes []Setting) {
	sample := want
	// A boolean, or a map of them, has nothing to carry a marker.
	switch wanted := want.(type) {
	case bool:
		sample = ""
	case map[string]any:
		entries := maps.Clone(wanted)
		entries["probe"], sample = "", entries
	}
	for _, path := range paths {
		value, _ := l.Value(path)
		isScalar := func(value any) bool { return KindOf(value) == "string" || KindOf(value) == "number" }
		switch {
		case l.isUnderScalar(path):
		case takesText(value, want):
			carrying, _ := marked(sample, l.token(path))
			probes = append(probes, Setting{path, asText(carrying)})
		case manifest.IsEmpty(value) && !isScalar(want), value == nil, KindOf(value) == KindOf(want), isScalar(value) && isScalar(want):
			probes = append(probes, Setting{path, sample})
		}
	}
	return probes
}

func (l *Lab) isUnderScalar(path Path) bool {
	parent, _ := l.Value(path[:len(path)-1])
	_, isIndex := path[len(path)-1].(int)
	return parent != nil && KindOf(parent) != "map" && !isIndex
}

// carriers returns the probes that reach a field.
func (l *Lab) carriers(field Field, probes []Setting) (carriers []Setting) {
	for i, reached := range l.Reach(probes, l.listsAround(probes)...) {
		isWithin := func(other Field) bool { return other.Object == field.Object && other.Path.HasPrefix(field.Path) }
		if slices.ContainsFunc(reached, isWithin) {
			carriers = append(carriers, probes[i])
		}
	}
	return carriers
}

// listsAround restates the lists that settings lead into, since a list that is given replaces the default whole.
func (l *Lab) listsAround(settings []Setting) (lists []Setting) {
	for _, setting := range settings {
		if path, isInList := setting.Path.List(); isInList {
			list, _ := l.Value(path)
			lists = append(lists, Setting{path, list})
		}
	}
	return lists
}

// partByPart is for a chart that has a value for each part of a field, such as limits or memoryLimit, and none for the whole.
func (l *Lab) partByPart(g goal) (settings []Setting) {
	wanted, isMap := g.want.(map[string]any)
	if !isMap {
		return l.filling(g)
	}
	had, _ := g.have.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(had)) {
		if _, kept := wanted[key]; !kept {
			settings = append(settings, l.filling(goal{Field{g.Object, g.Path.child(key)}, had[key], nil})...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		part := goal{Field{g.Object, g.Path.child(key)}, had[key], wanted[key]}
		if reflect.DeepEqual(part.have, part.want) {
			continue
		}
		found := l.filling(part)
		if found == nil && KindOf(part.want) == "map" {
			found = l.partByPart(part)
		}
		if found == nil {
			return nil
		}
		settings = append(settings, found...)
	}
	return settings
}

// filling returns the settings of the likeliest value that reaches a field, or nil.
func (l *Lab) filling(g goal) []Setting {
	found, sample := l.candidatesFor(g.Field), g.want
	if sample == nil {
		sample = g.have
	}
	for _, paths := range [][]Path{found.named, found.beside} {
		for _, probes := range apart(l.probes(paths, sample)) {
			if carriers := l.carriers(g.Field, probes); len(carriers) > 0 {
				return l.attempts(carriers[0].Path, g.have, g.want)[0]
			}
		}
	}
	if KindOf(g.want) == "map" {
		return nil
	}
	// The value may have any name if its text is in the field, and a switch shows no marker.
	sameName := filter(found.named, func(path Path) bool { return path.last() == g.Path.last() })
	for _, path := range slices.Concat(l.ValuesOf(g.Object, g.Path.Plain()), sameName) {
		settings := []Setting{{path, g.want}}
		changes, _ := l.Try(slices.Concat(l.listsAround(settings), settings)...) // What does not render changes nothing.
		if slices.ContainsFunc(changes, func(c Change) bool { return c.Object == g.Object && c.Path.HasPrefix(g.Path) }) {
			return settings
		}
	}
	return nil
}
