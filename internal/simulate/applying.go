package simulate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// applying is what a simulation remembers of what it has sent and deleted.
type applying struct {
	// steps, sources and records are by application.
	sources    map[string]func(cluster.ID) bool
	steps      map[string][]*install.Step
	records    map[string]*helmRecord
	marks      map[markIndex]map[string][]cluster.ID
	sentBefore map[cluster.ID]*earlierSending
	removals   []removal
	// doubtedKeys were taken from a ConfigMap or Secret on a guess.
	doubtedKeys map[finding.Reference]finding.Gap
	// tentative is set during a dry run.
	tentative bool
}

func newApplying() applying {
	return applying{
		sources: map[string]func(cluster.ID) bool{}, records: map[string]*helmRecord{}, marks: map[markIndex]map[string][]cluster.ID{},
		sentBefore: map[cluster.ID]*earlierSending{}, doubtedKeys: map[finding.Reference]finding.Gap{},
	}
}

// earlierSending is how this install has sent an object already.
type earlierSending struct {
	*sending
	how     install.Apply
	created bool
}

func (s *Simulation) apply(written *manifest.Object, step install.Step) (*attempt, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	a, err := s.send(written, step)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", written.Source, written, err)
	}
	return a, nil
}

// dryRun is an apply that leaves no trace. No manager's fields are taken over for it.
func (s *Simulation) dryRun(written *manifest.Object, step install.Step) (a *attempt, err error) {
	s.tentative = true
	defer func() { s.tentative = false }()
	err = s.manager.Try(func() error {
		a, err = s.apply(written, step)
		return err
	})
	return a, err
}

func (s *Simulation) send(written *manifest.Object, step install.Step) (*attempt, error) {
	a := s.newAttempt(written, step)
	var request admission.Request
	if request, a.Response = s.server.Decode(written, step.Namespace); request.Object == nil {
		return a, nil
	}
	request.User = userOf(step)
	revealed := s.cluster.Reveal(written, a.ID.Namespace, request.Object)
	a.Old = s.server.Existing(a.ID.GroupKind, a.ID.Namespace, a.ID.Name)
	chosen := s.choose(step.ApplyOf(written), step, a.Old)
	amended := written
	if step.Amend != nil && a.Old != nil && step.IfExists == install.Update {
		amendment := step.Amend(written, withKnownOwners(a.Old), &chosen.how)
		amended, step.IfExists = cmp.Or(amendment.Object, written), amendment.IfExists
		if amendment.IfExists == install.Keep {
			a.Response = admission.Response{} // The API server never sees it, so its unknown fields do no harm.
		}
		a.Merge(admission.Response{Findings: amendment.Findings, Gaps: amendment.Gaps})
		if amendment.IfExists == install.Keep {
			a.Object, a.stored = nil, !a.Refused()
			return a, nil
		}
	}
	if s.tentative {
		chosen.how.TakesOver = nil
	}
	if !s.resolveExisting(a, request.Object, step, chosen) {
		a.Object, a.stored = nil, true
		return a, nil
	}
	d, err := s.newSending(a, amended, request, step)
	if err != nil {
		return nil, err
	}
	if a.Old != nil {
		if d.revealed, a.Revealed = revealed, revealed.Template; !chosen.how.Force {
			a.Gaps = append(a.Gaps, revealed.Gaps...)
		}
	}
	sent, err := d.send(chosen)
	if err != nil {
		return nil, err
	}
	if a.Old != nil && sent.how.Force && slices.ContainsFunc(sent.Findings, isInvalid) {
		return s.recreate(written, step, finding.Finding{}, "")
	}
	isImmutable := func(found finding.Finding) bool { return found.Code == finding.ImmutableField && found.IsError() }
	if i := slices.IndexFunc(sent.Findings, isImmutable); i >= 0 {
		if hook := s.deletingHook(written, a.ID); hook != "" {
			return s.recreate(written, step, sent.Findings[i], hook)
		}
	}
	a.Object = sent.Object
	a.Merge(sent.Response)
	a.Merge(s.server.CheckQuota(a.Object, a.Old))
	s.checkGeneratedName(a, step)
	s.authorize(a, request.API, step)
	a.stored = !slices.ContainsFunc(a.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error && f.Code != finding.NamespaceMissing && f.Code != finding.InstallerForbidden
	})
	if a.stored {
		s.store(a, d, sent)
	}
	return a, nil
}

// withKnownOwners returns an object with its managedFields as the API server has them.
func withKnownOwners(held kube.Object) kube.Object {
	if len(held.GetManagedFields()) == 0 {
		return held
	}
	live := held.DeepCopyObject().(kube.Object)
	live.SetManagedFields(applied.Owners(held))
	return live
}

// isInvalid reports a refusal with the status Invalid, on which kubectl and Flux force a change.
func isInvalid(found finding.Finding) bool {
	return found.IsError() && slices.Contains([]finding.Code{finding.ImmutableField, finding.InvalidField}, found.Code)
}

// recreate sends an object anew that cannot be updated, since the installer or else a hook deletes the old one.
func (s *Simulation) recreate(written *manifest.Object, step install.Step, refusal finding.Finding, hook string) (*attempt, error) {
	step.IfExists = install.Recreate
	a, err := s.send(written, step)
	if err == nil && hook != "" {
		refusal.Advice = "Make sure that the hook deletes it."
		unless := "unless hook " + hook + " deletes it first, as it seems to, "
		a.Findings = append(a.Findings, finding.AsWarnings([]finding.Finding{refusal}, unless)...)
	}
	return a, err
}

func (s *Simulation) store(a *attempt, d *sending, sent *outcome) {
	if _, isPod := a.Object.(*corev1.Pod); isPod {
		return // Its workload stores it, when it is its turn to be scheduled.
	}
	switch {
	case a.Old != nil && sent.owners != nil:
		a.Object.SetManagedFields(sent.owners)
	case a.Old != nil:
		a.Object.SetManagedFields(applied.Owners(a.Old))
	}
	s.cluster.Put(a.Object)
	if namespace, ok := a.Object.(*corev1.Namespace); ok {
		s.cluster.FillNamespace(namespace.Name)
	}
	if s.tentative {
		return
	}
	if a.Old == nil && d.step.Release == nil {
		s.unowned[a.ID] = true
	}
	earlier := s.sentBefore[a.ID]
	d.request, d.held, d.revealed = admission.Request{}, nil, cluster.Revealed{}
	s.sentBefore[a.ID] = &earlierSending{d, sent.how, a.Old == nil || earlier != nil && earlier.created}
}

// checkForcing finds the flags that Helm refuses for the way in which it applies a release.
func (s *Simulation) checkForcing(step install.Step) {
	if step.Release == nil || !step.Apply.ForceReplace && !step.Apply.ForceConflicts {
		return
	}
	record, message := s.recordOf(step.Application), ""
	switch how := s.choose(step.Apply, step, nil); {
	case record.current == nil || how.open != settled:
	case how.how.Method == install.ServerSide && step.Apply.ForceReplace:
		message = "Helm applies this release server-side, and then refuses --force-replace"
	case step.Apply.Method == install.HelmAuto && how.how.Method == install.HelmPatch && step.Apply.Manager == helmManager:
		message = "Helm applies this release client-side, as it did before, and then refuses --force-conflicts"
	}
	if message != "" {
		s.result.Findings = append(s.result.Findings, finding.Finding{
			Code: finding.ForceRefused, Severity: finding.Error, Stage: finding.Apply, Message: message, Application: step.Application,
			Object: finding.Object{Kind: "Release", Namespace: step.Release.Namespace, Name: step.Release.Name},
		})
	}
}
