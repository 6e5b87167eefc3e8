package diagnose

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// addon is a selected workload that has a profile.
type addon struct {
	*profile.Instance
	ctx    context.Context
	engine *engine.Engine
	target *target.Target
	result *finding.Cluster
}

// AddOutcomes adds to the result of Examine what the profiles know of the selected workloads: whether they do
// their work, which a Ready pod does not prove, and if not, why.
func AddOutcomes(ctx context.Context, e *engine.Engine, t *target.Target, selection *Selection, result *finding.Cluster) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := t.Cluster
	view := profile.NewView(c, t.Surroundings.Pages)
	view.PodsOf = func(workload kube.Object) []*corev1.Pod { return cluster.PodsOf(c, workload) }
	for _, workload := range selection.Workloads {
		for _, instance := range e.Profiles.Recognise(view, workload.Object) {
			if err := (addon{instance, ctx, e, t, result}).examine(); err != nil {
				return err
			}
			for _, gap := range instance.Gaps {
				// What is seen to run is in no doubt for it.
				gap.Blocking = false
				result.Gaps = append(result.Gaps, gap)
			}
		}
	}
	return c.Err()
}

func (a addon) examine() error {
	blocker := -1
	for _, found := range a.Check(profile.ForWhy) {
		if at := a.add(found); a.StopsOutcome(found) && found.Severity == finding.Error {
			blocker = at
		}
	}
	progress := a.Progress()
	if progress == nil {
		return nil
	}
	described := a.Profile.Outcome
	a.result.Outcomes = append(a.result.Outcomes, finding.Outcome{
		Object: a.Object, Description: described.Description, Total: progress.Total, Missing: append([]string{}, progress.Missing...),
		Unknown: progress.Unknown,
	})
	if progress.Unknown != "" {
		a.Gaps = append(a.Gaps, finding.Gap{
			Code: finding.ResultUnknown, Subject: a.Object,
			What: "whether " + a.Profile.Name + " has made " + described.Description, Why: progress.Unknown,
		})
		progress.Missing = nil
	} else if len(progress.Missing) == 0 {
		note := fmt.Sprintf("%s has made %s (%d in all).", a.Profile.Name, described.Description, progress.Total)
		a.result.Notes = append(a.result.Notes, note)
	}
	if blocker >= 0 && len(progress.Missing) > 0 {
		a.blame(blocker, progress, progress.Missing)
		return nil
	}
	unexplained, err := a.explainByWorkloads(progress)
	if len(unexplained) > 0 {
		found := a.missing(progress, unexplained)
		found.Severity, found.Advice, found.MayClear = finding.Warning, progress.Advice, "nothing is seen to stop "+a.Profile.Name
		a.result.Findings = append(a.result.Findings, found)
	}
	return err
}

// add returns the index of a check's finding. One about memory joins what the kubelet has said of the kill.
func (a addon) add(found finding.Finding) int {
	at := slices.IndexFunc(a.result.Findings, func(seen finding.Finding) bool {
		return seen.Object == found.Object && seen.Code == finding.OOMKilled && found.Code == finding.MemoryCeiling && a.StopsOutcome(found)
	})
	if at < 0 {
		at = len(a.result.Findings)
		a.result.Findings = append(a.result.Findings, found)
	}
	kept := &a.result.Findings[at]
	kept.Message, kept.Advice, kept.Value, kept.Rule = found.Message, found.Advice, found.Value, found.Rule
	if found.Severity != finding.Error {
		kept.Severity = slices.MinFunc([]finding.Severity{kept.Severity, found.Severity}, finding.CompareSeverities)
		return at
	}
	kept.Severity, kept.MayClear = finding.Error, ""
	for i, summary := range a.result.Workloads {
		if summary.Object == a.Object && summary.Verdict != finding.Partial {
			a.result.Workloads[i].Verdict = finding.Blocked
		}
	}
	return at
}

func (a addon) missing(progress *profile.Progress, names []string) finding.Finding {
	const mostNamed = 10
	named := prose.Few(names, mostNamed)
	found := finding.Finding{
		Code: finding.OutcomeMissing, Severity: finding.Error, Stage: finding.Run, Object: a.Object,
		Message: fmt.Sprintf("%d of %d %s: %s", len(names), progress.Total, a.Profile.Outcome.Missing, named),
	}
	if a.Profile.Outcome.Workload != "" {
		found.Nodes = names
	}
	return found
}

// blame makes what is missing an effect of a finding.
func (a addon) blame(at int, progress *profile.Progress, names []string) {
	cause, found := &a.result.Findings[at], a.missing(progress, names)
	cause.Effects = append(cause.Effects, found.Message)
	found.Object, found.CausedBy, found.CreatedBy = cause.Object, cause.Object, cause.CreatedBy
	found.Advice, found.MayClear = cause.Advice, cause.MayClear
	a.result.Findings = append(a.result.Findings, found)
}

var transientCodes = []finding.Code{finding.NodeUnavailable, finding.InsufficientResources, finding.TooManyPods, finding.QuotaExceeded}

// explainByWorkloads judges the pods that would bring the outcome, and any that a setting keeps from being made.
// It returns what is missing for no reason that it has found.
func (a addon) explainByWorkloads(progress *profile.Progress) (unexplained []string, err error) {
	brings := func(p *profile.Prediction) bool { return p.Object.Name == a.Profile.Outcome.Workload }
	predictions := slices.DeleteFunc(a.Predict(), func(p *profile.Prediction) bool {
		return len(p.Unreadable) == 0 && (!brings(p) || len(progress.Missing) == 0)
	})
	unexplained = slices.Clone(progress.Missing)
	if len(predictions) == 0 {
		return unexplained, nil
	}
	recomputer, err := a.engine.Recomputer(a.ctx, a.target)
	if err != nil {
		return nil, err
	}
	predicted, gaps, err := recomputer.Foresee(predictions)
	a.Gaps = append(a.Gaps, gaps...)
	for _, p := range predicted {
		for _, found := range p.Findings {
			if slices.Contains(transientCodes, found.Code) {
				found.MayClear = "the node may come back, or room come free"
			}
			a.result.Findings = append(a.result.Findings, found)
			unaffected := func(node string) bool { return found.Nodes != nil && !slices.Contains(found.Nodes, node) }
			names := slices.DeleteFunc(slices.Clone(progress.Missing), unaffected)
			if found.Severity == finding.Error && brings(p.Prediction) && len(names) > 0 {
				a.blame(len(a.result.Findings)-1, progress, names)
				unexplained = slices.DeleteFunc(unexplained, func(node string) bool { return slices.Contains(names, node) })
			}
		}
		if summary := p.Summary; summary.Verdict == finding.Blocked || summary.Verdict == finding.Partial {
			if brings(p.Prediction) && len(progress.Missing) > 0 {
				summary = observedCoverage(summary, progress)
			}
			a.result.Workloads = append(a.result.Workloads, summary)
		}
	}
	return unexplained, err
}

// observedCoverage counts a node that has its result as one whose pod was placed.
func observedCoverage(summary finding.Workload, progress *profile.Progress) finding.Workload {
	summary.Wanted, summary.Placed = progress.Total, progress.Total-len(progress.Missing)
	summary.Nodes, summary.MissedNodes = progress.Done, progress.Missing
	if summary.Placed > 0 {
		summary.Verdict = finding.Partial
	}
	return summary
}
