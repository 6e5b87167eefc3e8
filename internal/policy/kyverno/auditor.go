package kyverno

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Auditor judges stored objects by the validating rules, as Kyverno's background scan does. It is safe for concurrent
// use while its cluster does not change.
type Auditor struct {
	cluster *cluster.Cluster
	command *Command
	set     *policySet
	// resourceOf gives the plural of a kind.
	resourceOf func(schema.GroupKind) string
}

// NewAuditor takes a cluster that has the policies, the namespaces, and what Background names.
func NewAuditor(c *cluster.Cluster, command *Command, resourceOf func(schema.GroupKind) string) *Auditor {
	return &Auditor{cluster: c, command: command, set: readPolicySet(c, nil), resourceOf: resourceOf}
}

// Audited is a policy that validates, with the strongest action of its rules in no particular namespace.
type Audited struct {
	finding.Object
	Action Action
}

// Policies lists those that validate.
func (a *Auditor) Policies() (all []Audited) {
	for _, p := range a.set.policies {
		var actions []Action
		for _, r := range p.rules {
			if r.phase == validating {
				actions = append(actions, r.action(&request{}))
			}
		}
		switch {
		case len(actions) == 0 || standsIn(a.cluster, p):
		case p.inBackgroundOnly:
			all = append(all, Audited{p.name, DryRun})
		case slices.Contains(actions, Deny):
			all = append(all, Audited{p.name, Deny})
		default:
			all = append(all, Audited{p.name, actions[0]})
		}
	}
	return all
}

// Audits reports whether a rule may be about objects of a kind.
func (a *Auditor) Audits(kind schema.GroupKind) bool {
	resource := a.resourceOf(kind)
	return slices.ContainsFunc(a.set.policies, func(p *heldPolicy) bool {
		return slices.ContainsFunc(p.rules, func(r *rule) bool { return r.phase == validating && r.isAbout(kind, resource) })
	})
}

// Review is what the policies say of one object.
type Review struct {
	Violations []Violation
	Gaps       []finding.Gap
}

// Violation is one rule that an object fails.
type Violation struct {
	Policy  finding.Object
	Action  Action
	Message string
}

// Review judges objects in one call of the command, and keeps nothing of them.
func (a *Auditor) Review(ctx context.Context, objects []*manifest.Object) ([]Review, error) {
	var evaluations []*evaluation
	var questions []*question
	for _, object := range objects {
		t := newEvaluation(ctx, a.cluster, a.set, newRequest(a.cluster, &admissionv1.AdmissionRequest{
			Kind:     metav1.GroupVersionKind(object.GVK),
			Resource: metav1.GroupVersionResource(object.GVK.GroupVersion().WithResource(a.resourceOf(object.GVK.GroupKind()))),
			Name:     object.Name, Namespace: object.Namespace, Operation: admissionv1.Create,
			Object: runtime.RawExtension{Raw: object.JSON},
		}), validating, true)
		if evaluations = append(evaluations, t); t.question != nil {
			questions = append(questions, t.question)
		}
	}
	answers, err := a.command.answer(ctx, questions, nil)
	if err != nil {
		return nil, err
	}
	reviews := make([]Review, len(evaluations))
	for i, t := range evaluations {
		var said *answer
		if t.question != nil {
			said = answers[t.question.id]
		}
		reviews[i] = t.review(t.conclude(said))
	}
	return reviews, nil
}

func (t *evaluation) review(v verdict) (review Review) {
	for _, broken := range v.violations {
		found := Violation{Policy: broken.policy.name, Action: broken.action}
		if found.Message, _ = broken.explain(t.kind.Kind); broken.name != "" {
			found.Message = broken.name + ": " + found.Message
		}
		if broken.doubt != "" && broken.action == Deny {
			found.Action = Warn
			v.leaveOpen(broken.candidate, broken.String(), broken.doubt)
		}
		review.Violations = append(review.Violations, found)
	}
	for _, open := range v.gaps {
		// No audit could close that one.
		open.Gap.Blocking = open.Gap.Blocking && open.Gap.Why != dependsOnUser
		review.Gaps = append(review.Gaps, open.Gap)
	}
	return review
}
