package wait

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// conclude makes the report of the last observation, and of what has been removed before it.
func (w *waiter) conclude(seen *observation, reason stopReason) *finding.Cluster {
	result := seen.result
	for _, gone := range w.removed(seen) {
		if reason == allDone || reason == workloadFailed && !w.failed[gone.summary.Object] {
			continue
		}
		result.Workloads = append(result.Workloads, gone.summary)
		result.Findings = append(result.Findings, gone.findings...)
		result.Notes = append(result.Notes, fmt.Sprintf("%s has been removed, and is shown as it was last seen.", gone.summary))
	}
	switch reason {
	case commandFailed:
		seen.addError(finding.CommandFailed, finding.Object{}, "%s ended with %s", w.command.name(), w.command.err)
	case timedOut:
		w.explainTimeout(seen)
	case allDone:
		seen.clearDoubts()
		if len(result.Workloads) == 0 && w.command != nil {
			result.Notes = append(result.Notes, "No workload that was made or changed while "+w.command.name()+" ran is left.")
		}
	}
	if w.command.runs() {
		result.Notes = append(result.Notes, "willrun has stopped "+w.command.name()+".")
	}
	result.Finish()
	return result
}

func (o *observation) addError(code finding.Code, object finding.Object, format string, args ...any) {
	o.result.Findings = append(o.result.Findings, finding.Finding{
		Code: code, Severity: finding.Error, Stage: finding.Run, Object: object, Message: fmt.Sprintf(format, args...),
	})
}

// clearDoubts is for when all is ready: whether a rule would refuse the next pod is then no longer the question.
// Only what hides a workload or an outcome still blocks.
func (o *observation) clearDoubts() {
	for i, gap := range o.result.Gaps {
		o.result.Gaps[i].Blocking = gap.Blocking && slices.Contains(o.selection.Gaps, gap)
	}
	for i, summary := range o.result.Workloads {
		if summary.Verdict == finding.Unknown {
			o.result.Workloads[i].Verdict = finding.Runs
		}
	}
}

// explainTimeout gives an error to everything that is still waited for.
func (w *waiter) explainTimeout(seen *observation) {
	for _, absent := range seen.selection.Absent {
		seen.addError(finding.TimedOut, nameOf(absent.Subject), "after %s %s", w.Timeout, absent)
	}
	for _, name := range seen.unfinished {
		w.explainUnfinished(seen, name)
	}
	for _, summary := range seen.result.Workloads {
		if seen.unsettled[summary.Object] && seen.onlySettles() && !w.command.runs() {
			w.explainUnfinished(seen, summary.Object)
		}
	}
	switch {
	case w.command.runs():
		seen.addError(finding.TimedOut, finding.Object{}, "%s still ran after %s", w.command.name(), w.Timeout)
	case len(seen.selection.Absent)+len(seen.unfinished)+len(seen.unsettled) > 0:
	case len(seen.result.Workloads) == 0:
		seen.addError(finding.TimedOut, finding.Object{}, "after %s there is no workload to wait for", w.Timeout)
	default:
		seen.addError(finding.TimedOut, finding.Object{}, "after %s the workloads are ready, and their work is not done", w.Timeout)
	}
}

func (w *waiter) explainUnfinished(seen *observation, name finding.Object) {
	summary := seen.summary(name)
	switch cause := causeOfTimeout(seen.result.Findings, name); {
	case cause != nil:
		cause.Severity = finding.Error
		cause.Effects = append(cause.Effects, fmt.Sprintf("%s was not ready after %s", name, w.Timeout))
	case seen.unsettled[name]:
		seen.addError(finding.TimedOut, name, "after %s its pods are ready, but they have not stayed ready for long enough", w.Timeout)
	case summary != nil:
		seen.addError(finding.TimedOut, name, "after %s: %s", w.Timeout, progressOf(*summary))
	default:
		seen.addError(finding.TimedOut, name, "it was not ready after %s", w.Timeout)
	}
	if summary == nil || finding.CompareVerdicts(summary.Verdict, finding.Partial) <= 0 {
		return
	}
	summary.Verdict = finding.Blocked
	if summary.Ready != nil && *summary.Ready > 0 {
		summary.Verdict = finding.Partial
	}
}

// causeOfTimeout returns an object's error, or else what might have cleared and has not, or nil.
func causeOfTimeout(findings []finding.Finding, object finding.Object) *finding.Finding {
	if cause := worst(findings, object); cause != nil && cause.Severity == finding.Error {
		return cause
	}
	for i, found := range findings {
		if found.Object == object && found.MayClear != "" {
			return &findings[i]
		}
	}
	return nil
}
