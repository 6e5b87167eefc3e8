// Package rules runs small checks against a read-only view of a cluster and of what is installed into it.
// Each subpackage holds the rules about one kind of subject, one rule to a file.
package rules

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

// Rule is one check of a subject, such as a workload's pods.
type Rule[Subject any] struct {
	// Code and Stage are those of its findings.
	Code  finding.Code
	Stage finding.Stage
	// For narrows the rule to the subjects of some kinds, where subjects have one.
	For []schema.GroupKind
	// Reads is all that Check asks of the cluster.
	Reads []Read
	Check func(*View, Subject)
	// Remedy may be nil. It is given every finding with the rule's code, and passes over those that it cannot mend.
	Remedy remedy.Func
}

// Set holds the rules about one kind of subject.
type Set[Subject any] struct{ rules []Rule[Subject] }

// allReads and remedies are those of every Set. They do not change once the program has started.
var (
	allReads []Read
	remedies = map[finding.Code][]remedy.Func{}
)

// Add is for the init function of a rule's file.
func (s *Set[Subject]) Add(rule Rule[Subject]) {
	s.rules = append(s.rules, rule)
	allReads = append(allReads, rule.Reads...)
	if rule.Remedy != nil {
		remedies[rule.Code] = append(remedies[rule.Code], rule.Remedy)
	}
}

// RemediesFor returns the remedies of the rules that give a code.
func RemediesFor(code finding.Code) []remedy.Func { return slices.Clone(remedies[code]) }

// Result is what rules have said. The findings' fields are relative to the subject, and the caller attributes them.
type Result struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// Check runs the rules of one stage. It fails if one of them reads what it has not declared.
func (s *Set[Subject]) Check(
	ctx context.Context, c *cluster.Cluster, around *surroundings.Surroundings, input Input, stage finding.Stage, subject Subject,
) (Result, error) {
	return s.Begin(ctx, c, around, input).Check(stage, subject)
}

// Kinds returns the kinds that the rules name in For, in the order in which they were added.
func (s *Set[Subject]) Kinds() (kinds []schema.GroupKind) {
	for _, rule := range s.rules {
		for _, kind := range rule.For {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// Pass checks several subjects of a cluster that does not change meanwhile, so that they can share what Memo has made.
type Pass[Subject any] struct {
	rules []Rule[Subject]
	view  View
}

// Begin starts a pass.
func (s *Set[Subject]) Begin(ctx context.Context, c *cluster.Cluster, around *surroundings.Surroundings, input Input) *Pass[Subject] {
	return &Pass[Subject]{s.rules, View{ctx: ctx, cluster: c, surroundings: around, input: input, memos: map[memoKey]any{}}}
}

// Check is that of the Set.
func (p *Pass[Subject]) Check(stage finding.Stage, subject Subject) (Result, error) {
	var all Result
	kinded, hasKind := any(subject).(interface{ GroupKind() schema.GroupKind })
	for _, rule := range p.rules {
		if rule.Stage != stage || hasKind && rule.For != nil && !slices.Contains(rule.For, kinded.GroupKind()) {
			continue
		}
		fresh := p.view
		fresh.code, fresh.stage, fresh.reads = rule.Code, stage, rule.Reads
		view := fresh
		rule.Check(&view, subject)
		// It doubles the work, so only the tests pay for it.
		if testing.Testing() && view.err == nil {
			view.err = sameOnSnapshot(view.result, &fresh, func(v *View) { rule.Check(v, subject) })
		}
		if view.err != nil {
			return Result{}, fmt.Errorf("the rule %s: %w", rule.Code, view.err)
		}
		all.Findings = append(all.Findings, view.result.Findings...)
		all.Gaps = append(all.Gaps, view.result.Gaps...)
	}
	return all, nil
}
