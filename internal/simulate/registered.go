package simulate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render/install"
)

// registrar returns the workload that will create the CRD of a kind which the cluster lacks, or nil.
// One that ran before the input has had its chance, unless the cluster is only described.
func (s *Simulation) registrar(kind schema.GroupKind) *profile.Registrar {
	c := s.cluster
	existed := func(object kube.Object) bool {
		before, isChanged := s.before[cluster.IDOf(object)]
		return !isChanged || before != nil
	}
	if served, _ := c.Scope(kind); served && (c.Discovered != nil || c.Definition(kind) != nil) ||
		served && slices.ContainsFunc(c.Peek(kind, ""), existed) {
		return nil
	} else if c.Discovered == nil && c.Unlisted(definitionKind, "") != "" {
		return nil // The CRD may be there.
	}
	for _, registrar := range s.profiles.Judge(s.view).Registrars(kind) {
		if _, isChanged := s.before[registrar.ID()]; isChanged || s.cluster.HandWritten {
			return &registrar
		}
	}
	return nil
}

// registeredAPI takes any version of a kind that an operator registers for served.
func (s *Simulation) registeredAPI(kind schema.GroupVersionKind) (kube.API, bool) {
	registrar := s.registrar(kind.GroupKind())
	if registrar == nil {
		return kube.API{}, false
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return kube.API{GroupVersionKind: kind, Resource: plural.Resource, Namespaced: registrar.Namespaced}, true
}

// explainRegistered says what the installer makes of an object whose CRD exists only once a workload of the same application has started.
func (s *Simulation) explainRegistered(a *attempt, step install.Step) {
	if kube.IsBuiltInGroup(a.ID.Group) {
		return
	}
	registrar := s.registrar(a.ID.GroupKind)
	if registrar == nil {
		return
	}
	isRegistrar := func(other install.Step) bool {
		return slices.ContainsFunc(other.Objects, func(written *manifest.Object) bool {
			return written.Name == registrar.Object.Name && s.originOf(written, other.Namespace).ID == registrar.ID()
		})
	}
	cause := fmt.Sprintf("%s creates the CRD for %s only when it starts", registrar.Object, a.ID.Kind)
	if at := slices.IndexFunc(a.Findings, func(found finding.Finding) bool { return found.Code == finding.KindNotServed }); at >= 0 {
		found := &a.Findings[at]
		found.Message = cause + ", and the installer looks up every kind before it sends anything"
		if step.Helm != 0 {
			found.Advice = "Put this object into a release of its own, and install that once the operator runs."
		}
		return
	}
	isRacing := func(other install.Step) bool {
		return other.Application == step.Application && !other.Wait && isRegistrar(other)
	}
	if isRegistrar(step) || step.Helm != 0 && slices.ContainsFunc(s.plan.Steps, isRacing) {
		a.Findings = append(a.Findings, finding.Finding{
			Code: finding.KindNotServed, Severity: finding.Warning, Field: "kind",
			Message: cause + ", so the first try to apply this object fails unless that is waited for",
			Advice:  "Apply this object again once the operator runs, or apply it in a later step. With Helm, pass --wait.",
		})
	}
}

// triesAgain reports whether an object of an ordered step gets through in the end: only Helm gives up for good.
func (s *Simulation) triesAgain(written *manifest.Object, step install.Step) bool {
	return step.Helm == 0 && s.registrar(written.GVK.GroupKind()) != nil
}
