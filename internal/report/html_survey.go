package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/willrun/willrun/internal/prose"
)

// surveyGrid counts each rule's results by group. The least affected groups share the last column.
func (p *htmlPage) surveyGrid(d *digest) *grid {
	if len(d.rules) == 0 {
		return nil
	}
	totals := map[string]int{}
	for _, rule := range d.rules {
		for group, count := range rule.groups {
			totals[group] += count
		}
	}
	groups := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) })
	g := &grid{Title: "Violations by " + d.groupedBy, Corner: "rule", Totals: true, Columns: []gridHeading{{Name: "All"}}}
	columnOf := map[string]int{}
	for i, group := range groups {
		if columnOf[group] = min(i+1, mostPools); i+1 == mostPools && len(groups) > mostPools {
			g.Columns = append(g.Columns, gridHeading{Name: prose.Count(len(groups)-i, "more "+d.groupedBy)})
		} else if i < mostPools {
			g.Columns = append(g.Columns, gridHeading{Name: Plain(cmp.Or(group, "no "+d.groupedBy))})
		}
	}
	for _, rule := range d.rules[:min(len(d.rules), mostOnPage)] {
		g.Rows = append(g.Rows, p.ruleRow(rule, columnOf, len(g.Columns)))
	}
	if len(d.rules) > mostOnPage {
		g.Rest = "and " + prose.Count(len(d.rules)-mostOnPage, "more rule")
	}
	return g
}

func (p *htmlPage) ruleRow(rule *talliedRule, columnOf map[string]int, columns int) gridRow {
	row := gridRow{gridHeading: gridHeading{Name: clip(rule.ID)}, Cells: make([]gridCell, columns)}
	if rule.Summary != rule.ID {
		row.About = clip(rule.Summary)
	}
	samples := make([]sample, columns)
	samples[0] = rule.sample
	for result := range rule.Results {
		samples[columnOf[result.Group]].add(result, mostSamples)
	}
	row.Cells[0] = gridCell{State: rule.state(), Label: "passed", Note: "No violation."}
	if rule.Unchecked != "" {
		row.Cells[0].Label, row.Cells[0].Note = "unknown", clip("Not checked: "+rule.Unchecked)
	}
	for column, results := range samples {
		if results.total > 0 {
			row.Cells[column] = gridCell{State: stateOfSeverity(results.severity), Label: strconv.Itoa(results.total)}
			p.attach(&row.Cells[column], storyOfRule(rule.Rule, results))
		}
	}
	return row
}
