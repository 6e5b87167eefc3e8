package kyverno

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/prose"
)

// evaluation is one request before the rules of one phase.
type evaluation struct {
	*request
	set   *policySet
	phase phase
	// stored marks an audit, in which a rule has its say even where no request would be put to it.
	stored bool
	rules  []candidate
	// question is nil if the command has nothing to evaluate.
	question *question
}

// candidate is a rule that may apply.
type candidate struct {
	*rule
	match  match
	action Action
	// obstacle says why its result for this request is not known, and doubt why a violation may go unpunished.
	obstacle, doubt string
}

func newEvaluation(ctx context.Context, c *cluster.Cluster, set *policySet, r *request, phase phase, stored bool) *evaluation {
	t := &evaluation{request: r, set: set, phase: phase, stored: stored}
	seen := match(-1)
	// inForce names the policies that the command may apply to the object, if it is given them for another's sake.
	var inForce []*document
	for _, p := range set.policies {
		if p.name.Namespace != "" && (p.name.Namespace != r.namespaceName() || r.isNamespace()) {
			if p.classic && p.documents[phase] != nil {
				inForce = append(inForce, p.documents[phase])
			}
			continue
		}
		if p.inBackgroundOnly && !stored || standsIn(c, p) {
			continue
		}
		reached := set.conditions[p].hold(ctx, r)
		if reached != never && p.documents[phase] != nil {
			inForce = append(inForce, p.documents[phase])
		}
		for _, rule := range p.rules {
			if rule.phase != phase && (rule.phase != generating || phase != validating || stored) {
				continue
			}
			next := candidate{rule: rule, match: rule.matches(r)}
			if next.match == never {
				continue
			}
			if seen < never {
				seen = set.settings.sees(ctx, c, r)
			}
			next.action, next.obstacle = rule.action(r), t.obstacleTo(rule.needs)
			switch {
			case min(seen, reached) == never && !stored:
				continue
			case min(seen, reached) == never || p.inBackgroundOnly:
				next.action = DryRun
			case seen == perhaps:
				next.doubt = set.settings.doubt(r)
			case reached == perhaps:
				next.doubt = undecidedCondition
			default:
				next.doubt = t.mayBeSpared(rule)
			}
			t.rules = append(t.rules, next)
		}
	}
	t.question = t.newQuestion(c, inForce)
	return t
}

const dependsOnUser = "it depends on who sends the request"

func (t *evaluation) obstacleTo(n needs) string {
	switch {
	case n.obstacle != "":
		return n.obstacle
	case n.user && !t.userKnown():
		return dependsOnUser
	case n.old && t.operation == admissionv1.Update:
		return "it reads the old object of an update, which the kyverno command cannot be given"
	case n.namespaceLabels && t.labelsUnknown:
		return fmt.Sprintf("it depends on the labels of namespace %s, which are not known", t.namespaceName())
	}
	if field := n.fields.Needs(t.object); field != "" {
		return redact.Explain(field)
	}
	return ""
}

func (t *evaluation) mayBeSpared(r *rule) string {
	if r.sparesUsers && !t.userKnown() {
		return "it excludes some users, and who sends the request is not known"
	}
	for _, e := range t.set.exceptions[r.policy] {
		if why := t.obstacleTo(e.needs); why != "" && e.ignored == "" {
			return fmt.Sprintf("PolicyException %s may apply, but %s", e.id.key, why)
		}
	}
	if why := t.set.unlisted[r.policy.classic]; why != "" {
		return "an exception may apply: " + why
	}
	return ""
}

// violation is a rule that an object fails.
type violation struct {
	candidate
	ruleResult
}

// verdict is what the rules of an evaluation say.
type verdict struct {
	violations []violation
	gaps       []policy.ServerCheck
	// unforeseen are the rules that act once the object is stored, so that no dry run closes their gaps.
	unforeseen []finding.Gap
}

func (v *verdict) leaveOpen(c candidate, what, why string) {
	gap := finding.Gap{Code: finding.PolicyNotEvaluated, Subject: c.policy.name, What: what, Why: why, Blocking: c.action == Deny}
	v.gaps = append(v.gaps, policy.ServerCheck{Gap: gap, Source: c.policy.source})
}

// conclude reads the command's answer, which is nil if nothing was asked.
func (t *evaluation) conclude(a *answer) (v verdict) {
	for _, c := range t.rules {
		if c.phase == generating {
			// What it made for an object that exists is in the cluster already.
			blocking := !c.makesHarmless && t.operation == admissionv1.Create
			v.unforeseen = append(v.unforeseen, finding.Gap{
				Code: finding.PolicyNotEvaluated, Subject: c.policy.name,
				What: c.String(), Why: "it generates objects, which are not foreseen", Blocking: blocking,
			})
			continue
		}
		if c.obstacle != "" && !c.probed {
			v.leaveOpen(c, c.String(), c.obstacle)
			continue
		}
		id := c.policy.documents[t.phase].id
		if failure := a.failures[id]; failure != "" {
			if c.probed {
				v.leaveOpen(c, c.String(), c.obstacle)
			} else {
				v.leaveOpen(c, c.policy.name.String(), failure)
			}
			continue
		}
		results := slices.DeleteFunc(slices.Clone(a.results[id]), func(o ruleResult) bool { return !c.gave(o) })
		if c.probed && t.obstacleTo(needs{user: c.user, old: c.old, namespaceLabels: c.namespaceLabels}) != "" {
			results = []ruleResult{{Result: failed}} // The probe itself cannot be trusted.
		}
		if len(results) == 0 && !c.policy.classic && c.match == surely {
			v.leaveOpen(c, c.String(), "the kyverno command gives no result for it, as when it is older than the policy")
		}
		for _, o := range results {
			switch {
			case o.Result == skipped || o.Result == passed && (t.phase == validating || c.doubt == ""):
			case c.probed:
				v.leaveOpen(c, c.String(), c.obstacle)
			case o.Result == passed:
				v.leaveOpen(c, c.String(), "it would change the object, but "+c.doubt)
			case o.Result == errored || t.phase == mutating:
				v.leaveOpen(c, c.String(), "the kyverno command fails on it: "+prose.OneLine(o.Message))
			default:
				v.violations = append(v.violations, violation{c, o})
			}
		}
	}
	return v
}

func (t *evaluation) newQuestion(c *cluster.Cluster, inForce []*document) *question {
	q := &question{setting: setting{phase: t.phase, operation: admissionv1.Create, exceptionsDigest: t.set.digest}}
	var asked needs
	note := func(n needs) {
		asked.user, asked.operation = asked.user || n.user || n.sparesUsers, asked.operation || n.operation
		asked.secretValues = asked.secretValues || n.secretValues && n.obstacle == ""
	}
	for _, candidate := range t.rules {
		if candidate.phase == generating || candidate.obstacle != "" && !candidate.probed {
			continue
		}
		note(candidate.needs)
		if given := candidate.policy.documents[t.phase]; !slices.Contains(q.policies, given) {
			q.policies = append(q.policies, given)
		}
		for _, e := range t.set.exceptions[candidate.policy] {
			if e.ignored == "" && e.obstacle == "" && !slices.Contains(q.exceptions, e.document) {
				note(e.needs)
				q.exceptions = append(q.exceptions, e.document)
			}
		}
	}
	if len(q.policies) == 0 {
		return nil
	}
	// Requests share a call unless a rule can tell them apart.
	if asked.user {
		q.user = string(encode(identityOf(c, t.request)))
	}
	if asked.operation {
		q.operation = t.operation
	}
	if t.phase == mutating {
		q.order, q.inForce = inForce, digestOf(inForce)
	}
	if !t.isNamespace() {
		q.namespace = t.namespace
	}
	q.setObject(t.object, cmp.Or(t.name, t.generateName+"xxxxx"), asked.secretValues)
	return q
}
