package report

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// rootCauses leaves out the findings that are told beneath another's, as its effects.
func rootCauses(findings []finding.Finding) []finding.Finding {
	// A cause that is suppressed is not told, so what follows from it has to speak for itself.
	untold := map[finding.Object]bool{}
	for _, found := range findings {
		before, seen := untold[found.Object]
		untold[found.Object] = !found.Stands() && (before || !seen)
	}
	isEffect := func(f finding.Finding) bool { return f.CausedBy != finding.Object{} && !untold[f.CausedBy] }
	return slices.DeleteFunc(slices.Clone(findings), isEffect)
}

func observedHeadline(w finding.Workload) headline {
	counts := fmt.Sprintf("%d of %s placed", w.Placed, prose.Count(w.Wanted, "pod"))
	if w.Ready != nil && w.Placed > 0 {
		counts += fmt.Sprintf(", %d ready", *w.Ready)
	}
	switch name := w.String(); {
	case w.State == finding.Complete:
		return headline{outcome: name + " is complete"}
	case w.State == finding.Failed:
		return headline{outcome: name + " has failed"}
	case w.Wanted == 0:
		return headline{outcome: name + " makes no pod now"}
	case w.Verdict == finding.Blocked && w.Placed == 0:
		return headline{name + " does not run", counts}
	case w.Verdict == finding.Blocked:
		return headline{name + " is failing", counts}
	case w.Verdict == finding.Partial:
		return headline{name + " runs only in part", counts}
	case w.State != finding.Ready:
		return headline{name + " is not ready", counts}
	case len(w.Nodes) == 0:
		return headline{name + " runs", prose.Count(w.Placed, "pod")}
	default:
		return headline{name + " runs", prose.Count(w.Placed, "pod") + " on " + NodeList(w.Nodes)}
	}
}

// occasion leads into a table of nodes that would otherwise read as today's.
func (p page) occasion(found finding.Finding) {
	if found.AtNextRestart {
		p.Line("    at its next restart:")
	}
}

// observation writes what the cluster has said of a finding, and beneath it what follows from it.
func (p page) observation(subjects []finding.Finding, found finding.Finding) {
	evidence, effects := found.Evidence, found.Effects
	if len(subjects) > 1 {
		evidence, effects = nil, nil
		for _, subject := range subjects {
			evidence, effects = appendNew(evidence, subject.Evidence), appendNew(effects, subject.Effects)
		}
	}
	for _, said := range evidence[:min(len(evidence), mostRows)] {
		p.Paragraph("    "+p.Painted(Faint, "seen:")+" ", 10, said)
	}
	log := found.Log
	if p.Private {
		log = slices.Concat(found.TerminalLog, log)
	} else if found.LogLeftOut != "" {
		p.Paragraph("    ", 4, found.LogLeftOut)
	}
	for _, line := range log {
		p.Line("    ", p.Painted(Faint, "|"), " ", Plain(line))
	}
	for _, effect := range effects[:min(len(effects), mostRows)] {
		p.Paragraph("    → ", 6, effect)
	}
	if len(effects) > mostRows {
		p.Line(fmt.Sprintf("    → and %d more", len(effects)-mostRows))
	}
	if found.MayClear != "" && found.Severity != finding.Info {
		p.Paragraph("    ", 4, "It may clear by itself: "+found.MayClear+".")
	}
}

func appendNew(lines, more []string) []string {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
