package profile

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Condition is an expression, or subjects with their tests.
type Condition struct {
	expression Template
	tests      Tests
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Condition) UnmarshalYAML(node *yaml.Node) error {
	if unaliased(node).Kind == yaml.MappingNode {
		return c.tests.UnmarshalYAML(node)
	} else if err := c.expression.UnmarshalYAML(node); err != nil {
		return err
	}
	return c.expression.mayBe("boolean", "when")
}

// prepare makes a rule that has tests into one of the plain format.
func (r *Rule) prepare(host *Operator) error {
	if r.When.tests == nil && r.Unless == nil && !r.Each.isSet() {
		return nil
	} else if r.ForEach.isSet() || r.When.expression.isSet() {
		return errors.New("forEach and an expression in when do not go with tests or each")
	}
	r.plain = &AddonRule{
		Name: r.Name, Message: r.Message, Advice: r.Advice,
		Circumstances: Circumstances{Each: r.Each, When: r.When.tests, Unless: r.Unless},
	}
	for _, kind := range r.Kinds {
		if !strings.Contains(kind, "*") {
			r.plain.For = append(r.plain.For, kind)
		}
	}
	if r.Kinds == nil {
		r.plain.For = Words{podKind.Kind}
	}
	return r.plain.prepare(host)
}

// findings judges an object, which is that of the scope.
func (r *Rule) findings(site *Site, object kube.Object, s *scope) (findings []finding.Finding, err error) {
	severity := r.Severity
	if !severity.isSet() {
		severity = Template{line: r.Message.line, parts: []part{{text: string(finding.Error)}}}
	}
	remark := Remark{
		Name: r.Name, ForEach: r.ForEach, When: r.When.expression, Severity: severity, Message: r.Message, Advice: r.Advice, Field: r.Field,
	}
	complete := func(_ *reading, found *finding.Finding) {
		found.Code, found.Message = finding.PlatformRule, found.Message+" (platform rule "+found.Rule+")"
	}
	if r.plain == nil {
		return remark.findings(s, site.Name, complete)
	}
	whole := &trial{Judge: site.set.Judge(site.view), operator: &site.host, about: &r.plain.Circumstances, object: object}
	for _, t := range whole.items() {
		holds, _, _ := t.holds()
		if why := t.undecided(); holds == unknown && why != nil {
			return findings, errors.New(why.why)
		} else if holds != yes {
			continue
		}
		var at Ruling
		inner := s.with("item", nil)
		if inner.trial, t.quotes = t, true; t.item != nil {
			inner.set("item", t.item.Value)
		}
		t.place(&at)
		own := reading{scope: inner}
		found := finding.Finding{
			Severity: finding.Severity(own.text(severity)), Rule: site.Name + "/" + r.Name,
			Message: own.text(r.Message), Advice: own.text(r.Advice), Field: cmp.Or(own.text(r.Field), at.HolderField),
		}
		if complete(&own, &found); own.err != nil {
			return findings, own.err
		}
		findings = append(findings, found)
	}
	return findings, nil
}
