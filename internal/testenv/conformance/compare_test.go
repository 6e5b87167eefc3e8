package conformance_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/conformance"
)

func (r *run) disagree(format string, args ...any) {
	r.disagreements = append(r.disagreements, fmt.Sprintf(format, args...))
}

// failingStages returns, in order, the stages at which a report has an error about an object.
func failingStages(report *finding.Cluster, object finding.Object) []finding.Stage {
	return slices.DeleteFunc(slices.Clone(finding.Stages), func(stage finding.Stage) bool {
		return !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
			return f.Severity == finding.Error && f.Object == object && f.Stage == stage
		})
	})
}

// comparePrediction holds what check said against what happened.
func (r *run) comparePrediction(s *state) {
	verdict := finding.Runs
	for _, object := range r.Input {
		name := nameOf(object)
		stages := failingStages(r.predicted, name)
		if refusal := r.refused[name]; refusal != "" {
			verdict = finding.Blocked
			r.failures = append(r.failures, finding.Apply)
			if !slices.Contains(stages, finding.Apply) {
				r.disagree("check lets %s through, and the API server says: %s", name, refusal)
			}
			if !conformance.IsWorkload(name.Kind) {
				continue
			}
			r.verdicts = append(r.verdicts, finding.Blocked)
			if w := workloadIn(r.predicted, name); w.Verdict != finding.Blocked || w.Placed > 0 {
				r.disagree("check says %+v of a workload that the API server refuses", w)
			}
		} else if conformance.IsWorkload(name.Kind) {
			o := s.outcomeOf(object)
			verdict = slices.MinFunc([]finding.Verdict{verdict, o.verdict()}, finding.CompareVerdicts)
			r.verdicts, r.failures = append(r.verdicts, o.verdict()), slices.AppendSeq(r.failures, maps.Keys(o.stages))
			r.compareWorkload("check", r.predicted, name, o)
		} else if len(stages) > 0 {
			r.disagree("check refuses %s, which the API server accepts", name)
		}
	}
	if r.predicted.Verdict != verdict && len(r.disagreements) == 0 {
		r.disagree("check's verdict is %s, and the real one %s", r.predicted.Verdict, verdict)
	}
}

func workloadIn(report *finding.Cluster, name finding.Object) finding.Workload {
	if index := slices.IndexFunc(report.Workloads, func(w finding.Workload) bool { return w.Object == name }); index >= 0 {
		return report.Workloads[index]
	}
	return finding.Workload{}
}

func (r *run) compareWorkload(command string, report *finding.Cluster, name finding.Object, o outcome) {
	w, stages := workloadIn(report, name), failingStages(report, name)
	if command == "why" {
		// It sees the pods that stay on nodes tainted since, and so does not count those nodes as missed.
		o.missed -= o.lingering
		if o.lingering > 0 {
			o.nodes, o.keepsRunning = nil, true
		}
	}
	if o.uncounted {
		o.wanted, o.missed = max(w.Wanted, o.wanted), len(w.MissedNodes)
	}
	agrees := w.Verdict == o.verdict() && w.Wanted == o.wanted && w.Placed == o.placed && len(w.MissedNodes) == o.missed &&
		(o.nodes == nil || slices.Equal(w.Nodes, o.nodes))
	// Kubernetes stops at the first blocker and willrun goes on, so it may name later stages too, but never an earlier one.
	if len(o.stages) > 0 {
		_, pending := o.stages[finding.Schedule]
		// An ordered set that waits for an earlier pod has not yet sent the next, which newer rules may refuse.
		untried := o.heldBack || pending && name.Kind == "StatefulSet" && slices.Contains(r.Traits, "upgrade")
		agrees = agrees && len(stages) > 0 && (o.stages[stages[0]] != "" || untried && stages[0] != finding.Apply) &&
			(!pending || slices.Contains(stages, finding.Schedule) || o.stages[finding.Create] != "")
	} else if slices.Contains(stages, finding.Apply) {
		agrees = false
	}
	if !agrees {
		r.disagree("%s: %s says %s, %d of %d placed on %v, %d missed, failing at %v; it is %s, %d of %d placed on %v, %d missed, "+
			"failing at %v",
			name, command, w.Verdict, w.Placed, w.Wanted, w.Nodes, len(w.MissedNodes), stages, o.verdict(), o.placed,
			o.wanted, o.nodes, o.missed, o.stages)
	}
}
