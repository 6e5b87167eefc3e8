package wait

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
)

// say tells a line once. A crash loop goes through the same states again and again.
func (w *waiter) say(line string) {
	if !w.said[line] {
		w.said[line] = true
		w.Progress(line)
	}
}

// reportProgress gives a line for each workload whose state is news.
func (w *waiter) reportProgress(seen *observation) {
	for _, absent := range seen.selection.Absent {
		w.mentioned[nameOf(absent.Subject)] = true
		w.say(fmt.Sprintf("waiting for %s to be created", absent.Subject))
	}
	for _, summary := range seen.result.Workloads {
		switch {
		case seen.unsettled[summary.Object]:
			w.say(fmt.Sprintf("waiting for %s: its pods are ready, and must stay ready for at least %s", summary, w.Settle))
		case slices.Contains(seen.unfinished, summary.Object):
			w.reportUnfinished(summary, worst(seen.result.Findings, summary.Object))
		case w.mentioned[summary.Object]:
			w.say(fmt.Sprintf("%s is %s", summary, summary.State))
		default:
			continue
		}
		w.mentioned[summary.Object] = true
	}
}

func (w *waiter) reportUnfinished(summary finding.Workload, cause *finding.Finding) {
	line := fmt.Sprintf("waiting for %s: %s", summary, progressOf(summary))
	if cause == nil || cause.Severity == finding.Info {
		w.say(line)
		return
	}
	// The kubelet words the same cause anew at each try, with another sandbox's ID or another folder's time.
	if news := fmt.Sprint(line, "\x00", cause.Code, cause.Field, cause.Severity); !w.said[news] {
		w.said[news] = true
		w.say(line + "; " + cause.Message)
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
			w.say(fmt.Sprintf("%s will not run: %s: %s", cause.Object, cause.Code, cause.Message))
		}
	}
}
