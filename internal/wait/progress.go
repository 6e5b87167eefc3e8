package wait

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
)

// reportProgress gives a line for each workload whose state is news.
func (w *waiter) reportProgress(seen *observation) {
	say := func(object finding.Object, line string) {
		if w.progress[object] != line {
			w.progress[object] = line
			w.Progress(line)
		}
	}
	for _, absent := range seen.selection.Absent {
		say(nameOf(absent.Subject), fmt.Sprintf("waiting for %s to be created", absent.Subject))
	}
	for _, summary := range seen.result.Workloads {
		if !slices.Contains(seen.unfinished, summary.Object) {
			if w.progress[summary.Object] != "" {
				say(summary.Object, fmt.Sprintf("%s is %s", summary, summary.State))
			}
			continue
		}
		line := fmt.Sprintf("waiting for %s: %s", summary, progressOf(summary))
		if cause := worst(seen.result.Findings, summary.Object); cause != nil && cause.Severity != finding.Info {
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
		w.failed[cause.Object] = true
		if w.command.runs() {
			w.Progress(fmt.Sprintf("%s will not run: %s: %s", cause.Object, cause.Code, cause.Message))
		}
	}
}
