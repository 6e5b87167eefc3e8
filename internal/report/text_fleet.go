package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

const (
	mostMatrixRows = 60
	mostRowWidth   = 48
)

// fleet writes the report on several clusters: the matrix, each cause once, and a line for each cluster.
func (p page) fleet(d *digest) {
	m := d.matrix()
	counted := slices.DeleteFunc(slices.Clone(m.rows), func(row *matrixRow) bool { return row.name == clusterItself })
	p.Line(p.Painted(Bold, prose.Count(len(d.clusters), "cluster")+" · "+prose.Count(len(counted), m.unit)))
	p.changes(d.clusters)
	numbered := p.matrix(m, d.clusters)
	var folded []finding.Finding
	for _, c := range d.causes {
		if c.Stands() && p.isFolded(c.Severity) {
			for _, found := range c.all {
				folded = append(folded, *found.Finding)
			}
		} else if c.Stands() {
			p.Line()
			p.cause(d, c)
		}
	}
	p.foldedFindings(folded)
	p.suppressed(d.clusters)
	p.caveats(p.gaps(d.clusters), p.notes(notesOf(d.clusters)))
	p.Line()
	p.clusters(d.clusters, numbered)
	p.Line()
	p.Line(p.Painted(d.state.paint(), d.summary))
}

func width(text string) int { return utf8.RuneCountInString(text) }

func padding(text string, to int) string { return strings.Repeat(" ", max(to-width(text), 0)) }

// shorten keeps the end of a name, which is what tells it from others.
func shorten(name string, most int) string {
	if letters := []rune(name); len(letters) > most {
		return "…" + string(letters[len(letters)-most+1:])
	}
	return name
}

// matrix heads the columns with the clusters' names if they fit, and else with numbers, which it then reports.
func (p page) matrix(m matrix, clusters []*finding.Cluster) (numbered bool) {
	rows, rest := m.firstRows(p.most(mostRunning), p.most(mostMatrixRows))
	if p.detail >= foldedWarnings {
		rows, rest = m.firstRows(mostRows, mostRunning)
	}
	if len(rows) == 0 {
		return false
	}
	var names, headings []string
	nameWidth := 0
	for _, row := range rows {
		names = append(names, shorten(Plain(row.name), mostRowWidth))
		nameWidth = max(nameWidth, width(names[len(names)-1]))
	}
	for _, c := range clusters {
		headings = append(headings, Plain(c.Name))
	}
	room, gutter := cmp.Or(p.Width, DefaultWidth)-nameWidth-1, "  "
	perTable := len(clusters)
	if numbered = width(gutter+strings.Join(headings, gutter)) > room; numbered {
		digits := len(strconv.Itoa(len(clusters)))
		for i := range headings {
			headings[i] = fmt.Sprintf("%-*d", digits, i+1)
		}
		gutter, perTable = " ", max(room/(digits+1), 10)
	}
	for first := 0; first < len(clusters); first += perTable {
		last := min(first+perTable, len(clusters))
		p.Line()
		p.Line(padding("", nameWidth+1), gutter, p.Painted(Bold, strings.TrimSpace(strings.Join(headings[first:last], gutter))))
		for i, row := range rows {
			parts := []string{names[i], padding(names[i], nameWidth+1)}
			for column := first; column < last; column++ {
				shown := looks[row.cells[column].state]
				parts = append(parts, gutter, p.Painted(shown.paint, shown.mark), padding(shown.mark, width(headings[column])))
			}
			p.Line(parts...)
		}
	}
	if rest != "" {
		p.Line(rest)
	}
	var legend []string
	for _, s := range statesIn(rows) {
		legend = append(legend, s.mark()+" "+looks[s].meaning)
	}
	if numbered {
		legend = append(legend, "(the clusters are numbered at the end)")
	}
	p.Line()
	p.Line(p.Painted(Faint, strings.Join(legend, "   ")))
	return numbered
}

func (p page) cause(d *digest, c *cause) {
	told := d.storyOfCause(c)
	for _, headline := range told.Headlines {
		p.Line(p.mark(c.Severity), " ", p.Painted(Bold, headline.Text))
	}
	p.Paragraph("  ", 2, told.Where)
	p.Line("  ", p.Painted(Faint, where(c.Location, len(c.subjects())-1)), p.Painted(Bold, told.Code))
	p.body(*c.Finding, c.onItsCluster())
	if told.Aside != "" {
		p.Line("    ", p.Painted(Faint, told.Aside))
	}
	if c.Severity != finding.Info {
		p.Paragraph("  "+p.Painted(Green, "Fix:")+" ", 7, fixLine(*c.Finding))
	}
}

func (p page) clusters(clusters []*finding.Cluster, numbered bool) {
	var names, details []string
	nameWidth, detailWidth := 0, 0
	for i, c := range clusters {
		names, details = append(names, Plain(c.Name)), append(details, Plain(strings.Join(facts(c), " · ")))
		if numbered {
			names[i] = fmt.Sprintf("%*d %s", len(strconv.Itoa(len(clusters))), i+1, names[i])
		}
		nameWidth, detailWidth = max(nameWidth, width(names[i])), max(detailWidth, width(details[i]))
	}
	for i, c := range clusters {
		summary := p.Painted(stateOfCluster(c).paint(), string(c.Verdict)) + ": " + tally(clusters[i:i+1]).String()
		if c.Error != "" {
			summary = p.Painted(Yellow, "not checked")
		}
		p.Line(names[i], padding(names[i], nameWidth+2), p.Painted(Faint, details[i]), padding(details[i], detailWidth+2), summary)
	}
}
