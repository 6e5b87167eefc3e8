package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/willrun/willrun/internal/finding"
)

// Text is for reading, so it names only so many of each. JSON has them all.
const (
	mostSubjects  = 6
	mostRows      = 8
	mostNodeWidth = 40
	mostRunning   = 12
)

// Text writes a report for a person.
func Text(w io.Writer, report finding.Report, style Style) error {
	var out strings.Builder
	for i, cluster := range report.Clusters {
		if i > 0 {
			out.WriteString("\n\n")
		}
		page{&out, style, cluster}.write()
	}
	_, err := io.WriteString(w, out.String())
	return err
}

type page struct {
	out *strings.Builder
	Style
	cluster *finding.Cluster
}

func (p page) line(parts ...string) {
	p.out.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// paragraph wraps text after a lead, which is given as it is to be printed and with its width.
func (p page) paragraph(lead string, indent int, text string) {
	for _, line := range p.Wrap(text, indent) {
		p.line(lead, line)
		lead = strings.Repeat(" ", indent)
	}
}

func (p page) write() {
	release := strings.Split(p.cluster.KubernetesVersion, ".")
	p.line(p.Painted(Bold, fmt.Sprintf("%s · Kubernetes %s · %s", p.cluster.Name, strings.Join(release[:min(2, len(release))], "."), Count(p.cluster.NodeCount, "node"))))
	for _, section := range sections(rootCauses(p.cluster.Findings)) {
		p.line()
		p.section(section)
	}
	p.untroubled(finding.Unknown, p.Painted(Yellow, "?"), "may run, unless something unchecked refuses it")
	p.untroubled(finding.Runs, p.Painted(Green, "✓"), "will run")
	p.caveats()
	p.line()
	p.summary()
}

// Caveats returns the part of a text report that tells gaps and notes.
func Caveats(gaps []finding.Gap, notes []string, style Style) string {
	var out strings.Builder
	page{&out, style, &finding.Cluster{Gaps: gaps, Notes: notes}}.caveats()
	return out.String()
}

func (p page) caveats() {
	p.gaps()
	if len(p.cluster.Notes) > 0 {
		p.line()
	}
	for _, note := range p.cluster.Notes {
		for _, line := range p.Wrap(note, 0) {
			p.line(p.Painted(Faint, line))
		}
	}
}

func (p page) mark(severity finding.Severity) string {
	switch severity {
	case finding.Error:
		return p.Painted(Red, "✗")
	case finding.Warning:
		return p.Painted(Yellow, "!")
	default:
		return p.Painted(Faint, "·")
	}
}

func (p page) section(s *section) {
	for i, subject := range s.subjects {
		if i == mostSubjects-1 && len(s.subjects) > mostSubjects {
			p.line(p.mark(s.severity()), fmt.Sprintf(" and %d more objects", len(s.subjects)-i))
			break
		}
		p.line(p.mark(s.severity()), " ", p.Painted(Bold, p.headline(subject)))
	}
	for i, found := range s.findings {
		if i > 0 {
			p.line()
		}
		code := string(found.Code)
		if found.Severity != s.severity() {
			code += " (" + string(found.Severity) + ")"
		}
		p.line("  ", p.Painted(Faint, where(found.Location, len(s.subjects)-1)), p.Painted(Bold, code))
		if len(found.Reasons) == 0 || found.Code == finding.RolloutStuck {
			p.paragraph("    ", 4, found.Message)
		} else {
			p.occasion(found)
			p.table(found.Reasons)
		}
		p.observation(s, found)
		sameAsNext := i+1 < len(s.findings) && fixLine(s.findings[i+1]) == fixLine(found)
		if found.Severity != finding.Info && !sameAsNext {
			p.paragraph("  "+p.Painted(Green, "Fix:")+" ", 7, fixLine(found))
		}
	}
}

// fixLine is the change that `willrun fix` would try, or else the advice.
func fixLine(found finding.Finding) string {
	if found.Fix == "" {
		return found.Advice
	}
	return found.Fix + " `willrun fix` shows the change."
}

func where(location finding.Location, others int) string {
	place := location.File
	if location.Line > 0 {
		place += fmt.Sprintf(":%d", location.Line)
	}
	if place != "" && others > 0 {
		place += fmt.Sprintf(" and %d more", others)
	}
	if place == "" {
		return ""
	}
	return place + "  "
}

func (p page) headline(found finding.Finding) string {
	if found.Object == (finding.Object{}) {
		entry, _ := finding.Lookup(found.Code)
		return strings.TrimSuffix(entry.Summary, ".")
	}
	name := found.Object.String()
	index := slices.IndexFunc(p.cluster.Workloads, func(w finding.Workload) bool { return w.Object == found.Object })
	if index < 0 {
		if found.Severity == finding.Error && found.Stage == finding.Apply {
			return name + " is refused"
		}
		return name
	}
	workload := p.cluster.Workloads[index]
	if p.cluster.Observed {
		return observedHeadline(workload)
	}
	name = title(workload)
	outcomes := map[finding.Verdict]string{
		finding.Blocked: "will not run", finding.Partial: "will run only in part", finding.Unknown: "may run", finding.Runs: "will run",
	}
	headline := fmt.Sprintf("%s %s: %d of %d pods placed", name, outcomes[workload.Verdict], workload.Placed, workload.Wanted)
	switch {
	case workload.Wanted == 0:
		return name + " makes no pod"
	case workload.CreatedBy != "" && workload.Verdict == finding.Runs && workload.Placed < workload.Wanted:
		return strings.Replace(headline, " will run:", " may not run:", 1)
	case workload.Verdict == finding.Blocked && workload.Placed > 0:
		return headline + ", and none starts"
	default:
		return headline
	}
}

func title(workload finding.Workload) string {
	if workload.CreatedBy == "" {
		return workload.String()
	}
	return workload.String() + " (made by " + workload.CreatedBy + ")"
}

func (p page) table(groups []finding.NodeReasons) {
	var names []string
	width := 0
	for _, group := range groups[:min(len(groups), mostRows)] {
		names = append(names, Plain(nodeList(group.Nodes)))
		width = max(width, utf8.RuneCountInString(names[len(names)-1]))
	}
	for i, name := range names {
		for _, reason := range groups[i].Reasons {
			p.paragraph(fmt.Sprintf("    %-*s   ", width, name), width+7, reason)
			name = ""
		}
	}
	others := 0
	for _, group := range groups[len(names):] {
		others += len(group.Nodes)
	}
	if others > 0 {
		p.line("    and ", Count(others, "more node"), "; -o json has their reasons")
	}
}

// nodeList names as many nodes as fit a table's column, and counts the rest.
func nodeList(nodes []string) string {
	list := nodes[0]
	for i, node := range nodes[1:] {
		if len(list)+1+len(node) > mostNodeWidth {
			return fmt.Sprintf("%s +%d", list, len(nodes)-1-i)
		}
		list += " " + node
	}
	return list
}

// untroubled lists the workloads of a verdict that no section has shown.
func (p page) untroubled(verdict finding.Verdict, mark, outcome string) {
	shown := map[finding.Object]bool{}
	for _, found := range p.cluster.Findings {
		shown[found.Object] = true
	}
	workloads := slices.DeleteFunc(slices.Clone(p.cluster.Workloads), func(w finding.Workload) bool { return w.Verdict != verdict || shown[w.Object] })
	for i, workload := range workloads {
		if i == 0 {
			p.line()
		}
		if i == mostRunning-1 && len(workloads) > mostRunning {
			p.line(mark, fmt.Sprintf(" and %d more workloads", len(workloads)-i))
			return
		}
		switch {
		case p.cluster.Observed:
			p.line(mark, " ", Plain(observedHeadline(workload)))
		case workload.Wanted == 0:
			p.line(mark, " ", Plain(title(workload)), " makes no pod")
		case len(workload.Nodes) == 0 || verdict == finding.Unknown:
			p.line(mark, " ", Plain(title(workload)), " ", outcome)
		default:
			p.line(mark, " ", Plain(title(workload)), " ", outcome, p.Painted(Faint, fmt.Sprintf(": %s on %s", Count(workload.Placed, "pod"), nodeList(workload.Nodes))))
		}
	}
}

// gaps tells each reason once, with everything that it left unchecked.
func (p page) gaps() {
	if len(p.cluster.Gaps) == 0 {
		return
	}
	p.line()
	p.line(p.Painted(Bold, "Not checked"))
	subjects := map[finding.Gap][]string{}
	var reasons []finding.Gap
	for _, gap := range p.cluster.Gaps {
		reason := finding.Gap{Why: gap.Why, Blocking: gap.Blocking}
		if subjects[reason] == nil {
			reasons = append(reasons, reason)
		}
		subjects[reason] = append(subjects[reason], gap.What)
	}
	for _, reason := range reasons {
		what := subjects[reason]
		if len(what) > mostSubjects {
			what = append(what[:mostSubjects-1:mostSubjects-1], fmt.Sprintf("and %d more", len(what)-mostSubjects+1))
		}
		mark := p.Painted(Faint, "·")
		if reason.Blocking {
			mark = p.Painted(Yellow, "?")
		}
		p.paragraph("  "+mark+" ", 4, strings.Join(what, ", ")+": "+reason.Why)
	}
}

func (p page) summary() {
	var counts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		if count := p.cluster.Count(severity); count > 0 {
			counts = append(counts, Count(count, string(severity)))
		}
	}
	if len(p.cluster.Gaps) > 0 {
		counts = append(counts, Count(len(p.cluster.Gaps), "gap"))
	}
	if len(counts) == 0 {
		counts = []string{"no problem found"}
	}
	paints := map[finding.Verdict]Paint{finding.Blocked: Red, finding.Partial: Red, finding.Unknown: Yellow, finding.Runs: Green}
	p.line(p.Painted(paints[p.cluster.Verdict], string(p.cluster.Verdict)), ": ", strings.Join(counts, ", "))
}
