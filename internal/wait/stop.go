package wait

import (
	"cmp"
	"slices"
	"time"

	"github.com/willrun/willrun/internal/finding"
)

// gracePeriod is how long a failure must hold, so that the rest of an apply can arrive and the watches agree.
const gracePeriod = 3 * time.Second

// stopReason is why the wait is over.
type stopReason int

const (
	keepWaiting stopReason = iota
	allDone
	workloadFailed
	commandFailed
	timedOut
)

// status is what decides whether the wait is over.
type status struct {
	// commandRuns and late are from before the observation.
	commandRuns, late bool
	commandFailed     bool
	newFailures       []finding.Finding
	// failedEarlier is set if a workload whose failure was announced is still not ready.
	failedEarlier bool
	done          bool
}

func (s status) stopReason() stopReason {
	switch {
	case !s.commandRuns && s.commandFailed:
		return commandFailed
	case len(s.newFailures) > 0 || !s.commandRuns && s.failedEarlier:
		return workloadFailed
	case !s.commandRuns && s.done:
		return allDone
	case s.late:
		return timedOut
	}
	return keepWaiting
}

type failure struct {
	object finding.Object
	code   finding.Code
}

// newFailures returns the failures that will not clear and have held for the grace period, one for each object.
func (w *waiter) newFailures(seen *observation, commandRuns bool) []finding.Finding {
	var causes []finding.Finding
	since := map[failure]time.Time{}
	for _, found := range seen.result.Findings {
		if found.Severity != finding.Error || found.MayClear != "" {
			continue
		}
		// What was broken before the command began may be what it is about to mend.
		if workload := seen.workload(found.Object); commandRuns && (workload == nil || !w.isNew(*workload)) {
			continue
		}
		key := failure{found.Object, found.Code}
		since[key] = cmp.Or(w.failingSince[key], seen.begun)
		summary := seen.summary(found.Object)
		final := summary != nil && summary.State == finding.Failed
		lasting := seen.begun.Sub(since[key]) >= gracePeriod
		known := w.failed[found.Object] || slices.ContainsFunc(causes, about(found.Object))
		if (final || lasting) && !known {
			causes = append(causes, found)
		}
	}
	w.failingSince = since
	for _, summary := range seen.result.Workloads {
		if !slices.Contains(seen.unfinished, summary.Object) {
			delete(w.failed, summary.Object) // The command has mended it.
		}
	}
	return causes
}

func about(object finding.Object) func(finding.Finding) bool {
	return func(found finding.Finding) bool { return found.Object == object }
}
