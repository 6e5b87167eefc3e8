package values

import (
	"slices"

	"github.com/willrun/willrun/internal/manifest"
)

const (
	// rendersPerCause keeps one value that nothing explains from using up the renders of the others.
	rendersPerCause = 20
	guardsTried     = 6
)

// explain finds why each value changes nothing.
func (l *Lab) explain(inert []Setting) []Fault {
	var faults []Fault
	// What needs no search comes first.
	inert = filter(inert, func(leaf Setting) bool {
		switches := filter(l.switchesAbove(leaf.Path), l.isGiven)
		if len(switches) == 0 || l.looksMisspelt(leaf.Path) {
			return true
		}
		faults = append(faults, l.waiting(leaf, trial{settings: switches}))
		return false
	})
	for len(inert) > 0 {
		lift := l.allow(rendersPerCause)
		found, explained := l.explainFirst(inert)
		lift()
		faults, inert = append(faults, found...), without(inert, explained)
	}
	return gather(faults)
}

// explainFirst explains the first value, and with it the others that have the same cause.
func (l *Lab) explainFirst(inert []Setting) (faults []Fault, explained []Setting) {
	leaf := inert[0]
	known, freeForm := l.knownLength(leaf.Path) == len(leaf.Path), l.inFreeFormMap(leaf.Path)
	above := trial{settings: l.switchesAbove(leaf.Path)}
	if known || freeForm || len(above.settings) > 0 {
		if cause, found := l.findSwitch(above, inert); found {
			for _, woken := range l.woken(cause, inert) {
				// A value that the chart reads on an upgrade does what was meant.
				if explained = append(explained, woken); !cause.when.OtherAction {
					faults = append(faults, l.waiting(woken, cause))
				}
			}
			return faults, append(explained, leaf)
		}
	}
	if fault, found := l.misplaced(leaf, freeForm); found && !known {
		explained = filter(inert, func(other Setting) bool { return other.Path.HasPrefix(fault.Path) })
		fault.Leaves = pathsOf(explained)
		return []Fault{fault}, explained
	}
	switch {
	case len(above.settings) > 0 && (known || freeForm):
		// With its switch on, the chart often asks for more values before it renders at all.
		faults = []Fault{l.waiting(leaf, above)}
	case !freeForm && !manifest.IsEmpty(leaf.Value):
		faults = []Fault{{Kind: Unread, Path: leaf.Path, Declared: known}}
		if !known {
			faults[0].Path, faults[0].Leaves = leaf.Path[:l.knownLength(leaf.Path)+1], []Path{leaf.Path}
		}
	}
	return faults, inert[:1]
}

func (l *Lab) waiting(leaf Setting, cause trial) Fault {
	fault := Fault{
		Kind: Waiting, Path: leaf.Path, Declared: true,
		Switches: cause.settings, Deliberate: slices.ContainsFunc(cause.settings, l.isGiven),
	}
	if len(cause.when.MoreAPIs) > 0 {
		fault.API = cause.when.MoreAPIs[0]
	}
	return fault
}

// findSwitch looks for the least that makes the first value count.
func (l *Lab) findSwitch(above trial, inert []Setting) (trial, bool) {
	leaf := inert[0]
	wakes := func(t trial) bool {
		woken := l.woken(t, inert)
		return len(woken) > 0 && slices.Equal(woken[0].Path, leaf.Path)
	}
	var candidates []trial
	if len(above.settings) > 0 {
		candidates = append(candidates, above)
	}
	if l.knownLength(leaf.Path) == len(leaf.Path) || l.inFreeFormMap(leaf.Path) {
		if apis := l.chart.APIsAskedFor(); len(apis) > 0 {
			candidates = append(candidates, trial{above.settings, Situation{MoreAPIs: apis}})
		}
		guards := without(l.guardsNear(leaf.Path), above.settings)
		guards = guards[:min(len(guards), guardsTried)]
		// Where several would do, the one that the user turned is the cause.
		turned := filter(guards, func(guard Setting) bool { return l.isGiven(guard) && l.isDefault(guard) })
		for _, guard := range slices.Concat(turned, without(guards, turned)) {
			candidates = append(candidates, above.with(guard))
		}
		if off := filter(guards, func(guard Setting) bool { return guard.Value == true }); len(off) > 1 {
			candidates = append(candidates, above.with(off...))
		}
		if beside := without(l.switchesBeside(leaf.Path), above.settings); len(beside) > 0 {
			candidates = append(candidates, above.with(beside...))
		}
		candidates = append(candidates, trial{when: Situation{OtherAction: true}})
	}
	index := slices.IndexFunc(candidates, wakes)
	if index < 0 {
		return trial{}, false
	}
	cause := candidates[index]
	for _, setting := range cause.settings {
		fewer := trial{without(cause.settings, []Setting{setting}), cause.when}
		if len(fewer.settings)+len(fewer.when.MoreAPIs) > 0 && wakes(fewer) {
			cause = fewer
		}
	}
	for apis := cause.when.MoreAPIs; len(apis) > 1; apis = cause.when.MoreAPIs {
		if cause.when.MoreAPIs = apis[:len(apis)/2]; !wakes(cause) {
			cause.when.MoreAPIs = apis[len(apis)/2:]
		}
	}
	return cause, wakes(cause)
}

// woken returns the values that count in a trial, in their order. One that can carry no marker costs two
// renders, so it is tried only if it is the first.
func (l *Lab) woken(t trial, inert []Setting) []Setting {
	var woken []Setting
	if first := inert[0]; !markable(first) {
		as, asErr := l.try(t)
		if asErr != nil {
			return nil
		}
		if without, err := l.try(t.with(Setting{first.Path, l.taken(first)})); err == nil && !sameChanges(as, without) {
			woken = append(woken, first)
		}
		return woken
	}
	probes := without(filter(inert, markable), t.settings)
	for i, changes := range l.reach(t, probes) {
		if len(changes) > 0 {
			woken = append(woken, probes[i])
		}
	}
	return woken
}

// gather makes one fault of those that would say the same: the values under one unknown key, or many that wait
// for one switch.
func gather(faults []Fault) []Fault {
	const separately = 3
	var gathered []Fault
	done := make([]bool, len(faults))
	for i, fault := range faults {
		if done[i] {
			continue
		}
		var alike []int
		for j := i; j < len(faults); j++ {
			if !done[j] && sameCause(fault, faults[j]) {
				alike = append(alike, j)
			}
		}
		if fault.Kind == Waiting && len(alike) <= separately {
			alike = alike[:1]
		}
		fault.Leaves = nil
		for _, j := range alike {
			done[j] = true
			fault.Path = fault.Path[:sharedLength(fault.Path, faults[j].Path)]
			if fault.Leaves = append(fault.Leaves, faults[j].Leaves...); faults[j].Leaves == nil {
				fault.Leaves = append(fault.Leaves, faults[j].Path)
			}
		}
		if len(fault.Leaves) == 1 && fault.Kind == Unread {
			fault.Path = fault.Leaves[0]
		}
		gathered = append(gathered, fault)
	}
	return gathered
}

func sameCause(a, b Fault) bool {
	if a.Kind != Waiting || b.Kind != Waiting {
		return a.Kind == b.Kind && slices.Equal(a.Path, b.Path)
	}
	return a.Path[0] == b.Path[0] && a.API == b.API && slices.EqualFunc(a.Switches, b.Switches, func(a, b Setting) bool {
		return slices.Equal(a.Path, b.Path) && a.Value == b.Value
	})
}
