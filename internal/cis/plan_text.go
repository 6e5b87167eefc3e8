package cis

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// WriteSummary tells a person what the plan covers, and what stands in its way.
func (p *Plan) WriteSummary(w io.Writer, style report.Style, all bool) error {
	out := &page{Page: report.NewPage(w, style), all: all}
	out.Line(out.Painted(report.Bold, p.heading))
	p.writeShapes(out)
	var errors, warnings []nodeCause
	for _, s := range p.scans {
		for _, found := range s.findings {
			if t := (nodeCause{s.Name, causeOf(found, s.Name)}); found.IsError() {
				errors = append(errors, t)
			} else {
				warnings = append(warnings, t)
			}
		}
	}
	out.nodeCauses(report.Red, "✗", "The Job will not run on %s", errors, p.Exception == nil)
	p.writeException(out)
	out.nodeCauses(report.Yellow, "!", "Warnings for %s", warnings, false)
	out.nodeCauses(report.Yellow, "!", "No Job can scan %s", p.skipped, false)
	verdict := p.Verdict()
	out.conclude(p.gaps, p.notes, verdict, string(verdict), p.conclusion())
	return out.Flush()
}

func (p *Plan) writeShapes(out *page) {
	examples, alike := examplesOf(p.scans)
	if len(examples) == 0 {
		return
	}
	slices.SortStableFunc(examples, func(a, b *scan) int { return cmp.Compare(len(alike[b]), len(alike[a])) })
	rows, shown := [][]string{{"JOBS", "NODES", "BENCHMARK", "TARGETS", "TOLERATES"}}, out.shown(len(examples), mostRows)
	for _, example := range examples[:shown] {
		var names []string
		for _, s := range alike[example] {
			names = append(names, s.Name)
		}
		rows = append(rows, []string{
			fmt.Sprint(len(names)), report.NodeList(names), example.benchmark, strings.Join(example.targets(), ","),
			strings.Join(example.taintNames(), " "),
		})
	}
	out.Line()
	out.table(rows)
	if shown < len(examples) {
		out.Line("  and ", prose.Count(len(examples)-shown, "more kind"), " of Job; --all shows them")
	}
}

func (p *Plan) writeException(out *page) {
	exception := p.Exception
	if exception == nil {
		return
	}
	out.Line()
	if exception.Verdict == finding.Blocked || exception.Verdict == finding.Partial {
		out.Line(out.Painted(report.Bold, "This exception removes some of that, though not all:"))
	} else {
		out.Line(out.Painted(report.Bold, "This exception admits the pods, as checking again with it shows:"))
	}
	const whole = 1 << 10
	for _, change := range exception.Changes {
		out.excerpt("  ", 4, change.Summary+" "+change.Cost, whole)
	}
	if !exception.Written {
		out.Line("  To write its files for the cluster's administrator, run this again with --out FOLDER.")
		return
	}
	for _, step := range exception.NextSteps {
		out.excerpt("  ", 2, step.Text, whole)
		for _, command := range step.Commands {
			out.Line("    ", out.Painted(report.Bold, command))
		}
	}
}

func (p *Plan) conclusion() string {
	if len(p.scans) == 0 {
		return "no node can be scanned"
	}
	will := "will"
	if p.Verdict() == finding.Unknown {
		will = "may"
	}
	text := fmt.Sprintf("%s in namespace %s %s reach %d of %s", prose.Count(len(p.scans), "Job"), p.namespace, will, p.reached(),
		prose.Count(len(p.scans)+len(p.skipped)+p.standIns, "node"))
	if p.standIns > 0 {
		text += fmt.Sprintf(", and stand for %d more of their pools", p.standIns)
	}
	return text
}
