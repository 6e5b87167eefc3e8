package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// waits is what the installers still wait for.
type waits struct {
	// steps holds the places in the plan of the steps that are not yet judged, by application.
	steps   map[string][]int
	started map[string]bool
	// sent counts the steps so far.
	sent int
	// origins and claimUsers index the input. They are made when first asked for.
	origins    map[cluster.ID]rules.Origin
	claimUsers map[cluster.ID][]rules.Sent
	reported   map[cluster.ID]bool
}

func newWaits() *waits {
	return &waits{steps: map[string][]int{}, started: map[string]bool{}, reported: map[cluster.ID]bool{}}
}

// awaitDependencies judges what must be healthy before an application starts. Nothing that comes later can help it.
func (s *Simulation) awaitDependencies(application string) error {
	if s.waits.started[application] {
		return nil
	}
	s.waits.started[application] = true
	for _, dependency := range s.plan.AwaitedBy(application) {
		places := s.waits.steps[dependency]
		delete(s.waits.steps, dependency)
		for _, place := range places {
			step := s.plan.Steps[place]
			awaited := s.awaitedWorkloads(step)
			if err := s.check(awaited); err != nil {
				return err
			}
			s.judgeHealth(step, application)
			s.manager.Retire(awaited...)
		}
	}
	return nil
}

func (s *Simulation) awaitedWorkloads(step install.Step) []*workload.Workload {
	return s.manager.ActiveNamed(slices.DeleteFunc(s.awaitedIn(step), func(id cluster.ID) bool { return id.Kind == "CronJob" }))
}

// dueAfter returns the workloads that may be checked between a step and the next: those that the next waits for, or in the end all.
func (s *Simulation) dueAfter(step install.Step, later []install.Step) (due []*workload.Workload) {
	if len(later) == 0 || s.sleepless {
		return s.manager.Active()
	} else if s.waits.started[later[0].Application] {
		return nil
	}
	for _, dependency := range s.plan.AwaitedBy(later[0].Application) {
		for _, place := range s.waits.steps[dependency] {
			due = append(due, s.awaitedWorkloads(s.plan.Steps[place])...)
		}
		if dependency == step.Application && step.Health != nil {
			due = append(due, s.awaitedWorkloads(step)...)
		}
	}
	return due
}

// awaitStep comes once a step is sent and its workloads have settled.
func (s *Simulation) awaitStep(step install.Step) {
	place := s.waits.sent
	s.waits.sent++
	switch {
	case step.Health == nil:
	case step.Wait:
		s.judgeHealth(step, "")
	default:
		s.waits.steps[step.Application] = append(s.waits.steps[step.Application], place)
	}
}

// awaitRest judges the steps that no other has waited for, once the operators have made their pods too.
func (s *Simulation) awaitRest() {
	defer s.actFor("")
	for _, place := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(s.waits.steps))...))) {
		s.judgeHealth(s.plan.Steps[place], "")
	}
	clear(s.waits.steps)
}

func (s *Simulation) awaitedIn(step install.Step) (ids []cluster.ID) {
	for _, written := range step.Objects {
		if step.Health.Covers(written) {
			ids = append(ids, s.originOf(written, step.Namespace).ID)
		}
	}
	for _, named := range step.Health.Named {
		ids = append(ids, s.namedID(named))
	}
	return ids
}

func (s *Simulation) namedID(named install.NamedObject) cluster.ID {
	id := cluster.ID{GroupKind: named.GroupKind, Namespace: named.Namespace, Name: named.Name}
	if api, known := s.apiOfKind(id); known && !api.Namespaced {
		id.Namespace = ""
	}
	return id
}

func (s *Simulation) apiOfKind(id cluster.ID) (kube.API, bool) {
	if versions := kube.BuiltInVersions(id.GroupKind); len(versions) > 0 {
		return versions[0].API, true
	}
	apis := s.cluster.APIs()
	if i := slices.IndexFunc(apis, func(api kube.API) bool { return api.GroupKind() == id.GroupKind }); i >= 0 {
		return apis[i], true
	}
	return kube.API{}, false
}

// judgeHealth reports what a step waits for in vain. The dependent is an application that so never starts, or "".
func (s *Simulation) judgeHealth(step install.Step, dependent string) {
	s.actFor(step.Application)
	waiter := cmp.Or(step.Application, "the installer")
	effect := fmt.Sprintf("%s waits for it (%s)", waiter, step.Health.Setting)
	if dependent != "" {
		effect += ", so " + dependent + " never starts"
	}
	for _, id := range s.awaitedIn(step) {
		object := s.server.Existing(id.GroupKind, id.Namespace, id.Name)
		if object == nil || s.waits.reported[id] {
			continue
		}
		// Helm has needed that right already, to send the object.
		if step.Health.Polls && step.Release == nil && !s.authorizeOn(id, step.As, ", which Flux does to wait for it", "get") {
			return
		}
		stall := s.stallOf(object)
		if stall == nil || step.Health.IsHealthy(stall.object) {
			continue
		}
		s.waits.reported[id] = true
		found := finding.Finding{
			Code: finding.NeverHealthy, Severity: stall.severity, Field: stall.field, Application: step.Application,
			Message: stall.why + "; " + effect, Advice: stall.advice + " " + step.Health.Advice,
		}
		s.result.Findings = append(s.result.Findings, s.originNamed(id).Attribute(finding.Apply, "", []finding.Finding{found})...)
	}
	for _, named := range step.Health.Named {
		s.requireNamed(step, named, dependent)
	}
}

// originNamed returns an origin without a file for an object that only the cluster has.
func (s *Simulation) originNamed(id cluster.ID) rules.Origin {
	if s.waits.origins == nil {
		s.waits.origins = map[cluster.ID]rules.Origin{}
		for _, sent := range s.input() {
			s.waits.origins[sent.ID] = sent.Origin
		}
	}
	if origin, isInput := s.waits.origins[id]; isInput {
		return origin
	}
	return rules.Origin{ID: id, Written: &manifest.Object{}}
}

// requireNamed reports a health check on an object that nothing makes in time.
func (s *Simulation) requireNamed(step install.Step, named install.NamedObject, dependent string) {
	id := s.namedID(named)
	if s.server.Existing(id.GroupKind, id.Namespace, id.Name) != nil {
		return
	}
	sender, isSent := s.senderOf(id)
	found := finding.Finding{
		Code: finding.NeverHealthy, Severity: finding.Error, Stage: finding.Apply, Object: step.Health.Owner,
		Application: step.Application, Location: finding.Location(named.At),
		Advice: "Correct the kind, name and namespace in " + step.Health.Setting + ", or remove the entry.",
	}
	_, isKnown := s.apiOfKind(id)
	waits := fmt.Sprintf("it waits for %s (%s)", id.Object(), step.Health.Setting)
	switch {
	case isSent && dependent != "" && s.plan.Follows(sender, step.Application):
		found.Message = fmt.Sprintf("%s, which comes with %s, and that waits for it in turn", waits, sender)
	case isSent:
		return // It was refused, which is an error already, or it comes by itself.
	case len(s.plan.Unseen) > 0 || !isKnown || s.cluster.Unlisted(id.GroupKind, id.Namespace) != "":
		s.result.Gaps = append(s.result.Gaps, finding.Gap{
			Code: finding.NotRead, Subject: id.Object(), Application: step.Application, What: "the health of " + id.Object().String(),
			Why: step.Application + " waits for it, and it is neither among the rendered objects nor known in the cluster",
		})
		return
	case s.sendsCustomResources():
		found.Severity, found.Message = finding.Warning, waits+", which does not exist unless an operator makes it"
	default:
		found.Message = waits + ", which does not exist"
	}
	found.Missing = finding.Reference{Object: id.Object()}
	s.result.Findings = append(s.result.Findings, found)
}

// senderOf returns the application that sends an object.
func (s *Simulation) senderOf(id cluster.ID) (application string, isSent bool) {
	for _, step := range s.plan.Steps {
		for _, objects := range [][]*manifest.Object{step.Objects, step.Unserved} {
			for _, written := range objects {
				if written.Name == id.Name && s.originOf(written, step.Namespace).ID == id {
					return step.Application, true
				}
			}
		}
	}
	return "", false
}

// sendsCustomResources reports whether the steps so far hold an object from which an operator may make others.
func (s *Simulation) sendsCustomResources() bool {
	return slices.ContainsFunc(s.plan.Steps[:s.waits.sent], func(step install.Step) bool {
		return slices.ContainsFunc(step.Objects, install.IsCRD) || slices.ContainsFunc(step.Objects, isForOperator)
	})
}
