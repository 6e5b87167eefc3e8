package v1

import "github.com/willrun/willrun/internal/finding"

// Each converts a list. The result is never nil, so that JSON shows [] and not null.
func Each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// List returns texts that JSON shows as a list even when there are none.
func List(texts []string) []string {
	if texts == nil {
		return []string{}
	}
	return texts
}

// ReportOf converts the results of check, why or wait.
func ReportOf(report finding.Report) Report {
	return Report{SchemaVersion: SchemaVersion, Clusters: Each(report.Clusters, clusterOf)}
}

func clusterOf(c *finding.Cluster) Cluster {
	return Cluster{
		Name: c.Name, Verdict: c.Verdict, KubernetesVersion: c.KubernetesVersion, NodeCount: c.NodeCount,
		Notes: c.Notes, Observed: c.Observed, Error: c.Error, Changes: changesOf(c.Changes),
		Workloads:    Each(c.Workloads, WorkloadOf),
		Findings:     Each(c.Findings, FindingOf),
		Gaps:         Each(c.Gaps, GapOf),
		Removals:     Each(c.Removals, removalOf),
		Outcomes:     Each(c.Outcomes, outcomeOf),
		Applications: Each(c.Applications, func(a finding.Application) Application { return Application(a) }),
		Pools:        Each(c.Pools, func(p finding.Pool) Pool { return Pool(p) }),
	}
}

// WorkloadOf converts a workload.
func WorkloadOf(w finding.Workload) Workload {
	return Workload{
		Object: Object(w.Object), Verdict: w.Verdict, Wanted: w.Wanted, Placed: w.Placed,
		Nodes: List(w.Nodes), MissedNodes: List(w.MissedNodes),
		AwaitingNodes: w.AwaitingNodes, NodePools: w.NodePools, MissedNodePools: w.MissedNodePools,
		Ready: w.Ready, State: w.State, CreatedBy: w.CreatedBy, Application: w.Application,
		PodGroups: Each(w.PodGroups, func(g finding.PodGroup) PodGroup { return PodGroup(g) }),
	}
}

// FindingOf converts a finding.
func FindingOf(f finding.Finding) Finding {
	return Finding{
		Code: f.Code, Severity: f.Severity, Stage: f.Stage, Object: Object(f.Object), Message: f.Message, Advice: f.Advice,
		Field: f.Field, Value: f.Value, Missing: Reference{Object(f.Missing.Object), f.Missing.Key},
		Constraint: Object(f.Constraint), PolicyRule: f.PolicyRule, Fix: f.Fix, CreatedBy: f.CreatedBy, Rule: f.Rule,
		Nodes: f.Nodes, Reasons: Each(f.Reasons, func(r finding.NodeReasons) NodeReasons { return NodeReasons(r) }),
		Location: Location(f.Location), Application: f.Application, Fingerprint: f.Fingerprint, Suppressed: suppressionOf(f.Suppressed),
		Pods: f.Pods, Evidence: f.Evidence, Log: f.Log, LogLeftOut: f.LogLeftOut,
		Effects: f.Effects, CausedBy: Object(f.CausedBy), MayClear: f.MayClear, AtNextRestart: f.AtNextRestart,
	}
}

// GapOf converts a gap.
func GapOf(g finding.Gap) Gap {
	return Gap{
		Code: g.Code, Subject: Object(g.Subject), What: g.What, Why: g.Why, Blocking: g.Blocking,
		Location: Location(g.Location), Application: g.Application, Suppressed: suppressionOf(g.Suppressed),
	}
}

// ObjectOf converts an object's name.
func ObjectOf(o finding.Object) Object { return Object(o) }

func suppressionOf(s finding.Suppression) Suppression {
	return Suppression{By: s.By, Reason: s.Reason, Expires: s.Expires, Location: Location(s.Location)}
}

func removalOf(r finding.Removal) Removal {
	return Removal{
		Object: Object(r.Object), Application: r.Application, Cause: r.Cause, Recreated: r.Recreated, With: Object(r.With),
		Presumed: r.Presumed,
	}
}

func outcomeOf(o finding.Outcome) Outcome {
	return Outcome{Object: Object(o.Object), Description: o.Description, Total: o.Total, Missing: List(o.Missing), Unknown: o.Unknown}
}
