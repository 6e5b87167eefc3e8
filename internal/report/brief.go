package report

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// screenLines is what a text report tries to fit into. Errors are always told in full.
const screenLines = 50

// detail is how much of a text report is folded. Each level folds what the one before does, and more.
type detail int

const (
	// usual cuts only long lists.
	usual detail = iota
	// foldedCaveats counts the workloads that run, and tells one gap of each code and one note of each form.
	foldedCaveats
	// foldedWarnings tells one warning of each code, and bareWarnings leaves out its advice.
	foldedWarnings
	bareWarnings
)

// fitted returns the fullest text that fits a screen, or else the shortest.
func fitted(clusters []*finding.Cluster, style Style) []byte {
	textAt := func(level detail) (text []byte, lines int) {
		var out bytes.Buffer
		p := page{Page: NewPage(&out, style), detail: level}
		if len(clusters) == 1 {
			p.cluster = clusters[0]
			p.write()
		} else {
			p.fleet(digestOf(clusters, Options{}))
		}
		_ = p.Flush() // A Buffer does not fail.
		return out.Bytes(), bytes.Count(out.Bytes(), []byte("\n"))
	}
	best, lines := textAt(usual)
	if style.All || slices.ContainsFunc(clusters, func(c *finding.Cluster) bool { return c.Observed }) {
		return best
	}
	// To save a line or two, nothing is worth hiding.
	const worthFolding = 5
	for level := foldedCaveats; level <= bareWarnings && lines > screenLines; level++ {
		if text, fewer := textAt(level); fewer <= lines-worthFolding || fewer <= screenLines {
			best, lines = text, fewer
		}
	}
	return best
}

// most is the length at which a list is cut.
func (p page) most(usually int) int {
	if p.All {
		return math.MaxInt
	}
	return usually
}

// isFolded reports whether findings of a severity are left to foldedFindings.
func (p page) isFolded(severity finding.Severity) bool {
	return p.detail >= foldedWarnings && severity != finding.Error
}

// foldedFindings tells the first finding of each code, and names the objects of the others.
func (p page) foldedFindings(findings []finding.Finding) {
	type kind struct {
		code     finding.Code
		severity finding.Severity
	}
	var objects gathering[kind]
	first, counts := map[kind]finding.Finding{}, map[kind]int{}
	for _, found := range findings {
		key := kind{found.Code, found.Severity}
		if counts[key]++; counts[key] == 1 {
			first[key] = found
		}
		if found.Object == (finding.Object{}) {
			objects.add(key, found.Location.File, nil)
		} else {
			objects.add(key, found.Object.String(), nil)
		}
	}
	for i, key := range objects.keys {
		if i == 0 || p.detail < bareWarnings {
			p.Line()
		}
		heading, message := string(key.code), first[key].Message
		if counts[key] > 1 {
			heading, message = fmt.Sprintf("%s (%d)", key.code, counts[key]), "the first: "+message
		}
		p.Line(p.mark(key.severity), " ", p.Painted(Bold, heading), "  ", Plain(prose.Few(objects.names[key], 2)))
		if p.detail < bareWarnings && first[key].Location.File != "" {
			p.Line("  ", p.Painted(Faint, placeOf(first[key].Location)))
		}
		p.Paragraph("    ", 4, message)
		if p.detail < bareWarnings && key.severity != finding.Info {
			p.Paragraph("  "+p.Painted(Green, "Fix:")+" ", 7, fixLine(first[key]))
		}
	}
}

// gaps returns those of the clusters as the page tells them.
func (p page) gaps(clusters []*finding.Cluster) []sharedGap {
	if p.detail >= foldedCaveats {
		return foldGaps(gapsOf(clusters))
	}
	return gapsNaming(clusters, p.most(mostSubjects))
}

// foldGaps keeps the first gap of each code that leaves a doubt, and counts the others.
func foldGaps(gaps []sharedGap) (folded []sharedGap) {
	var codes, otherCodes []string
	byCode, counts, total := map[string][]sharedGap{}, map[string]int{}, 0
	for _, gap := range gaps {
		if gap.Doubts {
			codes, byCode[gap.Code] = appendNew(codes, []string{gap.Code}), append(byCode[gap.Code], gap)
		} else {
			otherCodes, total = appendNew(otherCodes, []string{gap.Code}), total+1
			counts[gap.Code] += gap.count
		}
	}
	for _, code := range codes {
		first := byCode[code][0]
		var others []string
		for _, gap := range byCode[code][1:] {
			others = append(others, gap.names...)
		}
		if len(others) > 0 {
			first.Text += Plain(fmt.Sprintf(". %d more with this code: %s", len(others), prose.Few(others, 3)))
			first.Location = finding.Location{}
		}
		folded = append(folded, first)
	}
	if total <= 1 {
		return append(folded, slices.DeleteFunc(slices.Clone(gaps), func(gap sharedGap) bool { return gap.Doubts })...)
	}
	slices.SortStableFunc(otherCodes, func(a, b string) int { return counts[b] - counts[a] })
	for i, code := range otherCodes {
		otherCodes[i] = fmt.Sprintf("%s (%d)", code, counts[code])
	}
	return append(folded, sharedGap{Text: "Gaps that do not change the exit code: " + strings.Join(otherCodes, ", ")})
}

// properName matches a word that names an object, a file or a version.
var properName = regexp.MustCompile(`\S*([/\d]|\w[.-]\w)\S*`)

// foldNotes keeps the first of the notes that differ only in their names.
func foldNotes(notes []string) (folded []string) {
	const most = 6
	var forms gathering[string]
	for _, note := range notes {
		forms.add(properName.ReplaceAllString(note, "_"), note, nil)
	}
	for i, form := range forms.keys {
		alike := forms.names[form]
		switch {
		case i == most && len(forms.keys) > most+1:
			return append(folded, "There are more notes.")
		case len(alike) > 2:
			folded = append(folded, fmt.Sprintf("%s There are %d more notes like this.", alike[0], len(alike)-1))
		default:
			folded = append(folded, alike...)
		}
	}
	return folded
}

// notes returns the notes as the page tells them.
func (p page) notes(notes []string) []string {
	if p.detail == usual {
		return notes
	}
	return append(foldNotes(notes), "This report is shortened. --all shows everything, and so does -o json.")
}
