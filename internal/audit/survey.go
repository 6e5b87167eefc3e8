package audit

import (
	"cmp"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/report"
)

const advice = "Change what the message names, in the object or in the workload that owns it, or exempt the object from the policy."

// Survey is the audit in the form from which the report package writes its formats. The violations stay in their byNamespace.
func (r *Report) Survey(options report.Options) report.Survey {
	survey := report.Survey{
		Options: options, Cluster: r.Cluster, Summary: r.summary(), Verdict: r.Verdict(), GroupedBy: "namespace",
		Findings: r.Findings, Gaps: r.Gaps, Notes: r.Notes,
	}
	for _, c := range r.Constraints {
		rule := report.Rule{ID: c.String(), Summary: c.String() + " (" + c.Action + ")", Advice: advice, Unchecked: r.doubt(c)}
		if c.Azure != nil {
			rule.Summary += ", from " + c.Azure.String()
		}
		rule.Results = func(yield func(report.Result) bool) {
			for v := range c.Violations() {
				severity := finding.Warning
				if cmp.Or(v.Action, c.Action) == gatekeeper.Deny {
					severity = finding.Error
				}
				message := cmp.Or(v.Explanation, v.Message)
				if !yield(report.Result{Object: v.Object, Group: v.Namespace, Severity: severity, Message: message}) {
					return
				}
			}
		}
		survey.Rules = append(survey.Rules, rule)
	}
	return survey
}
