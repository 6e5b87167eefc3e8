package simulate

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// tryFirst does what an installer does before it sends a step, and keeps what is refused then. The objects are sent all
// the same, so that every blocker is found at once.
func (s *Simulation) tryFirst(step install.Step) error {
	for _, written := range step.LookUp {
		if _, served := s.server.API(written.GVK); !served {
			_, response := s.server.Decode(written, step.Namespace)
			for _, found := range response.Findings {
				s.refusedFirst[written] = append(s.refusedFirst[written], cameTooEarly(found))
			}
		}
	}
	if !step.DryRun {
		return nil
	}
	changesRules := s.changesRules(step)
	for _, written := range step.Objects {
		// Any other object gets the same answer when it is sent.
		_, served := s.server.API(written.GVK)
		needsOthers := !served || written.GVK.GroupKind() == podKind || written.GVK.Group == rbacv1.GroupName
		takesOver := s.takesOverFields(written, step)
		if !needsOthers && !takesOver && (!changesRules || isRule(written)) {
			continue
		}
		a, err := s.dryRun(written, step)
		if err != nil {
			return err
		}
		for i, found := range a.Findings {
			if takesOver && found.Code == finding.InvalidField {
				a.Findings[i].Message += "; the dry run still has the fields that were set by hand, since Flux removes those only after it"
				a.Findings[i].Advice = "Undo the change that was made by hand, or set force in the Kustomization."
			} else {
				a.Findings[i] = cameTooEarly(found)
			}
		}
		s.refusedFirst[written] = a.Findings
	}
	return nil
}

// takesOverFields reports whether an object exists, with fields of a manager that the step takes them from.
func (s *Simulation) takesOverFields(written *manifest.Object, step install.Step) bool {
	id := s.originOf(written, step.Namespace).ID
	held := s.server.Existing(id.GroupKind, id.Namespace, id.Name)
	if held == nil {
		return false
	}
	for _, entry := range withKnownOwners(held).GetManagedFields() {
		isTaken := func(takeover install.Takeover) bool {
			return strings.HasPrefix(entry.Manager, takeover.Manager) && string(entry.Operation) == takeover.Operation
		}
		if entry.Subresource == "" && slices.ContainsFunc(step.Apply.TakesOver, isTaken) {
			return true
		}
	}
	return false
}

func cameTooEarly(found finding.Finding) finding.Finding {
	found.Message += "; what it needs comes with it, but the installer tries all its objects in a dry run before it applies any"
	found.Advice = "Install what it needs first: in a Flux Kustomization that this one has in dependsOn, or in an earlier Application."
	if found.Code == finding.KindNotServed {
		found.Advice += " With Argo CD, the sync option SkipDryRunOnMissingResource=true on this object also helps."
	}
	return found
}

func isRule(written *manifest.Object) bool { return settlingRank(written) <= len(settlingOrder) }

// changesRules reports whether some of a step's objects may change the answer for others.
func (s *Simulation) changesRules(step install.Step) bool {
	parameters := map[string]bool{}
	for _, policy := range cluster.List[admissionv1.ValidatingAdmissionPolicy](s.cluster, "") {
		if policy.Spec.ParamKind != nil {
			parameters[policy.Spec.ParamKind.Kind] = true
		}
	}
	return slices.ContainsFunc(step.Objects, func(written *manifest.Object) bool {
		return isRule(written) || parameters[written.GVK.Kind] || step.As.User != "" && written.GVK.Group == rbacv1.GroupName
	})
}

// addRefusedFirst adds to an attempt what stopped the installer earlier, and what its own objects have mended since.
func (s *Simulation) addRefusedFirst(a *attempt) {
	sent := a.Findings
	for _, found := range s.refusedFirst[a.Written] {
		isSame := func(other finding.Finding) bool { return other.Code == found.Code }
		if !found.IsError() && found.Code != finding.KindNotServed || slices.ContainsFunc(sent, isSame) {
			continue
		}
		a.Findings = append(a.Findings, found)
	}
	delete(s.refusedFirst, a.Written)
}
