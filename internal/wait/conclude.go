package wait

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
)

// tell gives a line for each workload whose state is news.
func (w *waiter) tell(l *look) {
	say := func(about finding.Object, line string) {
		if w.told[about] != line {
			w.told[about] = line
			w.Progress(line)
		}
	}
	for _, absent := range l.selection.Absent {
		say(nameOf(absent.Subject), fmt.Sprintf("waiting for %s to be created", absent.Subject))
	}
	for _, summary := range l.result.Workloads {
		if !slices.Contains(l.unfinished, summary.Object) {
			if w.told[summary.Object] != "" {
				say(summary.Object, fmt.Sprintf("%s is %s", summary, summary.State))
			}
			continue
		}
		line := fmt.Sprintf("waiting for %s: %s", summary, progressOf(summary))
		if cause := worst(l.result.Findings, summary.Object); cause != nil && cause.Severity != finding.Info {
			line += "; " + cause.Message
		}
		say(summary.Object, line)
	}
}

func nameOf(subject diagnose.Subject) finding.Object {
	if subject.Kind == "" {
		return finding.Object{Kind: namespaceKind.Kind, Name: subject.Namespace}
	}
	return finding.Object(subject)
}

func progressOf(summary finding.Workload) string {
	switch {
	case summary.State == finding.Failed:
		return "it has failed"
	case summary.State == finding.Idle:
		return "it has no pod to run"
	case summary.State == finding.Ready && slices.Contains([]string{"Job", "CronJob", "Pod"}, summary.Kind):
		return "it runs"
	case summary.Ready == nil:
		return "it is not ready"
	case summary.State == finding.Ready:
		return "its pods are ready, and its rollout has not ended"
	default:
		return fmt.Sprintf("%d of %d ready", *summary.Ready, summary.Wanted)
	}
}

func worst(findings []finding.Finding, object finding.Object) *finding.Finding {
	var worst *finding.Finding
	for i, found := range findings {
		if found.Object == object && (worst == nil || finding.CompareSeverities(found.Severity, worst.Severity) < 0) {
			worst = &findings[i]
		}
	}
	return worst
}

// announce gives the cause at once where a command runs, since the report must wait for its end.
func (w *waiter) announce(causes []finding.Finding) {
	for _, cause := range causes {
		if w.doomed[cause.Object] = true; w.command.runs() {
			w.Progress(fmt.Sprintf("%s will not run: %s: %s", cause.Object, cause.Code, cause.Message))
		}
	}
}

// conclude makes the report of the last look, and of what has been removed before it.
func (w *waiter) conclude(l *look, why ending) *finding.Cluster {
	result := l.result
	for _, gone := range w.vanished(l) {
		if why != allDone && (why != doomed || w.doomed[gone.summary.Object]) {
			result.Workloads, result.Findings = append(result.Workloads, gone.summary), append(result.Findings, gone.findings...)
			result.Notes = append(result.Notes, fmt.Sprintf("%s has been removed, and is shown as it was last seen.", gone.summary))
		}
	}
	switch why {
	case commandFailed:
		result.Findings = append(result.Findings, finding.Finding{
			Code: finding.CommandFailed, Severity: finding.Error, Stage: finding.Run, Message: fmt.Sprintf("%s ended with %s", w.command.name(), w.command.err),
		})
	case timedOut:
		w.explainTimeout(l)
	case allDone:
		if len(result.Workloads) == 0 && w.command != nil {
			result.Notes = append(result.Notes, "No workload that was made or changed while "+w.command.name()+" ran is left.")
		}
	}
	if w.command.runs() {
		result.Notes = append(result.Notes, "willrun has stopped "+w.command.name()+".")
	}
	// Whether a rule would refuse the next pod is no longer the question.
	for i := range result.Gaps {
		result.Gaps[i].Blocking = result.Gaps[i].Blocking && (why != allDone || slices.Contains(l.selection.Gaps, result.Gaps[i]))
	}
	for i, summary := range result.Workloads {
		if summary.Verdict == finding.Unknown && why == allDone {
			result.Workloads[i].Verdict = finding.Runs
		}
	}
	result.Finish()
	return result
}

// explainTimeout gives an error to everything that is still waited for. What might have cleared and has not is that error.
func (w *waiter) explainTimeout(l *look) {
	result := l.result
	add := func(object finding.Object, format string, args ...any) {
		result.Findings = append(result.Findings, finding.Finding{
			Code: finding.TimedOut, Severity: finding.Error, Stage: finding.Run, Object: object, Message: fmt.Sprintf(format, args...),
		})
	}
	for _, absent := range l.selection.Absent {
		add(nameOf(absent.Subject), "after %s %s", w.Timeout, absent)
	}
	for _, name := range l.unfinished {
		index := slices.IndexFunc(result.Workloads, func(summary finding.Workload) bool { return summary.Object == name })
		cause := worst(result.Findings, name)
		if at := slices.IndexFunc(result.Findings, func(f finding.Finding) bool { return f.Object == name && f.MayClear != "" }); at >= 0 && cause.Severity != finding.Error {
			cause = &result.Findings[at]
		}
		switch {
		case cause != nil && (cause.Severity == finding.Error || cause.MayClear != ""):
			cause.Severity, cause.Effects = finding.Error, append(cause.Effects, fmt.Sprintf("%s was not ready after %s", name, w.Timeout))
		case index >= 0:
			add(name, "after %s: %s", w.Timeout, progressOf(result.Workloads[index]))
		default:
			add(name, "it was not ready after %s", w.Timeout)
		}
		if index >= 0 && finding.CompareVerdicts(result.Workloads[index].Verdict, finding.Partial) > 0 {
			result.Workloads[index].Verdict = finding.Blocked
			if *result.Workloads[index].Ready > 0 {
				result.Workloads[index].Verdict = finding.Partial
			}
		}
	}
	switch {
	case w.command.runs():
		add(finding.Object{}, "%s still ran after %s", w.command.name(), w.Timeout)
	case len(l.selection.Absent)+len(l.unfinished) > 0:
	case len(result.Workloads) == 0:
		add(finding.Object{}, "after %s there is no workload to wait for", w.Timeout)
	default:
		add(finding.Object{}, "after %s the workloads are ready, and their work is not done", w.Timeout)
	}
}
