package render

import (
	"bytes"
	"errors"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// queue holds the resources that have been met in one pass over the inputs.
//
// Argo CD and Flux work on all of them at once and try again, so what fails only because it came too early does not
// fail. The queue therefore looks for an order in which each finds what it needs, within what dependsOn allows.
type queue struct {
	env     install.Env
	byKey   map[install.Key]*queued
	pending []*queued
	// roots are the resources that deliver themselves, as Flux's bootstrap does.
	roots map[install.Key]bool
	// startTasks is called once what was rendered so far will not be taken back.
	startTasks func()
	onProgress func(done, total int)
	// comparesRevisions asks for the plan's Unrendered.
	comparesRevisions bool
	// renders is how many charts had been rendered at the last rehearsal.
	renders int
}

func newQueue(env install.Env) *queue {
	return &queue{
		env: env, byKey: map[install.Key]*queued{}, roots: map[install.Key]bool{},
		startTasks: func() {}, onProgress: func(int, int) {},
	}
}

// queued is a resource, and how far it has come.
type queued struct {
	*install.Resource
	done, postponed bool
	// rehearsed is set once rehearse has found out whether it has a chart.
	rehearsed, hasChart bool
	// provides is what it would have made when it was postponed.
	provides map[install.Key]bool
	// dependsOnReported means that its dependsOn cannot be met, and is no longer waited for.
	dependsOnReported bool
	// rest are the steps that it sends once what it has delivered has had its turn. They wait for those in awaited.
	rest    []install.Step
	awaited []install.Key
}

func ancestorsOf(resource *install.Resource) (keys []install.Key) {
	for parent := resource.Parent; parent != nil; parent = parent.Parent {
		keys = append(keys, parent.Key)
	}
	return keys
}

// enqueue puts resources ahead of those that wait, so that what one delivers is seen to before its dependents.
func (q *queue) enqueue(delivered []*install.Resource) error {
	var first, rest []*queued
	for _, one := range delivered {
		one.Declared = q.env.Installers.Of(one.Key.GroupKind).Declare(one)
		earlier, ancestors := q.byKey[one.Key], ancestorsOf(one)
		switch {
		case slices.Contains(ancestors, one.Key):
			q.roots[one.Key] = true
		case len(ancestors) > limit.InstallerDepth:
			const advice = "look for a chart that delivers itself under ever new names"
			return limit.Exceeded("%s: %s is nested deeper than the limit of %d; %s", one.Source, one.Key, limit.InstallerDepth, advice)
		case earlier == nil && len(q.byKey) >= limit.Installers:
			return limit.Exceeded("%s: there are more Applications and Flux resources than the limit of %d", one.Source, limit.Installers)
		case earlier == nil:
			q.byKey[one.Key] = &queued{Resource: one}
			if one.Declared.Bootstraps {
				first = append(first, q.byKey[one.Key])
			} else {
				rest = append(rest, q.byKey[one.Key])
			}
		case !earlier.done && earlier.rest == nil && earlier.Parent == nil && one.Parent != nil:
			// An input was read as it is written, and this is what its installer makes of it.
			*earlier = queued{Resource: one}
		case !bytes.Equal(earlier.JSON, one.JSON):
			q.addDefinedTwice(one.Key, one.Source, earlier.Source)
		}
	}
	q.pending = slices.Insert(q.pending, 0, append(first, rest...)...)
	return nil
}

func (q *queue) addDefinedTwice(key install.Key, later, earlier manifest.Source) {
	why := "it is also defined, differently, in " + earlier.String() + ", which was checked"
	if later == earlier {
		why = "it is delivered twice with different settings, as by two overlays, and the first was checked"
	}
	q.env.Out.AddUnrenderedPart(install.Unseen{}, finding.Gap{
		Code: finding.NotRendered, Subject: key.Object(), Location: finding.Location(later),
		What: key.String() + " in " + later.File, Why: why + "; give one cluster's folder at a time",
	})
}

// installResources works until nothing is pending, and then ends the pass.
func (q *queue) installResources() error {
	for len(q.pending) > 0 && q.env.Files.Ctx.Err() == nil {
		q.onProgress(len(q.byKey)-len(q.pending), len(q.byKey))
		ready, next := q.nextReady()
		var err error
		switch {
		case next != nil:
			q.rehearse(next)
			err = q.attempt(next, len(ready) > 1)
		case len(ready) > 0:
			err = q.attempt(firstIndependent(ready), false)
		default:
			q.reportDependency()
		}
		if err != nil {
			return err
		}
	}
	if err := q.env.Files.Ctx.Err(); err != nil {
		return err
	}
	var failures []error
	for _, installer := range q.env.Installers {
		failures = append(failures, installer.Finish(q.env))
	}
	return errors.Join(failures...)
}

// nextReady returns the first resource that is not held and is worth trying, or nil. It lists those that are not held:
// all of them, or once it has found that one, enough to tell whether there is another.
func (q *queue) nextReady() (ready []*queued, next *queued) {
	for _, one := range q.pending {
		if q.isHeld(one) {
			continue
		}
		if ready = append(ready, one); next == nil && q.isWorthTrying(one) {
			next = one
		}
		if next != nil && len(ready) > 1 {
			break
		}
	}
	return ready, next
}

// isHeld is true of a resource that must let another go first.
func (q *queue) isHeld(one *queued) bool {
	isAwaited := func(key install.Key) bool { return slices.Contains(one.awaited, key) }
	return len(q.unmetDependencies(one)) > 0 || len(one.awaited) > 0 && !one.dependsOnReported &&
		slices.ContainsFunc(q.pending, func(other *queued) bool {
			return other != one && (isAwaited(other.Key) || slices.ContainsFunc(ancestorsOf(other.Resource), isAwaited))
		})
}

// isWorthTrying is true of a resource that has not been tried, or that now has all that it lacked.
func (q *queue) isWorthTrying(one *queued) bool {
	isMissing := func(key install.Key) bool { return !q.env.Cluster.Has(key) }
	return !one.postponed || len(one.WaitsFor) > 0 && !slices.ContainsFunc(one.WaitsFor, isMissing)
}

// firstIndependent picks, of resources that all wait, one that gains nothing from the others going first.
func firstIndependent(waiting []*queued) *queued {
	for _, one := range waiting {
		helped := slices.ContainsFunc(waiting, func(other *queued) bool {
			return other != one && slices.ContainsFunc(one.WaitsFor, func(key install.Key) bool { return other.provides[key] })
		})
		if !helped && len(one.provides) > 0 {
			return one
		}
	}
	return waiting[0]
}

// attempt installs a resource. If it may be postponed and still lacks something, all that it did is taken back.
func (q *queue) attempt(one *queued, mayPostpone bool) error {
	out, lacked := q.env.Out, one.WaitsFor
	sent := delivery{before: out.Mark(), name: one.Key.String(), application: one.Key.String(), from: one.Resource}
	one.WaitsFor, one.Generated = nil, nil
	out.Begin(one.Resource)
	var err error
	if one.rest != nil {
		sent.steps = one.rest
	} else if sent.steps, err = q.env.Installers.Of(one.Key.GroupKind).Install(q.env, one.Resource); err != nil {
		refused := install.AsRefusal(err, finding.ManifestUnreadable, one.Source)
		if refused.At.File == "" {
			refused.At = one.Source
		}
		if err := q.env.Report(refused, one.Identity()); err != nil {
			return err
		}
	}
	if mayPostpone {
		if !q.env.Files.Surveying() {
			one.WaitsFor = append(one.WaitsFor, unmetNeeds(q.env, sent.steps)...)
		}
		// Waiting again for the same things would never end.
		lacksNew := slices.ContainsFunc(one.WaitsFor, func(key install.Key) bool { return !slices.Contains(lacked, key) })
		failed := sent.isEmpty() && (one.Empty || finding.HasError(out.Since(sent.before).Findings))
		if lacksNew || failed && !one.postponed {
			one.postponed, one.provides = true, provisions(sent.steps)
			out.Undo(sent.before)
			return nil
		}
	}
	if last := slices.IndexFunc(sent.steps, func(step install.Step) bool { return step.Yields }); last >= 0 && last+1 < len(sent.steps) {
		// It stays pending, behind the resources that these steps deliver.
		sent.steps, one.rest, one.awaited = sent.steps[:last+1], sent.steps[last+1:], sent.steps[last].Awaited
		one.postponed, one.WaitsFor = false, nil
		return q.accept(sent)
	}
	one.done, one.rest = true, nil
	q.pending = slices.DeleteFunc(q.pending, func(other *queued) bool { return other == one })
	if err := q.accept(sent); err != nil {
		return err
	}
	return q.enqueue(one.Generated)
}
