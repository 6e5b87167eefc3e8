package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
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
	_, err := w.Write(fitted(report.Clusters, style))
	return err
}

type page struct {
	Page
	cluster *finding.Cluster
	detail  detail
}

func (p page) write() {
	p.Line(p.Painted(Bold, strings.Join(append([]string{p.cluster.Name}, facts(p.cluster)...), " · ")))
	p.changes([]*finding.Cluster{p.cluster})
	var told, folded []finding.Finding
	for _, found := range standing(rootCauses(p.cluster.Findings)) {
		if p.isFolded(found.Severity) {
			folded = append(folded, found)
		} else {
			told = append(told, found)
		}
	}
	for _, section := range sections(told) {
		p.Line()
		p.section(section)
	}
	p.foldedFindings(folded)
	p.untroubled(finding.Unknown, p.Painted(Yellow, "?"), "may run, unless something unchecked refuses it")
	p.untroubled(finding.Runs, p.Painted(Green, "✓"), "will run")
	alone := []*finding.Cluster{p.cluster}
	p.suppressed(alone)
	p.caveats(p.gaps(alone), p.notes(p.cluster.Notes))
	p.Line()
	p.Line(p.Painted(stateOfCluster(p.cluster).paint(), string(p.cluster.Verdict)), ": ", conclusion(p.cluster))
}

// facts are a cluster's release and size, which are not known of one that could not be checked.
func facts(c *finding.Cluster) []string {
	if c.KubernetesVersion == "" {
		return nil
	}
	return []string{"Kubernetes " + minorRelease(c), prose.Count(c.NodeCount, "node")}
}

func minorRelease(c *finding.Cluster) string {
	numbers := strings.Split(c.KubernetesVersion, ".")
	return strings.Join(numbers[:min(2, len(numbers))], ".")
}

// Caveats returns the part of a text report that tells gaps and notes.
func Caveats(gaps []finding.Gap, notes []string, style Style) string {
	var out strings.Builder
	p := page{Page: NewPage(&out, style)}
	p.caveats(gapsOf([]*finding.Cluster{{Gaps: gaps}}), notes)
	_ = p.Flush() // A Builder does not fail.
	return out.String()
}

func (p page) caveats(gaps []sharedGap, notes []string) {
	if len(gaps) > 0 {
		p.Line()
		p.Line(p.Painted(Bold, "Not checked"))
	}
	for _, gap := range gaps {
		mark := p.Painted(Faint, "·")
		if gap.Doubts {
			mark = p.Painted(Yellow, "?")
		}
		p.Paragraph("  "+mark+" ", 4, gap.line())
	}
	if len(notes) > 0 {
		p.Line()
	}
	for _, note := range notes {
		for _, line := range p.Wrap(note, 0) {
			p.Line(p.Painted(Faint, line))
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
		if most := p.most(mostSubjects); i == most-1 && len(s.subjects) > most {
			p.Line(p.mark(s.severity()), fmt.Sprintf(" and %d more objects", len(s.subjects)-i))
			break
		}
		p.Line(p.mark(s.severity()), " ", p.Painted(Bold, headlineOf(p.cluster, subject).String()))
	}
	for i, found := range s.findings {
		if i > 0 {
			p.Line()
		}
		code := string(found.Code)
		if found.Severity != s.severity() {
			code += " (" + string(found.Severity) + ")"
		}
		p.Line("  ", p.Painted(Faint, where(found.Location, len(s.subjects)-1)), p.Painted(Bold, code))
		p.body(found, s.subjects)
		sameAsNext := i+1 < len(s.findings) && fixLine(s.findings[i+1]) == fixLine(found)
		if found.Severity != finding.Info && !sameAsNext {
			p.Paragraph("  "+p.Painted(Green, "Fix:")+" ", 7, fixLine(found))
		}
	}
}

// body tells a finding itself: its message or its nodes' reasons, and what was seen of it in each of the subjects.
func (p page) body(found finding.Finding, subjects []finding.Finding) {
	if len(found.Reasons) == 0 || found.Code == finding.RolloutStuck {
		p.Paragraph("    ", 4, found.Message)
	} else {
		p.occasion(found)
		p.table(found.Reasons)
	}
	p.observation(subjects, found)
}

// fixLine is the change that `willrun fix` would try, or else the advice.
func fixLine(found finding.Finding) string {
	if found.Fix == "" {
		return found.Advice
	}
	if found.FixOn != "" {
		return found.Fix + " `willrun fix --only " + found.FixOn + "` shows the change."
	}
	return found.Fix + " `willrun fix` shows the change."
}

func placeOf(location finding.Location) string {
	if location.Line > 0 {
		return fmt.Sprintf("%s:%d", location.File, location.Line)
	}
	return location.File
}

func where(location finding.Location, others int) string {
	place := placeOf(location)
	if place != "" && others > 0 {
		place += fmt.Sprintf(" and %d more", others)
	}
	if place == "" {
		return ""
	}
	return place + "  "
}

func (p page) table(groups []finding.NodeReasons) {
	var names []string
	width := 0
	for _, group := range groups[:min(len(groups), p.most(mostRows))] {
		names = append(names, Plain(NodeList(group.Nodes)))
		width = max(width, utf8.RuneCountInString(names[len(names)-1]))
	}
	for i, name := range names {
		for _, reason := range groups[i].Reasons {
			p.Paragraph(fmt.Sprintf("    %-*s   ", width, name), width+7, reason)
			name = ""
		}
	}
	others := 0
	for _, group := range groups[len(names):] {
		others += len(group.Nodes)
	}
	if others > 0 {
		p.Line("    and ", prose.Count(others, "more node"), "; -o json has their reasons")
	}
}

// NodeList names as many nodes as fit a table's column, and counts the rest.
func NodeList(nodes []string) string {
	if len(nodes) == 0 {
		return ""
	}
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
func (p page) untroubled(verdict finding.Verdict, mark, prediction string) {
	shown := map[finding.Object]bool{}
	for _, found := range standing(p.cluster.Findings) {
		shown[found.Object] = true
	}
	isLeftOut := func(w finding.Workload) bool {
		return w.Verdict != verdict || shown[w.Object] || !isReached(p.cluster, w)
	}
	workloads := slices.DeleteFunc(slices.Clone(p.cluster.Workloads), isLeftOut)
	for i, workload := range workloads {
		if i == 0 {
			p.Line()
		}
		if p.detail >= foldedCaveats && len(workloads) > 2 {
			p.Line(mark, " ", prose.Count(len(workloads), "workload"), " ", strings.Replace(prediction, "refuses it", "refuses them", 1))
			return
		}
		if most := p.most(mostRunning); i == most-1 && len(workloads) > most {
			p.Line(mark, fmt.Sprintf(" and %d more workloads", len(workloads)-i))
			return
		}
		switch {
		case p.cluster.Observed:
			p.Line(mark, " ", Plain(observedHeadline(workload).String()))
		case workload.Wanted == 0 || workload.AwaitingNodes > 0:
			p.Line(mark, " ", Plain(workloadHeadline(p.cluster, workload).String()))
		case len(workload.Nodes) == 0 || verdict == finding.Unknown:
			p.Line(mark, " ", Plain(title(workload)), " ", prediction)
		default:
			placed := fmt.Sprintf(": %s on %s", prose.Count(workload.Placed, "pod"), NodeList(workload.Nodes))
			p.Line(mark, " ", Plain(title(workload)), " ", prediction, p.Painted(Faint, placed))
		}
	}
}

// suppressed folds what is ignored or known into a line for each reason.
func (p page) suppressed(clusters []*finding.Cluster) {
	for i, line := range suppressions(clusters) {
		if i == 0 {
			p.Line()
		}
		p.Paragraph(p.Painted(Faint, known.mark())+" ", 2, line)
	}
}
