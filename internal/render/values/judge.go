package values

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/manifest"
)

// Kind is a way in which a value misses.
type Kind int

const (
	// Unread means that nothing was found that makes the value count.
	Unread Kind = iota
	// Misplaced means that it would count at one of the paths in Meant.
	Misplaced
	// Waiting means that it counts only with the Switches, or where the cluster serves the API.
	Waiting
	// Mistyped means that it is of another type than the chart's, and that Proper renders differently.
	Mistyped
	// NotRemoved means that a null or an empty map leaves the default in the render, at Field.
	NotRemoved
	// Breaks means that the chart renders without it, and not with it.
	Breaks
	// Miscased means that the chart compares it with Proper, which differs in letter case and renders other things.
	Miscased
)

// Fault is a value that does not do what was meant.
type Fault struct {
	Kind Kind
	Path Path
	// Leaves are the given values at or under Path that it is about.
	Leaves []Path
	// Declared means that the chart knows the path.
	Declared bool

	Meant    []Path
	Switches []Setting
	// Deliberate means that the user has set one of the Switches the other way.
	Deliberate bool
	API        string
	// Proper is the value in the type that the chart expects.
	Proper any
	Field  Field
}

// rendersPerJudgement bounds the time that a chart with very many faults takes.
const rendersPerJudgement = 60

// Judge finds the faults of the given values for which judged is true. It also reports whether it got
// through all of them. With nothing to judge it renders nothing.
func (l *Lab) Judge(judged func(Path) bool) (faults []Fault, complete bool) {
	defer l.allow(rendersPerJudgement)()
	open := filter(leaves(l.given, nil, false), func(leaf Setting) bool { return judged(leaf.Path) })
	if l.failure != nil {
		return l.explainFailure(filter(open, func(leaf Setting) bool { return !l.isDefault(leaf) || l.isSuspectType(leaf) })), true
	}
	if len(open) == 0 {
		return nil, true
	}
	faults = append(l.mistyped(open), l.miscased(open)...)
	for _, fault := range faults {
		open = without(open, []Setting{{Path: fault.Path}})
	}
	open = filter(open, func(leaf Setting) bool { return !l.isDefault(leaf) })
	removals := filter(open, l.isRemoval)
	faults = append(faults, l.notRemoved(removals)...)
	inert := l.inert(filter(without(open, removals), func(leaf Setting) bool {
		if l.knownLength(leaf.Path) == len(leaf.Path) {
			// To turn off or to empty what is not rendered anyway does what was meant.
			return leaf.Value != false && !manifest.IsEmpty(leaf.Value)
		}
		if l.inFreeFormMap(leaf.Path) && !markable(leaf) && len(l.nearMisses(leaf.Path)) == 0 {
			return false
		}
		// An empty value at an unknown key says nothing, but a null may be meant to remove a default.
		return !manifest.IsEmpty(leaf.Value) || leaf.Value == nil && l.looksMisspelt(leaf.Path)
	}))
	complete = !l.exhausted()
	return append(faults, l.explain(inert)...), complete
}

// isDefault reports whether the value restates the default, in whatever type --set or a file gives it.
func (l *Lab) isDefault(leaf Setting) bool {
	value, declared := leaf.Path.In(l.chart.Defaults)
	return declared && (manifest.IsEmpty(value) && manifest.IsEmpty(leaf.Value) || spell(value) == spell(leaf.Value))
}

func spell(value any) string {
	var parts []any
	for _, leaf := range leaves(value, Path{""}, true) {
		if number, isWhole := leaf.Value.(int64); isWhole {
			leaf.Value = float64(number)
		}
		parts = append(parts, leaf.Path, leaf.Value)
	}
	return fmt.Sprintln(parts...)
}

// inert returns the values that change nothing, neither when they are taken away nor when they are changed.
func (l *Lab) inert(open []Setting) []Setting {
	// One render clears every value whose marker arrives somewhere. A true stays true when it becomes a marker,
	// but would fail a comparison, so booleans are left to the second step.
	probes := filter(open, markable)
	for i, changes := range l.reach(trial{}, probes) {
		if len(changes) > 0 {
			open = without(open, probes[i:i+1])
		}
	}
	// Groups that are likely to be all inert, or all live, need no halving.
	switchedOff := filter(open, func(leaf Setting) bool { return slices.ContainsFunc(l.switchesAbove(leaf.Path), l.isGiven) })
	open = without(open, switchedOff)
	declared := filter(open, func(leaf Setting) bool { return l.declares(leaf.Path) })
	inert := slices.Concat(l.silent(without(open, declared), l.taken), l.silent(declared, l.taken))
	// Two switches that are turned together can hide each other.
	inert = filter(inert, func(leaf Setting) bool {
		return KindOf(leaf.Value) != "boolean" || !l.declares(leaf.Path) || l.changesNothing(Setting{leaf.Path, l.taken(leaf)})
	})
	return l.silent(append(inert, l.silent(switchedOff, l.taken)...), l.altered)
}

func (l *Lab) taken(leaf Setting) any {
	if value, _ := leaf.Path.In(l.chart.Defaults); KindOf(value) == "boolean" {
		return value
	}
	return Unset
}

func (l *Lab) altered(leaf Setting) any {
	if on, isBool := leaf.Value.(bool); isBool {
		return !on
	}
	return l.mark(leaf)
}

// silent returns the values that can be altered with no effect on the render.
func (l *Lab) silent(group []Setting, alter func(Setting) any) []Setting {
	if len(group) == 0 || l.exhausted() {
		return nil
	}
	changes, err := l.Try(each(group, alter)...)
	if err == nil && len(changes) == 0 {
		return group
	}
	if len(group) == 1 {
		return nil
	}
	if rest := l.uncredited(group, changes); len(rest) < len(group) {
		return l.silent(rest, alter)
	}
	// Halving pays only where most of a group is silent.
	const oneByOne = 4
	size := (len(group) + 1) / 2
	if len(group) <= oneByOne {
		size = 1
	}
	var silent []Setting
	for part := range slices.Chunk(group, size) {
		silent = append(silent, l.silent(part, alter)...)
	}
	return silent
}
