package fix

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/values"
)

// switchProposals turn off what a chart brings by default and the cluster has no kind for. What the user has asked for stays.
func (f *fixer) switchProposals(last *checked) (proposals []proposal) {
	for _, found := range last.result.Findings {
		if found.Code != finding.KindNotServed || !found.IsError() || found.Value == "" {
			continue
		}
		chart, object := last.plan.ChartOf(found.Object)
		if chart == nil {
			continue
		}
		path, exists := chart.DefaultSwitchOf(object)
		if !exists {
			continue
		}
		settings := []values.Setting{{Path: path, Value: false}}
		change := Change{
			Summary: "set " + spelled(settings), Objects: []finding.Object{found.Object},
			Cost: fmt.Sprintf("The chart then brings no %s, nor what else that value turns on.", found.Object.Kind),
		}
		key := fmt.Sprint(chart.Owner(), chart.Release(), change.Summary)
		proposals = append(proposals, proposal{
			applied: applied{Change: change, key: key, answers: []finding.Finding{found}},
			write:   func(d *draft, change *Change) error { return f.writeValues(d, chart, settings, change) },
		})
	}
	return proposals
}
