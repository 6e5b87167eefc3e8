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
	p := &printer{Style: style, terminal: terminal}
	for i, change := range r.Changes {
		p.change(i+1, change)
	}
	for _, file := range r.Files {
		p.diff(file.Diff)
	}
	if len(r.Files) > 0 {
		p.line()
	}
	p.proof(r)
	for _, unfixed := range r.Unfixed {
		p.line(p.Painted(report.Red, "✗ "), p.Painted(report.Bold, strings.TrimSuffix("No safe fix for "+unfixed.Object.String(), " for  ")+": "+string(unfixed.Code)))
		p.paragraph("    ", 4, unfixed.Message)
		p.paragraph("    ", 4, unfixed.Why+" "+unfixed.Advice)
		p.line()
	}
	for _, offer := range r.Offers {
		text := offer.Summary
		if len(offer.Adds) > 0 {
			text += " That adds " + listed(offer.Adds) + "."
		}
		p.paragraph("Not done, unless you add "+p.Painted(report.Bold, offer.Flag)+":\n    ", 4, text)
		p.line()
	}
	if len(r.Gaps) > 0 {
		p.line(strings.TrimLeft(report.Caveats(r.Gaps, nil, style), "\n"))
	}
	p.steps(r)
	p.line(p.Painted(report.Bold, conclusion(r)))
	_, err := io.WriteString(w, p.out.String())
	return err
}

type printer struct {
	report.Style
	terminal bool
	out      strings.Builder
}

func (p *printer) line(parts ...string) { p.out.WriteString(strings.Join(parts, "") + "\n") }

func (p *printer) paragraph(lead string, indent int, text string) {
	p.line(lead, strings.Join(p.Wrap(text, indent), "\n"+strings.Repeat(" ", indent)))
}

func (p *printer) change(number int, change Change) {
	p.paragraph(fmt.Sprintf("%2d. ", number), 4, change.Summary)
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
	for _, row := range [][2]string{{"For: ", listed(names)}, {"In:  ", where}, {"Cost:", change.Cost}} {
		if paint := report.Faint; row[1] != "" {
			if row[0] == "Cost:" {
				paint = report.Yellow
			}
			p.paragraph("    "+p.Painted(paint, row[0])+" ", 10, row[1])
		}
	}
	p.line()
}

// diff keeps every byte for a pipe. A terminal gets no control character from a file.
func (p *printer) diff(text string) {
	if !p.terminal {
		p.out.WriteString(text)
		return
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsControl)
		if paint, painted := map[byte]report.Paint{'+': report.Green, '-': report.Red, '@': report.Faint}[(line + " ")[0]]; painted {
			p.line(p.Painted(paint, line))
		} else {
			p.line(report.Plain(line))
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
	p.line("Checked again with the change, on ", report.Plain(r.Cluster), ":")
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
		p.line("  ", mark, " ", report.Plain(w.String()+": "+text))
	}
	p.line()
}

func (p *printer) steps(r *Result) {
	next := r.NextSteps
	if len(r.Files) > 0 && !r.Written {
		write := Step{Text: "Write the files: run this again with --write, or pipe it to `git apply`."}
		if slices.ContainsFunc(r.Files, func(file File) bool { return file.Redacted }) {
			write.Text = "Write the files: run this again with --write. The diff hides a Secret's value, so git cannot apply it."
		}
		next = append([]Step{write}, next...)
	}
	if len(next) == 0 {
		return
	}
	p.line("Next:")
	for i, step := range next {
		p.paragraph(fmt.Sprintf("%2d. ", i+1), 4, step.Text)
		for _, command := range step.Commands {
			p.line("      ", p.Painted(report.Bold, command))
		}
	}
	p.line()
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
	done := prose.Count(len(r.Changes), "change") + " in " + prose.Count(len(r.Files), "file") + ", not yet written"
	if r.Written {
		done = strings.Replace(done, "not yet ", "", 1)
	} else if len(r.Files) == 0 {
		done = "the files hold the change already"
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
