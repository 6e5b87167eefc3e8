package simulate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// attempt is one try at sending an object.
type attempt struct {
	workload.Applied
	// stored is also true of an object whose only fault is a missing namespace or right, so that its dependants are not blamed.
	stored bool
}

func (s *Simulation) newAttempt(written *manifest.Object, step install.Step) *attempt {
	a := &attempt{Applied: workload.Applied{Origin: s.originOf(written, step.Namespace)}}
	switch {
	case a.ID.Kind == "CronJob":
	case step.Hook != "":
		a.AwaitedAs = step.Hook + " hook"
	case step.Health.Covers(written) && step.Health.Owner.Kind != "Application":
		a.AwaitedAs = "health check"
	case step.Wait:
		a.AwaitedAs = "wave"
	}
	return a
}

func (s *Simulation) applyStep(step install.Step) error {
	apply := s.applyUnordered
	if step.Ordered {
		apply = s.applyOrdered
	}
	s.checkForcing(step)
	if err := s.prune(step, true); err != nil {
		return err
	}
	lacksNamespace := step.RecordedIn != "" && s.server.Existing(namespaceKind, "", step.RecordedIn) == nil
	attempts, err := apply(step)
	if err != nil {
		return err
	}
	refusedKinds := refusedDefinitions(attempts)
	for _, a := range attempts {
		s.addRefusedFirst(a)
		s.explainRegistered(a, step)
		for i := range a.Findings {
			if a.Findings[i].Code == finding.NamespaceMissing {
				a.Findings[i].Advice = step.NamespaceAdvice
			} else if a.Findings[i].Code == finding.KindNotServed && refusedKinds[a.ID.GroupKind] {
				a.Findings[i].Advice = "Mend the input's own CRD, which is refused."
			}
		}
		s.record(a)
	}
	if lacksNamespace {
		s.explainReleaseNamespace(step)
	}
	if err := s.prune(step, false); err != nil {
		return err
	}
	return s.askPolicies(step)
}

// refusedDefinitions returns the kinds whose CRDs were refused.
func refusedDefinitions(attempts []*attempt) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for _, a := range attempts {
		if a.ID.GroupKind == definitionKind && !a.stored {
			names := gjson.GetManyBytes(a.Written.JSON, "spec.group", "spec.names.kind")
			kinds[schema.GroupKind{Group: names[0].Str, Kind: names[1].Str}] = true
		}
	}
	return kinds
}

// askPolicies judges the installers' own objects that cannot be sent, since the cluster lacks their CRDs.
func (s *Simulation) askPolicies(step install.Step) error {
	for _, written := range step.Unserved {
		response, err := s.server.AskPolicies(s.ctx, written, step.Namespace)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", written.Source, written, err)
		}
		origin := s.originOf(written, step.Namespace)
		s.result.Findings = append(s.result.Findings, origin.Attribute(finding.Apply, "", response.Findings)...)
		s.result.Gaps = append(s.result.Gaps, response.Gaps...)
	}
	return nil
}

func (s *Simulation) applyOrdered(step install.Step) ([]*attempt, error) {
	// Helm maps every kind to a resource before it sends the first object.
	unserved := map[*manifest.Object]bool{}
	for _, written := range step.Objects {
		_, served := s.server.API(written.GVK)
		unserved[written] = !served
	}
	var attempts []*attempt
	for _, written := range step.Objects {
		if _, served := s.server.API(written.GVK); served && unserved[written] && !s.triesAgain(written, step) {
			attempts = append(attempts, s.definedTooLate(written, step))
			continue
		}
		a, err := s.apply(written, step)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
	return attempts, nil
}

func (s *Simulation) definedTooLate(written *manifest.Object, step install.Step) *attempt {
	a := s.newAttempt(written, step)
	a.Findings = []finding.Finding{{
		Code: finding.KindNotServed, Severity: finding.Error, Field: "kind",
		Message: fmt.Sprintf("the CRD for %s comes in the same step, and the installer looks up every kind before it sends anything",
			written.GVK.Kind),
		Advice: "Install the CRD first: from the chart's crds/ folder, or in a release of its own.",
	}}
	return a
}

// settlingOrder puts first what other objects need, and then the rules that judge them.
var settlingOrder = []string{
	"Namespace", "CustomResourceDefinition", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass",
	"LimitRange", "ResourceQuota", "ConstraintTemplate", "ValidatingAdmissionPolicy", "MutatingAdmissionPolicy",
}

func settlingRank(written *manifest.Object) int {
	if rank := slices.Index(settlingOrder, written.GVK.Kind); rank >= 0 {
		return rank
	}
	group := written.GVK.Group
	if group == "admissionregistration.k8s.io" || strings.HasSuffix(group, ".gatekeeper.sh") || strings.HasSuffix(group, "kyverno.io") {
		return len(settlingOrder)
	}
	return len(settlingOrder) + 1
}

// applyUnordered sends refused objects again for as long as others get through, as a repeated apply would.
func (s *Simulation) applyUnordered(step install.Step) ([]*attempt, error) {
	objects := slices.Clone(step.Objects)
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return settlingRank(a) - settlingRank(b) })
	attempts := make([]*attempt, len(objects))
	for progress := true; progress; {
		progress = false
		for i, written := range objects {
			if attempts[i] != nil && attempts[i].stored {
				continue
			}
			var err error
			if attempts[i], err = s.apply(written, step); err != nil {
				return nil, err
			}
			progress = progress || attempts[i].stored
		}
	}
	return attempts, nil
}

// deletingHook returns a hook that runs before an object is sent, and whose command speaks of deleting one of its kind.
func (s *Simulation) deletingHook(sent *manifest.Object, target cluster.ID) string {
	isSentIn := func(step install.Step) bool { return slices.Contains(step.Objects, sent) }
	for _, earlier := range s.input() {
		if !earlier.IsHook {
			continue
		} else if slices.ContainsFunc(s.plan.Steps[:earlier.Step+1], isSentIn) {
			break
		}
		commands := strings.ToLower(earlier.Commands())
		if strings.Contains(commands, "delete") && strings.Contains(commands, strings.ToLower(target.Kind)) {
			return earlier.Name().String()
		}
	}
	return ""
}

// record hands a workload to its controller, and reports on any other object.
func (s *Simulation) record(a *attempt) {
	if a.Object != nil && s.view != nil {
		s.view.Send(a.Object, a.Old)
	}
	if w := s.manager.New(s.autoscale(a.Applied)); w != nil {
		s.manager.Add(w)
		return
	}
	s.result.Findings = append(s.result.Findings, a.Attribute(finding.Apply, "", a.Findings)...)
	s.result.Gaps = append(s.result.Gaps, a.Gaps...)
}
