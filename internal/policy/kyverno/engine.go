package kyverno

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy"
)

// Engine answers for Kyverno's webhooks, by the policies that a cluster holds at the time of each request.
type Engine struct {
	// OnLimit, unless it is nil, is told of a call that was stopped at the time limit. That is otherwise only a gap.
	OnLimit func(error)

	cluster *cluster.Cluster
	command *Command
	set     *policySet
	stale   bool
	// pending holds what a rehearsal has asked.
	pending    []*question
	rehearsing bool
}

// New returns an engine that follows the cluster's changes. The command may be nil.
func New(c *cluster.Cluster, command *Command) *Engine {
	e := &Engine{cluster: c, command: cmp.Or(command, &Command{}), stale: true}
	c.Watch(func(old, current kube.Object) {
		if current == nil {
			current = old
		}
		e.notice(current)
	})
	return e
}

func (e *Engine) notice(changed kube.Object) {
	switch kind := kube.KindOf(changed); {
	case e.set == nil:
	case Owns(kind):
		e.stale = true
	case e.set.settings == nil:
	case kind == schema.GroupKind{Kind: "ConfigMap"}:
		read := slices.Contains(e.set.configMaps, changed.GetNamespace()+"/"+changed.GetName())
		if read || changed.GetNamespace() == e.set.settings.namespace {
			e.set, e.stale = nil, true // Its data is written into the policies.
		}
	case kind.Kind == "Deployment" && changed.GetNamespace() == e.set.settings.namespace,
		kind == cluster.KindFor[registrationv1.ValidatingWebhookConfiguration]():
		e.stale = true
	}
}

func (e *Engine) policySet() *policySet {
	if e.stale {
		e.set, e.stale = readPolicySet(e.cluster, e.set), false
	}
	return e.set
}

// Webhooks names none, since Kyverno derives its webhooks' rules from the policies, which the input may add to.
func (e *Engine) Webhooks() (mutating, validating string) { return "", "" }

// Covers reports whether a webhook is Kyverno's, and policies of the kinds that it enforces are known.
func (e *Engine) Covers(_ schema.GroupKind, name string) bool {
	kinds := kindsBehind(name)
	ofKind := func(p *heldPolicy) bool { return slices.Contains(kinds, p.name.Kind) }
	return kinds != nil && slices.ContainsFunc(e.policySet().policies, ofKind)
}

// Rehearse runs requests without calling the command: what it has not answered yet is taken as admitted unchanged.
// It then puts all those to the command together, and reports whether there were any. If so, the requests that follow
// from the answers may be new, and another rehearsal will find them.
func (e *Engine) Rehearse(ctx context.Context, requests func() error) (learned bool, err error) {
	e.rehearsing, e.pending = true, nil
	err = requests()
	pending := e.pending
	if e.rehearsing, e.pending = false, nil; err != nil {
		return false, err
	}
	// What is validated depends on how it is mutated.
	if slices.ContainsFunc(pending, func(q *question) bool { return q.phase == mutating }) {
		pending = slices.DeleteFunc(pending, func(q *question) bool { return q.phase != mutating })
	}
	return len(pending) > 0, e.command.learn(ctx, pending, e.OnLimit)
}

func (e *Engine) ask(ctx context.Context, q *question) (*answer, error) {
	if q == nil {
		return nil, nil
	}
	if e.rehearsing && e.command.recall(q) == nil {
		e.pending = append(e.pending, q)
		return &answer{}, nil
	}
	err := e.command.learn(ctx, []*question{q}, e.OnLimit)
	return e.command.recall(q), err
}

func (e *Engine) try(ctx context.Context, in *admissionv1.AdmissionRequest, phase phase) (*evaluation, *answer, error) {
	set := e.policySet()
	if len(set.policies) == 0 {
		return &evaluation{}, nil, nil
	}
	t := newEvaluation(ctx, e.cluster, set, newRequest(e.cluster, in), phase, false)
	a, err := e.ask(ctx, t.question)
	return t, a, err
}

// Mutate applies the mutating rules.
func (e *Engine) Mutate(ctx context.Context, in *admissionv1.AdmissionRequest) ([]byte, policy.Decision, error) {
	t, a, err := e.try(ctx, in, mutating)
	if err != nil {
		return nil, policy.Decision{}, err
	}
	decision := policy.Decision{ServerChecks: t.conclude(a).gaps}
	doubted := func(c candidate) bool {
		applied := func(o ruleResult) bool { return c.gave(o) && o.Result == passed }
		return c.doubt != "" && c.obstacle == "" && slices.ContainsFunc(a.results[c.policy.documents[mutating].id], applied)
	}
	if a == nil || a.patch == nil || slices.ContainsFunc(t.rules, doubted) {
		return nil, decision, nil
	}
	mutated, err := jsonpatch.MergePatch(t.object, a.patch)
	if err != nil {
		return nil, decision, fmt.Errorf("applying Kyverno's mutation: %w", err)
	}
	return mutated, decision, nil
}

// Validate applies the validating rules.
func (e *Engine) Validate(ctx context.Context, in *admissionv1.AdmissionRequest) (policy.Decision, error) {
	t, a, err := e.try(ctx, in, validating)
	if err != nil {
		return policy.Decision{}, err
	}
	v := t.conclude(a)
	existing, err := e.existingViolations(ctx, in, v)
	if err != nil {
		return policy.Decision{}, err
	}
	var findings []finding.Finding
	for _, broken := range v.violations {
		reason, field := broken.explain(t.kind.Kind)
		found := finding.Finding{
			Code: finding.KyvernoWarns, Severity: finding.Warning, Field: field, Constraint: broken.policy.name, PolicyRule: broken.name,
		}
		found.Controls = strings.FieldsFunc(broken.Properties.Controls, func(r rune) bool { return r == ',' })
		switch {
		case broken.action != Deny:
			found.Message = fmt.Sprintf("%s admits it but objects: %s", broken.rule, reason)
		case broken.allowsExisting && slices.ContainsFunc(existing, func(old violation) bool { return old.rule == broken.rule }):
			found.Message = fmt.Sprintf("%s admits it only because the old object violates it too: %s", broken.rule, reason)
		case broken.doubt != "":
			found.Code, found.Message = finding.KyvernoDenies, fmt.Sprintf("%s may deny it: %s", broken.rule, reason)
			v.leaveOpen(broken.candidate, broken.String(), broken.doubt)
		default:
			found.Code, found.Severity = finding.KyvernoDenies, finding.Error
			found.Message = fmt.Sprintf("%s denies it: %s", broken.rule, reason)
			found.Advice = t.set.adviceOnExceptions(broken.policy)
		}
		findings = append(findings, found)
	}
	return policy.Decision{Findings: findings, Gaps: v.unforeseen, ServerChecks: v.gaps}, nil
}

// existingViolations judges the old object of an update as Kyverno's validateOldObject does: as if it were created.
func (e *Engine) existingViolations(ctx context.Context, in *admissionv1.AdmissionRequest, v verdict) ([]violation, error) {
	mayBeExcused := func(broken violation) bool { return broken.action == Deny && broken.allowsExisting }
	if in.OldObject.Raw == nil || !slices.ContainsFunc(v.violations, mayBeExcused) {
		return nil, nil
	}
	creation := *in
	creation.Operation, creation.Object, creation.OldObject.Raw = admissionv1.Create, in.OldObject, nil
	t, a, err := e.try(ctx, &creation, validating)
	if err != nil {
		return nil, err
	}
	return t.conclude(a).violations, nil
}

// adviceOnExceptions is "" unless Kyverno ignores an exception that was written for the policy, or would ignore any.
func (b *policySet) adviceOnExceptions(p *heldPolicy) string {
	var ignored []string
	why := b.settings.refusesException(p.classic, b.settings.exceptionNamespace)
	for _, e := range b.exceptions[p] {
		if e.ignored != "" {
			ignored, why = append(ignored, e.id.key), e.ignored
		}
	}
	switch {
	case len(ignored) > 0:
		return fmt.Sprintf("PolicyException %s has no effect: %s. Change that, or make the object meet the rule.",
			strings.Join(ignored, ", "), why)
	case why != "":
		return fmt.Sprintf("Make the object meet the rule. %s, so a PolicyException would have no effect.", why)
	}
	return ""
}
