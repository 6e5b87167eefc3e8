package render

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
)

// installQueue holds the installers that have been met.
//
// Argo CD and Flux work on all of them at once and try again, so what fails only because it came too early does not
// fail. The queue therefore looks for an order in which each finds what it needs, within what dependsOn allows.
type installQueue struct {
	byKey   map[objectKey]*installer
	pending []*installer
	// current is being carried out.
	current *installer
}

// turn is how far an installer has come.
type turn struct {
	done, postponed bool
	// waitsFor is what it lacked when it was postponed, and provides what it would have made.
	waitsFor []objectKey
	provides map[objectKey]bool
	// excused means that its dependsOn has been reported, and is no longer waited for.
	excused bool
	// generated holds an ApplicationSet's Applications.
	generated []*installer
}

func (i *installer) ancestors() []objectKey {
	var keys []objectKey
	for parent := i.parent; parent != nil; parent = parent.parent {
		keys = append(keys, parent.key)
	}
	return keys
}

// enqueue puts installers ahead of those that wait, so that what one delivers is seen to before its dependents.
func (r *renderer) enqueue(delivered []*installer) {
	var fresh []*installer
	for _, one := range delivered {
		earlier, ancestors := r.queue.byKey[one.key], one.ancestors()
		switch {
		case slices.Contains(ancestors, one.key):
			r.markRoot(one.key)
		case len(ancestors) > limit.InstallerDepth:
			limit.Stop(r.ctx, limit.Exceeded("%s: %s is nested deeper than the limit of %d; look for a chart that delivers itself under ever new names",
				one.Source, one.key, limit.InstallerDepth))
		case earlier == nil && len(r.queue.byKey) >= limit.Installers:
			limit.Stop(r.ctx, limit.Exceeded("%s: there are more Applications and Flux resources than the limit of %d", one.Source, limit.Installers))
		case earlier == nil:
			r.queue.byKey[one.key] = one
			fresh = append(fresh, one)
		case !earlier.done && earlier.parent == nil && one.parent != nil:
			// An input was read as it is written, and this is what its installer makes of it.
			*earlier = *one
		case !bytes.Equal(earlier.JSON, one.JSON):
			r.addDefinedTwice(one.key, one.Source, earlier.Source)
		}
	}
	// Flux's bootstrap Kustomization delivers the others, perhaps patched.
	slices.SortStableFunc(fresh, func(a, b *installer) int { return cmp.Compare(a.rank(), b.rank()) })
	r.queue.pending = append(fresh, r.queue.pending...)
}

func (r *renderer) addDefinedTwice(key objectKey, later, earlier manifest.Source) {
	why := "it is also defined, differently, in " + earlier.String() + ", which was checked"
	if later == earlier {
		why = "it is delivered twice with different settings, as by two overlays, and the first was checked"
	}
	r.addGapFor(Unseen{}, key.String()+" in "+later.String(), why+"; give one cluster's folder at a time")
}

func (i *installer) rank() int {
	if i.key == (objectKey{kustomizationKind, fluxHome, fluxHome}) {
		return 0
	}
	return 1
}

func (r *renderer) followInstallers() {
	for len(r.queue.pending) > 0 && r.ctx.Err() == nil {
		ready := slices.DeleteFunc(slices.Clone(r.queue.pending), func(one *installer) bool { return len(r.unmetDependencies(one)) > 0 })
		promising := slices.IndexFunc(ready, func(one *installer) bool {
			return !one.postponed || len(one.waitsFor) > 0 && !slices.ContainsFunc(one.waitsFor, func(key objectKey) bool { return !r.has(key) })
		})
		switch {
		case promising >= 0:
			r.attempt(ready[promising], len(ready) > 1)
		case len(ready) > 0:
			r.attempt(leastHopeful(ready), false)
		default:
			r.excuseDependency()
		}
	}
}

// leastHopeful picks, of installers that all wait, one that gains nothing from the others going first.
func leastHopeful(waiting []*installer) *installer {
	for _, one := range waiting {
		helped := slices.ContainsFunc(waiting, func(other *installer) bool {
			return other != one && slices.ContainsFunc(one.waitsFor, func(key objectKey) bool { return other.provides[key] })
		})
		if !helped && len(one.provides) > 0 {
			return one
		}
	}
	return waiting[0]
}

// attempt carries out an installer. If it may be postponed and is not happy yet, all that it did is taken back.
func (r *renderer) attempt(one *installer, mayPostpone bool) {
	before, lacked := *r.plan, one.waitsFor
	one.waitsFor, one.generated, r.queue.current = nil, nil, one
	r.part = partOf(one)
	r.plan.order.add(one)
	r.carryOut(one)
	r.queue.current = nil
	if steps := r.plan.Steps[len(before.Steps):]; mayPostpone {
		if r.survey == nil {
			one.waitsFor = append(one.waitsFor, r.unmetNeeds(steps)...)
		}
		// Waiting again for the same things would never end.
		lacksNew := slices.ContainsFunc(one.waitsFor, func(key objectKey) bool { return !slices.Contains(lacked, key) })
		// Another installer may deliver the Secret of the cluster that a set is for.
		emptySet := one.key.GroupKind == applicationSetKind && len(one.generated) == 0
		if lacksNew || !one.postponed && len(steps) == 0 && (emptySet || finding.HasError(r.plan.Findings[len(before.Findings):])) {
			one.postponed, one.provides, *r.plan = true, provisions(steps), before
			return
		}
	}
	one.done = true
	r.queue.pending = slices.DeleteFunc(r.queue.pending, func(other *installer) bool { return other == one })
	r.settle(before, one.key.String(), one.key.String(), one)
	r.enqueue(one.generated)
}

// await notes that the current installer reads an object which another may yet deliver.
func (r *renderer) await(key objectKey) {
	r.queue.current.waitsFor = append(r.queue.current.waitsFor, key)
}

func (r *renderer) unmetDependencies(one *installer) []objectKey {
	if one.excused {
		return nil
	}
	var unmet []objectKey
	for _, key := range one.dependencies() {
		if other := r.queue.byKey[key]; other != nil && !other.done || other == nil && r.find(key) == nil {
			unmet = append(unmet, key)
		}
	}
	return unmet
}

// excuseDependency is for when every installer waits for another. It follows the first one's dependencies to the end,
// which is something absent or a cycle, reports that, and lets the installer there go on.
func (r *renderer) excuseDependency() {
	var path []*installer
	one, before := r.queue.pending[0], *r.plan
	defer func() { r.plan.credit(before, one.key.String()) }()
	for {
		at := one.locate("spec.dependsOn")
		if start := slices.Index(path, one); start >= 0 {
			var names []string
			for _, member := range append(path[start:], one) {
				names = append(names, member.Name)
			}
			r.addError(finding.FluxDependencyUnmet, one.owner(), at, "dependsOn is a cycle: "+strings.Join(names, " waits for "))
			one.excused = true
			return
		}
		unmet := r.unmetDependencies(one)
		if queued := slices.IndexFunc(unmet, func(key objectKey) bool { return r.queue.byKey[key] != nil }); queued >= 0 {
			path, one = append(path, one), r.queue.byKey[unmet[queued]]
			continue
		}
		for _, key := range unmet {
			r.reportAbsentDependency(one, key)
		}
		one.excused = true
		return
	}
}

// reportAbsentDependency gives an error where the cluster shows all that Flux has, and no unrendered part may deliver more.
func (r *renderer) reportAbsentDependency(one *installer, key objectKey) {
	apiVersion, at := r.servedVersion(key.GroupKind), one.locate("spec.dependsOn")
	runsFlux := apiVersion != "" && r.target.Lookup != nil
	listed := runsFlux && (r.target.Listed == nil || r.target.Listed(apiVersion, key.Kind, key.namespace))
	mayCome := slices.ContainsFunc(r.plan.Unseen, func(part Unseen) bool { return !part.absent && !part.elsewhere })
	if listed && !mayCome {
		r.addError(finding.FluxDependencyUnmet, one.owner(), at, fmt.Sprintf("it waits for %s, which does not exist", key))
	} else {
		r.addWarning(finding.FluxDependencyUnmet, one.owner(), at,
			fmt.Sprintf("it waits for %s, which is neither among the inputs nor known in the cluster", key))
	}
	r.plan.Unseen = append(r.plan.Unseen, Unseen{Name: key.String(), application: key.String(), absent: true})
}
