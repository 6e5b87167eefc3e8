package audit

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// limits say how many of each the summary names.
type limits struct{ namespaces, workloads, reasons, clean int }

var (
	brief = limits{namespaces: 3, workloads: 2, reasons: 3, clean: 12}
	full  = limits{math.MaxInt, math.MaxInt, math.MaxInt, math.MaxInt}
)

type page struct {
	report.Page
	limits
	// shortened is set once something has been left out.
	shortened bool
}

// WriteText writes a summary by constraint, namespace and workload. Without all it names only the most affected.
func (r *Report) WriteText(to io.Writer, style report.Style, all bool) error {
	p := &page{Page: report.NewPage(to, style), limits: brief}
	if all {
		p.limits = full
	}
	heading := fmt.Sprintf("%s · %s · %s", r.Cluster, prose.Count(len(r.Constraints), "constraint"), prose.Count(r.Objects, "object"))
	p.Line(p.Painted(report.Bold, heading))
	violated := slices.DeleteFunc(slices.Clone(r.Constraints), func(c *Constraint) bool { return c.Total() == 0 })
	slices.SortStableFunc(violated, func(a, b *Constraint) int { return cmp.Or(b.denied-a.denied, b.Total()-a.Total()) })
	for _, c := range violated {
		p.constraint(c)
	}
	p.unviolated(r)
	for _, found := range r.Findings {
		p.Line()
		p.Paragraph(p.Painted(report.Yellow, "!")+" ", 2, string(found.Code)+": "+found.Message)
		p.Paragraph("  "+p.Painted(report.Green, "Fix:")+" ", 7, found.Advice)
	}
	notes := slices.Clip(r.Notes)
	if len(r.Constraints) == 0 {
		notes = append(notes, "There is no policy to audit. Try one with --assume, or use --pod-security baseline.")
	}
	if p.shortened {
		notes = append(notes, "--all names every workload, and -o json every violation.")
	}
	p.Verbatim(report.Caveats(r.Gaps, notes, style))
	p.Line()
	p.summary(r, violated)
	return p.Flush()
}

// cut returns the items to name. It never leaves out a single one, since saying so takes a line too.
func cut[T any](p *page, items []T, most int) (named, others []T) {
	if len(items)-1 <= most {
		return items, nil
	}
	p.shortened = true
	return items[:most], items[most:]
}

func (p *page) constraint(c *Constraint) {
	mark := p.Painted(report.Yellow, "!")
	if c.denied > 0 {
		mark = p.Painted(report.Red, "✗")
	}
	p.Line()
	p.Line(mark, " ", p.Painted(report.Bold, c.String()), " (", c.Action, "): ", prose.Count(c.Total(), "violation"))
	if c.Azure != nil {
		p.Paragraph("  ", 2, c.Azure.String())
	}
	namespaces, others := cut(p, c.namespaces(), p.namespaces)
	for _, namespace := range namespaces {
		count := prose.Count(c.byNamespace[namespace].count, "violation")
		p.Line("  ", p.Painted(report.Bold, cmp.Or(namespace, "no namespace")), p.Painted(report.Faint, ": "+count))
		workloads, more := cut(p, c.byNamespace[namespace].workloads(), p.workloads)
		for _, workload := range workloads {
			p.workload(workload)
		}
		if len(more) > 0 {
			p.Line("    and ", prose.Count(len(more), "more workload"))
		}
	}
	violations := 0
	for _, namespace := range others {
		violations += c.byNamespace[namespace].count
	}
	if violations > 0 {
		p.Line("  and ", prose.Count(violations, "violation"), " in ", prose.Count(len(others), "more namespace"))
	}
}

func (p *page) workload(w *workloadSummary) {
	pods := ""
	if w.pods > 0 {
		pods = p.Painted(report.Faint, ", "+prose.Count(w.pods, "pod"))
	}
	p.Line("    ", report.Plain(w.Kind+" "+w.Name), pods)
	reasons, more := cut(p, w.reasons, p.reasons)
	for _, reason := range reasons {
		p.Paragraph("      ", 8, reason)
	}
	if len(more) > 0 {
		p.Line("      and ", prose.Count(len(more), "more reason"))
	}
}

// unviolated lists the constraints with no violation, but for those that a gap leaves in doubt.
func (p *page) unviolated(r *Report) {
	clean, more := cut(p, slices.DeleteFunc(slices.Clone(r.Constraints), func(c *Constraint) bool {
		return c.Total() > 0 || r.doubt(c) != ""
	}), p.clean)
	if len(clean) > 0 {
		p.Line()
	}
	for _, c := range clean {
		p.Line(p.Painted(report.Green, "✓"), " ", report.Plain(c.String()), p.Painted(report.Faint, " ("+c.Action+")"))
	}
	if len(more) > 0 {
		p.Line(p.Painted(report.Green, "✓"), " and ", prose.Count(len(more), "more constraint"))
	}
}

func (p *page) summary(r *Report, violated []*Constraint) {
	paint := report.Green
	switch verdict := r.Verdict(); {
	case verdict == finding.Blocked:
		paint = report.Red
	case verdict == finding.Unknown || len(violated) > 0:
		paint = report.Yellow
	}
	p.Line(p.Painted(paint, r.summary()))
}
