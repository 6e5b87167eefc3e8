package install

import "slices"

// installOrder holds what installers declare of their order, by the names that reports give them.
type installOrder map[string]position

type position struct {
	parent    string
	dependsOn []string
	// delivered are the resources that it delivers, and checks those that it names in its health checks.
	delivered, checks []string
	// wave is its place among the Applications of its parent.
	wave int
	// awaitsWaves means that it starts only once those of the earlier waves are healthy, and not just applied.
	awaitsWaves bool
	// waits means that it is ready only once its workloads are, and atOnce that it sends all its objects or none.
	waits, atOnce bool
}

// Begin makes a resource the part that is being rendered, and records what it declares of its order.
func (o *Output) Begin(resource *Resource) {
	name, declared := resource.Key.String(), resource.Declared
	o.Part = declared.Part
	o.Part.Application = name
	at := position{waits: declared.Waits, atOnce: declared.AtOnce}
	if parent := resource.Parent; parent != nil {
		at.parent = parent.Key.String()
		if above := o.order[at.parent]; o.order[name].parent != at.parent {
			above.delivered = append(above.delivered, name)
			o.order[at.parent] = above
		}
		if parent.Declared.WaveOf != nil {
			at.wave, at.awaitsWaves = parent.Declared.WaveOf(resource.Object), parent.Declared.AwaitsWaves
		}
	}
	for _, key := range declared.DependsOn {
		at.dependsOn = append(at.dependsOn, key.String())
	}
	for _, key := range declared.Checks {
		at.checks = append(at.checks, key.String())
	}
	o.order[name] = at
}

// AwaitedBy lists the applications that must be ready before one starts: those in its dependsOn, and those that they wait for.
func (p *Plan) AwaitedBy(application string) (awaited []string) {
	seen := map[string]bool{application: true}
	for open := slices.Clone(p.order[application].dependsOn); len(open) > 0; open = open[1:] {
		if name := open[0]; !seen[name] {
			seen[name], awaited = true, append(awaited, name)
			if open = append(open, p.order[name].checks...); p.order[name].waits {
				open = append(open, p.order[name].delivered...)
			}
		}
	}
	return awaited
}

// Follows reports whether an application is meant to start only after another.
func (p *Plan) Follows(later, earlier string) bool { return p.order.follows(later, earlier) }

// lineage lists an installer and those that delivered it, the nearest first.
func (o installOrder) lineage(name string) (names []string) {
	for ; name != "" && !slices.Contains(names, name); name = o[name].parent {
		names = append(names, name)
	}
	return names
}

// dependencies gives all that must be ready before an installer starts.
func (o installOrder) dependencies(name string) map[string]bool {
	found := map[string]bool{}
	for open := []string{name}; len(open) > 0; open = open[1:] {
		for _, member := range o.lineage(open[0]) {
			for _, dependency := range o[member].dependsOn {
				if !found[dependency] {
					found[dependency], open = true, append(open, dependency)
				}
			}
		}
	}
	return found
}

func (o installOrder) inLaterWave(later, earlier string) (is, awaits bool) {
	for _, one := range o.lineage(later) {
		for _, other := range o.lineage(earlier) {
			if o[one].parent == o[other].parent && o[one].wave > o[other].wave {
				return true, o[one].awaitsWaves
			}
		}
	}
	return false, false
}

// follows reports whether an installer is meant to come after another, or after one that delivers that.
func (o installOrder) follows(later, earlier string) bool {
	dependencies := o.dependencies(later)
	inLaterWave, _ := o.inLaterWave(later, earlier)
	return inLaterWave || slices.ContainsFunc(o.lineage(earlier), func(name string) bool { return dependencies[name] })
}

// waitsFor reports whether an installer starts only once another's objects are in, and only once they are healthy.
func (o installOrder) waitsFor(later, earlier string) (sent, healthy bool) {
	if later == earlier {
		return false, false
	}
	if _, awaits := o.inLaterWave(later, earlier); awaits {
		return true, true
	}
	dependencies := o.dependencies(later)
	awaited := slices.ContainsFunc(o.lineage(earlier), func(name string) bool {
		return dependencies[name] && (name == earlier || o[name].waits)
	})
	return awaited || o[earlier].atOnce && slices.Contains(o.lineage(later), earlier), awaited && o[earlier].waits
}

// Deadlock returns the resources through which one waits for itself, ending with the one that waits for it, or nil.
// A cycle of dependsOn alone is the queue's to find.
func (o *Output) Deadlock(resource *Resource) []string {
	name := resource.Key.String()
	isAwaited := func(at position) bool { return at.waits || len(at.checks) > 0 }
	if !slices.ContainsFunc(o.order.lineage(name)[1:], func(above string) bool { return isAwaited(o.order[above]) }) {
		return nil
	}
	reachedFrom := map[string]string{}
	for open := []string{name}; len(open) > 0; open = open[1:] {
		at := o.order[open[0]]
		awaited := at.checks
		if at.waits {
			awaited = at.delivered
		}
		if open[0] != name && slices.Contains(awaited, name) {
			var path []string
			for member := open[0]; member != name; member = reachedFrom[member] {
				path = append(path, member)
			}
			slices.Reverse(path)
			return path
		}
		for _, next := range slices.Concat(at.dependsOn, awaited) {
			if _, reached := reachedFrom[next]; !reached && next != name {
				reachedFrom[next], open = open[0], append(open, next)
			}
		}
	}
	return nil
}
