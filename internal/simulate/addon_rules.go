package simulate

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// checkAddonRules holds the profiles' plain rules against what the install has left.
func (s *Simulation) checkAddonRules() {
	judge := s.profiles.Judge(s.view)
	for _, ruling := range judge.Input() {
		found := ruling.Finding
		if found.Location = s.locate(ruling.Holder, ruling.HolderField); found.Location.File == "" {
			found.Location = s.locate(found.Object, found.Field)
		}
		if !s.nameValue(&found, found.Object) && ruling.Holder != found.Object && ruling.HolderField != "" {
			found.Value = s.plan.ValueOf(ruling.Holder, ruling.HolderField)
		}
		if chart, _ := s.plan.ChartOf(found.Object); chart == nil && found.Value == ruling.Value {
			found.Value = ""
		} else if chart != nil && ruling.IsValue {
			found.Value = cmp.Or(found.Value, ruling.Value) // The chart no longer knows it.
		}
		s.result.Findings = append(s.result.Findings, found)
	}
	s.result.Gaps = append(s.result.Gaps, judge.Gaps...)
}

// writtenContent returns an object of the input as it is written, or nil.
func (s *Simulation) writtenContent(name finding.Object) map[string]any {
	for _, sent := range slices.Backward(s.input()) {
		if sent.Name() == name {
			if content, err := sent.Written.Unstructured(); err == nil {
				return content.Object
			}
		}
	}
	return nil
}
