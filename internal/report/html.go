package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// mostOnPage bounds the causes that the page lists, and the rows of each of its tables.
const mostOnPage = 500

// htmlPage is what the template shows. All of its text is Plain.
type htmlPage struct {
	Title, Scope, Summary string
	State                 state
	// Changes is nil but with --since, and MoreChanges counts the rows that are left out.
	Changes     *changeList
	MoreChanges string
	Stages      []stageTile
	// Overview is the fleet's matrix or a survey's, and Maps has one for each cluster.
	Overview *grid
	Maps     []*grid
	Stories  []story
	// Untold counts the stories that are left out.
	Untold     int
	Suppressed []string
	Gaps       []sharedGap
	Notes      []string
	// Details are shown by a click on a cell that has their index.
	Details []story
	indexes map[string]int

	Style  template.CSS
	Script template.JS
	Policy string
}

// grid is a table whose cells can be clicked.
type grid struct {
	ID, Title, About, Corner string
	State                    state
	Open                     bool
	// Dense is for many columns: the cells have only a mark, and the headings stand upright.
	Dense bool
	// Totals marks a first column that sums up the others, and keeps its words.
	Totals  bool
	Columns []gridHeading
	Rows    []gridRow
	Rest    string
	Legend  []state
}

type gridHeading struct {
	Name, About string
	// Link is the ID of a grid that tells more.
	Link string
}

type gridRow struct {
	gridHeading
	Cells []gridCell
}

type gridCell struct {
	State state
	Label string
	// Note is a sentence for the panel, and Details indexes the page's.
	Note    string
	Details []int
	// Good and Bad are the percentages of a pool's nodes that get a pod, and that have the trouble.
	Good, Bad int
}

// html writes one page that loads nothing, and whose policy lets no script run but its own.
func (d *digest) html(w io.Writer) error {
	// A checkout may have changed the line ends, and a browser hashes a script after it has undone that.
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'"
	hash := sha256.Sum256([]byte(script))
	p := &htmlPage{
		Title: d.title(), Scope: d.scope(), Summary: d.summary, State: d.state,
		Stories: d.stories(), Suppressed: suppressions(d.clusters), Gaps: gapsOf(d.clusters), Notes: notesOf(d.clusters),
		indexes: map[string]int{}, Style: template.CSS(pageStyle), Script: template.JS(script),
		Policy: fmt.Sprintf(policy, base64.StdEncoding.EncodeToString(hash[:])),
	}
	if p.Untold = max(len(p.Stories)-mostOnPage, 0); p.Untold > 0 {
		p.Stories = p.Stories[:mostOnPage]
	}
	if d.isSurvey() {
		p.Overview = p.surveyGrid(d)
	} else {
		if p.Changes, p.Stages = changesOf(d.clusters), d.stageTiles(); p.Changes != nil {
			p.Changes.Rows, p.MoreChanges = p.Changes.first(mostOnPage)
		}
		p.addMaps(d)
		p.Overview = p.fleetGrid(d)
	}
	layout, err := template.New("page").Funcs(template.FuncMap{
		"mark":    state.mark,
		"spans":   codeSpans,
		"odd":     func(i int) bool { return i%2 == 1 },
		"meaning": func(s state) string { return looks[s].meaning },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

// attach has a click on the cell show a story.
func (p *htmlPage) attach(cell *gridCell, s story) {
	const mostInPanel = 30
	if len(cell.Details) == mostInPanel {
		return
	}
	key := fmt.Sprint(s)
	if _, seen := p.indexes[key]; !seen {
		p.indexes[key], p.Details = len(p.Details), append(p.Details, s)
	}
	cell.Details = append(cell.Details, p.indexes[key])
}
