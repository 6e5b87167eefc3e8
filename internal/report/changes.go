package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

const mostChangeRows = 25

// changeList is what a change does, with what clusters share told once. All of its text is Plain.
type changeList struct {
	// Title names the revision, and Summary counts the applications.
	Title, Summary string
	Rows           []changeRow
	// Remarks are about no one application.
	Remarks []string
}

// changeRow is one application.
type changeRow struct {
	Name, Where string
	Action      finding.Action
	Lines       []changeLine
}

// changeLine is such as "image" and "web 1.2 → 1.3".
type changeLine struct {
	Label, Text string
	// Destroys marks a deletion.
	Destroys bool
}

var actionMarks = map[finding.Action]string{finding.Added: "+", finding.Changed: "~", finding.Removed: "-", finding.Affected: "*", "": "·"}

func (r changeRow) Mark() string { return actionMarks[r.Action] }

// About follows the name.
func (r changeRow) About() string {
	about := string(r.Action)
	switch r.Action {
	case finding.Affected:
		about = "unchanged, but affected"
	case "":
		about = "unchanged"
	}
	return strings.TrimSpace(about + " " + r.Where)
}

func (r changeRow) destroys() bool {
	return slices.ContainsFunc(r.Lines, func(line changeLine) bool { return line.Destroys })
}

// changesOf returns nil for a check that was compared with no revision.
func changesOf(clusters []*finding.Cluster) *changeList {
	var list *changeList
	var rows, remarks gathering[string]
	byKey, reached, all := map[string]changeRow{}, map[string]bool{}, 0
	for _, c := range clusters {
		if c.Changes == nil {
			continue
		}
		list = &changeList{Title: Plain("Changes since " + revisionName(c.Changes))}
		for _, row := range changeRows(c) {
			key := fmt.Sprint(row)
			rows.add(key, "", c)
			if byKey[key] = row; row.Action != "" {
				reached[row.Name] = true
			}
		}
		for _, remark := range changeRemarks(c.Changes) {
			remarks.add(remark, "", c)
		}
		all = max(all, len(c.Changes.Applications)+c.Changes.Unchanged)
	}
	if list == nil {
		return nil
	}
	list.Summary = fmt.Sprintf("%d of %s", len(reached), prose.Count(max(all, len(reached)), "application"))
	if len(reached) == 0 {
		list.Summary = "no application changes"
	}
	for _, key := range rows.keys {
		row := byKey[key]
		if len(rows.clusters[key]) < len(clusters) {
			row.Where = Plain(onClusters(rows.clusters[key], clusters))
		}
		list.Rows = append(list.Rows, row)
	}
	// A long list is cut off, and a deletion must not be in that part.
	rank := func(row changeRow) int { return map[bool]int{true: 0, false: 1}[row.destroys()] }
	slices.SortStableFunc(list.Rows, func(a, b changeRow) int { return rank(a) - rank(b) })
	for _, remark := range remarks.keys {
		list.Remarks = append(list.Remarks, clip(remarks.sentence(remark, remark, clusters)))
	}
	return list
}

func revisionName(changes *finding.Changes) string {
	switch {
	case changes.Commit == "":
		return changes.Since
	case strings.HasPrefix(changes.Commit, changes.Since):
		return fmt.Sprintf("%.7s", changes.Commit)
	}
	return fmt.Sprintf("%s (%.7s)", changes.Since, changes.Commit)
}

func changeRemarks(changes *finding.Changes) (remarks []string) {
	if len(changes.Settings) > 0 {
		remarks = append(remarks, "Also changed: "+someOf(changes.Settings, mostSubjects))
	}
	if len(changes.Orphans) > 0 {
		remarks = append(remarks, "No longer in the source, and not deleted: "+objectList(changes.Orphans))
	}
	return remarks
}

func changeRows(c *finding.Cluster) (rows []changeRow) {
	applications := slices.Clone(c.Changes.Applications)
	deleted, recreated := map[string][]finding.Object{}, map[string][]finding.Object{}
	for _, removal := range c.Removals {
		name := cmp.Or(removal.Application, "The inputs")
		if removal.Recreated {
			recreated[name] = append(recreated[name], removal.Object)
		} else {
			deleted[name] = append(deleted[name], removal.Object)
		}
		if !slices.ContainsFunc(applications, func(a finding.ApplicationChange) bool { return a.Name == name }) {
			applications = append(applications, finding.ApplicationChange{Name: name})
		}
	}
	for _, application := range applications {
		row := changeRow{Name: clip(application.Name), Action: application.Action}
		row.addVersions("chart", application.Charts)
		row.addVersions("image", application.Images)
		if application.Action == finding.Changed && len(row.Lines) == 0 {
			isRestarted := func(object finding.Object) bool { return slices.Contains(application.Restarts, object) }
			row.addObjects("applies", slices.DeleteFunc(slices.Clone(application.Objects), isRestarted), false)
		}
		row.addObjects("restarts", application.Restarts, false)
		row.addObjects("deletes", deleted[application.Name], true)
		row.addObjects("recreates", recreated[application.Name], true)
		rows = append(rows, row)
	}
	return rows
}

func (r *changeRow) addVersions(label string, changes []finding.VersionChange) {
	for i, change := range changes {
		text := change.Name + " " + shortDigest(change.From) + " → " + shortDigest(change.To)
		switch {
		case i == mostSubjects-1 && len(changes) > mostSubjects:
			r.Lines = append(r.Lines, changeLine{Label: label, Text: fmt.Sprintf("and %d more", len(changes)-i)})
			return
		case change.From == "":
			text = change.Name + " " + shortDigest(change.To) + " (new)"
		case change.To == "":
			text = change.Name + " " + shortDigest(change.From) + " (dropped)"
		}
		r.Lines = append(r.Lines, changeLine{Label: label, Text: clip(text)})
	}
}

func shortDigest(version string) string {
	if tag, digest, hasDigest := strings.Cut(version, "@sha256:"); hasDigest {
		return fmt.Sprintf("%s@%.12s", tag, digest)
	}
	return version
}

func (r *changeRow) addObjects(label string, objects []finding.Object, destroys bool) {
	if len(objects) > 0 {
		r.Lines = append(r.Lines, changeLine{label, clip(objectList(objects)), destroys})
	}
}

// objectList names first what holds data.
func objectList(objects []finding.Object) string {
	var holders, others []string
	for _, object := range objects {
		if slices.Contains([]string{"Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"}, object.Kind) {
			holders = append(holders, object.String())
		} else {
			others = append(others, object.String())
		}
	}
	return someOf(append(holders, others...), mostRows)
}

// first returns at most so many rows, and a line that counts the rest.
func (l *changeList) first(most int) (rows []changeRow, rest string) {
	if len(l.Rows) <= most {
		return l.Rows, ""
	}
	return l.Rows[:most], fmt.Sprintf("and %d more, which -o json has", len(l.Rows)-most)
}

// isReached reports whether a workload belongs to what a change reaches, as any does in a check of everything.
func isReached(c *finding.Cluster, w finding.Workload) bool {
	return c.Changes == nil || slices.ContainsFunc(c.Changes.Applications, func(a finding.ApplicationChange) bool {
		return a.Name == w.Application && (a.Action != finding.Affected || w.Verdict != finding.Runs)
	})
}

func (p page) changes(clusters []*finding.Cluster) {
	list := changesOf(clusters)
	if list == nil {
		return
	}
	p.Line()
	p.Line(p.Painted(Bold, list.Title), ": ", list.Summary)
	rows, rest := list.first(mostChangeRows)
	for _, row := range rows {
		p.Line("  ", row.Mark(), " ", p.Painted(Bold, row.Name), " ", p.Painted(Faint, "("+row.About()+")"))
		for _, line := range row.Lines {
			paint := map[bool]Paint{true: Red, false: Faint}[line.Destroys]
			p.Paragraph("      "+p.Painted(paint, fmt.Sprintf("%-10s", line.Label)), 16, line.Text)
		}
	}
	if rest != "" {
		p.Line("  ", rest)
	}
	for _, remark := range list.Remarks {
		p.Paragraph("  ", 4, remark)
	}
}

func (l *changeList) markdown() string {
	if l == nil {
		return ""
	}
	var items []string
	for _, row := range l.Rows {
		item := "- " + code(row.Name) + " " + markdownText("("+row.About()+")") + "\n"
		for _, line := range row.Lines {
			label := map[bool]string{true: "🗑️ **" + line.Label + "**", false: line.Label}[line.Destroys]
			item += "  - " + label + " " + markdownText(line.Text) + "\n"
		}
		items = append(items, item)
	}
	parts := []string{"#### " + markdownText(l.Title+": "+l.Summary) + "\n"}
	if len(items) > 0 {
		parts = append(parts, bounded(items, changesBudget, ""))
	}
	for _, remark := range fitting(markdownTexts(l.Remarks), changesBudget/4) {
		parts = append(parts, remark+"\n")
	}
	return strings.Join(parts, "\n")
}
