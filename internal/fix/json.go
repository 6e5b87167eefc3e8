package fix

import reportv1 "github.com/willrun/willrun/internal/report/v1"

// JSON returns the result as scripts read it.
func (r *Result) JSON() reportv1.Fix {
	return reportv1.Fix{
		SchemaVersion: reportv1.SchemaVersion, Cluster: r.Cluster, Verdict: r.Verdict, Before: r.Before, Written: r.Written,
		Changes:   reportv1.Each(r.Changes, Change.json),
		Files:     reportv1.Each(r.Files, File.json),
		Workloads: reportv1.Each(r.Workloads, Progress.json),
		Unfixed:   reportv1.Each(r.Unfixed, Unfixed.json),
		Offers:    reportv1.Each(r.Offers, func(offer Offer) reportv1.Offer { return reportv1.Offer(offer) }),
		NextSteps: reportv1.Each(r.NextSteps, func(step Step) reportv1.Step { return reportv1.Step(step) }),
		Gaps:      reportv1.Each(r.Gaps, reportv1.GapOf),
	}
}

func (c Change) json() reportv1.Change {
	return reportv1.Change{
		Summary: c.Summary, Cost: c.Cost, Target: string(c.Target), Values: c.Values, Files: c.Files,
		Objects:     reportv1.Each(c.Objects, reportv1.ObjectOf),
		AlsoChanges: reportv1.Each(c.AlsoChanges, Effect.json),
	}
}

func (e Effect) json() reportv1.Effect {
	return reportv1.Effect{Object: reportv1.Object(e.Object), Field: e.Field}
}

func (f File) json() reportv1.File {
	return reportv1.File{Path: f.Path, New: f.New, Diff: f.Diff, Redacted: f.Redacted, UnidiffZero: f.UnidiffZero}
}

func (p Progress) json() reportv1.Progress {
	progress := reportv1.Progress{Workload: reportv1.WorkloadOf(p.Workload)}
	if p.Before != nil {
		progress.Before = new(reportv1.WorkloadOf(*p.Before))
	}
	return progress
}

func (u Unfixed) json() reportv1.Unfixed {
	return reportv1.Unfixed{Finding: reportv1.FindingOf(u.Finding), Why: u.Why}
}
