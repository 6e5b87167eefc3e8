package fix

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// Text writes the result for a person. No line but the diff's starts as a diff's does, so `git apply` takes it whole.
func Text(w io.Writer, r *Result, style report.Style, terminal bool) error {
	p := &printer{Page: report.NewPage(w, style), terminal: terminal}
	for i, change := range r.Changes {
		p.change(i+1, change)
	}
	for _, file := range r.Files {
		p.diff(file.Diff)
	}
	if len(r.Files) > 0 {
		p.Line()
	}
	p.proof(r)
	for _, unfixed := range r.Unfixed {
		heading := "No safe fix"
		if unfixed.Object != (finding.Object{}) {
			heading += " for " + unfixed.Object.String()
		}
		p.Line(p.Painted(report.Red, "✗ "), p.Painted(report.Bold, heading+": "+string(unfixed.Code)))
		p.Paragraph("    ", 4, unfixed.Message)
		p.Paragraph("    ", 4, unfixed.Why+" "+unfixed.Advice)
		p.Line()
	}
	for _, offer := range r.Offers {
		text := offer.Summary
		if len(offer.Adds) > 0 {
			text += " That adds " + listed(offer.Adds) + "."
		}
		p.Paragraph("Not done, unless you add "+p.Painted(report.Bold, offer.Flag)+":\n    ", 4, text)
		p.Line()
	}
	if len(r.Gaps) > 0 {
		p.Line(strings.TrimLeft(report.Caveats(r.Gaps, nil, style), "\n"))
	}
	p.steps(r)
	p.Line(p.Painted(report.Bold, conclusion(r)))
	return p.Flush()
}

type printer struct {
	report.Page
	terminal bool
}

func (p *printer) change(number int, change Change) {
	p.Paragraph(fmt.Sprintf("%2d. ", number), 4, change.Summary)
	var names []string
	for _, object := range change.Objects {
		names = append(names, object.String())
	}
	where := listed(change.Files)
	if len(change.Values) > 0 {
		where += ": " + listed(change.Values)
	} else if change.Target == ToPatch {
		where += ", as a patch"
	}
	row := func(paint report.Paint, label, text string) {
		if text != "" {
			p.Paragraph("    "+p.Painted(paint, label)+" ", 10, text)
		}
	}
	row(report.Faint, "For: ", listed(names))
	row(report.Faint, "In:  ", where)
	row(report.Faint, "Also:", spelledEffects(change.AlsoChanges))
	row(report.Yellow, "Cost:", change.Cost)
	p.Line()
}

// diff keeps every byte for a pipe. A terminal gets no control character from a file.
func (p *printer) diff(text string) {
	if !p.terminal {
		p.Verbatim(text)
		return
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsControl)
		if paint, painted := map[byte]report.Paint{'+': report.Green, '-': report.Red, '@': report.Faint}[(line + " ")[0]]; painted {
			p.Verbatim(p.Painted(paint, line) + "\n")
		} else {
			p.Verbatim(report.Plain(line) + "\n")
		}
	}
}

// tally counts a pod that gets a new node as placed, and a pool with no node yet as one.
func tally(w finding.Workload) string {
	if w.Kind == "DaemonSet" {
		reached := w.Placed + len(w.NodePools)
		return fmt.Sprintf("%d of %d", reached, w.Wanted+len(w.MissedNodes)+len(w.NodePools)+len(w.MissedNodePools))
	}
	return fmt.Sprintf("%d of %d", w.Placed+w.AwaitingNodes, w.Wanted)
}

func (p *printer) proof(r *Result) {
	moved := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Progress) bool {
		return w.Before != nil && w.Before.Verdict == w.Verdict && tally(*w.Before) == tally(w.Workload)
	})
	if len(r.Changes) == 0 || len(moved) == 0 {
		return
	}
	p.Line("Checked again with the change, on ", report.Plain(r.Cluster), ":")
	for _, w := range moved {
		mark, text := p.Painted(report.Green, "✓"), "new, "+tally(w.Workload)
		if w.Before != nil {
			unit := "pods"
			if w.Kind == "DaemonSet" || len(w.Before.MissedNodes) > 0 {
				unit = "nodes"
			}
			if w.Kind == "DaemonSet" && len(w.Before.NodePools)+len(w.Before.MissedNodePools) > 0 {
				unit = "nodes and empty pools"
			}
			text = fmt.Sprintf("%s %s, now %s", tally(*w.Before), unit, tally(w.Workload))
		}
		if w.AwaitingNodes > 0 {
			text += fmt.Sprintf(", %d of them on new nodes", w.AwaitingNodes)
		}
		if w.Verdict != finding.Runs {
			mark, text = p.Painted(report.Yellow, "!"), text+", and still "+string(w.Verdict)
		}
		p.Line("  ", mark, " ", report.Plain(w.String()+": "+text))
	}
	p.Line()
}

func (p *printer) steps(r *Result) {
	next := r.NextSteps
	if len(r.Files) > 0 && !r.Written {
		write := Step{Text: "Write the files: run this again with --write, or pipe it to `git apply`."}
		if slices.ContainsFunc(r.Files, func(file File) bool { return file.UnidiffZero }) {
			write.Text = "Write the files: run this again with --write, or pipe it to `git apply --unidiff-zero`."
		}
		if slices.ContainsFunc(r.Files, func(file File) bool { return file.Redacted && !file.UnidiffZero }) {
			write.Text = "Write the files: run this again with --write. The diff hides a secret, so git cannot apply it."
		}
		if len(r.inTheWay) > 0 {
			write.Text = "The files cannot be written yet: " + lossAdvice(r.inTheWay) + "."
		}
		next = append([]Step{write}, next...)
	}
	if len(next) == 0 {
		return
	}
	p.Line("Next:")
	for i, step := range next {
		p.Paragraph(fmt.Sprintf("%2d. ", i+1), 4, step.Text)
		for _, command := range step.Commands {
			p.Line("      ", p.Painted(report.Bold, command))
		}
	}
	p.Line()
}

// Errors counts those that remain.
func (r *Result) Errors() (count int) {
	for _, unfixed := range r.Unfixed {
		if unfixed.IsError() {
			count++
		}
	}
	return count
}

func conclusion(r *Result) string {
	done := prose.Count(len(r.Changes), "change") + " in " + prose.Count(len(r.Files), "file")
	switch {
	case r.Written:
		done += ", written"
	case len(r.Files) == 0:
		done = "the files hold the change already"
	default:
		done += ", not yet written"
	}
	switch {
	case r.Errors() > 0 && len(r.Changes) > 0:
		return fmt.Sprintf("partly fixed: %s; %s left", done, prose.Count(r.Errors(), "error"))
	case r.Errors() > 0:
		return "not fixed: " + prose.Count(r.Errors(), "error")
	case len(r.Changes) == 0:
		done = "nothing to fix"
	default:
		done = "fixed: " + done
	}
	if r.Verdict == finding.Unknown {
		done += "; something that could refuse the pods was not checked"
	}
	return done
}
