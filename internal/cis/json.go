package cis

import reportv1 "github.com/willrun/willrun/internal/report/v1"

// JSON returns the report as scripts read it.
func (r *Report) JSON() reportv1.CIS {
	return reportv1.CIS{
		SchemaVersion: reportv1.SchemaVersion, Cluster: r.Cluster, Verdict: string(r.Verdict), Scanned: r.Scanned,
		Nodes:    reportv1.Each(r.Nodes, (*NodeResult).json),
		Controls: reportv1.Each(r.Controls, (*Control).json),
		Findings: reportv1.Each(r.Findings, reportv1.FindingOf),
		Gaps:     reportv1.Each(r.Gaps, reportv1.GapOf),
		Notes:    reportv1.List(r.Notes),
	}
}

func (n *NodeResult) json() reportv1.NodeResult {
	return reportv1.NodeResult{
		Name: n.Name, Pool: n.Pool, Status: string(n.Status), StandIn: n.StandIn,
		Cause: (*reportv1.Cause)(n.Cause), Warning: (*reportv1.Cause)(n.Warning),
		Benchmark: n.Benchmark, Targets: n.Targets, Sources: n.Sources,
		Time: n.Time, AgeSeconds: n.AgeSeconds, Counts: (*reportv1.Counts)(n.Counts),
	}
}

func (c *Control) json() reportv1.Control {
	return reportv1.Control{
		ID: c.ID, Benchmark: c.Benchmark, Title: c.Title, Remediation: c.Remediation, Nodes: c.Nodes, AuditFailed: c.AuditFailed,
	}
}
