package report

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// state is how a cluster, an application or a workload is shown: its verdict, but for what is suppressed.
type state string

const (
	blocked     state = "blocked"
	partial     state = "partial"
	unreachable state = "unchecked"
	unknown     state = "unknown"
	warned      state = "warning"
	known       state = "known"
	ignored     state = "ignored"
	runs        state = "runs"
	// absent is an application that does not go to a cluster, or a pool that a workload has nothing to do with.
	absent state = ""
)

var statesWorstFirst = []state{blocked, partial, unreachable, unknown, warned, known, ignored, runs, absent}

func compareStates(a, b state) int {
	return slices.Index(statesWorstFirst, a) - slices.Index(statesWorstFirst, b)
}

func worse(a, b state) state {
	if compareStates(b, a) < 0 {
		return b
	}
	return a
}

// troubled reports whether somebody should look.
func (s state) troubled() bool { return compareStates(s, warned) <= 0 }

type look struct {
	mark, emoji, meaning string
	paint                Paint
}

var looks = map[state]look{
	blocked:     {"✗", "❌", "blocked", Red},
	partial:     {"◐", "🟠", "runs in part", Red},
	unreachable: {"∅", "🚫", "cluster not checked", Yellow},
	unknown:     {"?", "❓", "unknown", Yellow},
	warned:      {"!", "⚠️", "has warnings", Yellow},
	known:       {"○", "⚪", "known or ignored", Faint},
	ignored:     {"○", "⚪", "known or ignored", Faint},
	runs:        {"✓", "✅", "runs", Green},
	absent:      {"·", "·", "not deployed", Faint},
}

func (s state) mark() string { return looks[s].mark }

// paint is for the verdict of a whole cluster, which is good even with warnings.
func (s state) paint() Paint {
	if s == warned {
		return Green
	}
	return looks[s].paint
}

func stateOfSeverity(severity finding.Severity) state {
	return map[finding.Severity]state{finding.Error: blocked, finding.Warning: warned}[severity]
}

func stateOfSuppression(by finding.Suppressor) state {
	if by == finding.ByBaseline {
		return known
	}
	return ignored
}

// stateOf weighs a verdict with the findings and the gaps that led to it.
func stateOf(verdict finding.Verdict, findings []finding.Finding, gaps []finding.Gap) state {
	shown, excused := runs, false
	for _, found := range findings {
		switch {
		case !found.Stands() && found.Severity == finding.Error:
			shown, excused = worse(shown, stateOfSuppression(found.Suppressed.By)), true
		case found.Stands() && found.Severity == finding.Error && verdict == finding.Partial:
			shown = worse(shown, partial)
		case found.Stands():
			shown = worse(shown, stateOfSeverity(found.Severity))
		}
	}
	for _, gap := range gaps {
		switch {
		case !gap.Blocking || verdict == finding.Runs:
		case gap.Stands():
			shown = worse(shown, unknown)
		default:
			shown, excused = worse(shown, stateOfSuppression(gap.Suppressed.By)), excused || verdict == finding.Unknown
		}
	}
	if !excused {
		return worse(shown, state(verdict))
	}
	return shown
}

func stateOfCluster(c *finding.Cluster) state {
	if c.Error != "" {
		return unreachable
	}
	shown := stateOf(c.Verdict, c.Findings, c.Gaps)
	if c.InDoubt() {
		return worse(shown, unknown)
	}
	return shown
}

func standing(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !f.Stands() })
}
