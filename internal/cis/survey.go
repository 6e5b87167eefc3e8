package cis

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// Survey is the report for the formats that pipelines read: a rule for each control, and one for having a result.
func (r *Report) Survey(options report.Options) report.Survey {
	pools := map[string]string{}
	for _, node := range r.Nodes {
		pools[node.Name] = node.Pool
	}
	failure := func(node, message string) report.Result {
		return report.Result{
			Object: finding.Object{Kind: "Node", Name: node}, Group: pools[node], Severity: finding.Error, Message: message,
		}
	}
	var unscanned []report.Result
	for _, t := range r.nodeCauses(Unscanned, Incomplete) {
		unscanned = append(unscanned, failure(t.node, t.Message))
	}
	entry, _ := finding.Lookup(finding.NodeUnscanned)
	coverage := report.Rule{
		ID: string(entry.Code), Summary: "Every node has a benchmark result", Advice: entry.Advice, Results: slices.Values(unscanned),
	}
	if unread := r.count(Unread); unread > 0 {
		coverage.Unchecked = "the result of " + prose.Count(unread, "node") + " cannot be read"
	}
	rules := []report.Rule{coverage}
	for _, c := range slices.Concat(r.Controls, r.others) {
		rule := report.Rule{ID: c.Benchmark + "/" + c.ID, Summary: c.Title, Advice: c.Remediation,
			Results: func(yield func(report.Result) bool) {
				for _, node := range c.Nodes {
					if !yield(failure(node, c.Title)) {
						return
					}
				}
			}}
		if c.undecided > 0 {
			rule.Unchecked = "it is manual, not scored, skipped or not runnable on " + prose.Count(c.undecided, "node")
		}
		rules = append(rules, rule)
	}
	return report.Survey{
		Options: options, Cluster: r.Cluster, Summary: r.summary(), Verdict: r.pipelineVerdict(), GroupedBy: "node pool",
		Rules: rules, Findings: slices.DeleteFunc(slices.Clone(r.Findings), finding.Finding.IsError), Gaps: r.Gaps, Notes: r.Notes,
	}
}
