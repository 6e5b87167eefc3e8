package simulate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
)

// locate returns where the input has an object's field, if it has the object.
func (s *Simulation) locate(object finding.Object, field string) finding.Location {
	for _, step := range slices.Backward(s.plan.Steps) {
		for _, written := range step.Objects {
			if written.Name == object.Name && s.originOf(written, step.Namespace).Name() == object {
				return finding.Location(written.Locate(field))
			}
		}
	}
	return finding.Location{}
}

// nameValue turns a finding's Value, a path in the add-on's own chart, into the path that this install has, and
// locates the finding where the user sets it. It clears a value that the chart which renders the object does not know.
func (s *Simulation) nameValue(found *finding.Finding, rendered finding.Object) bool {
	if value, known := s.plan.FindValue(rendered, found.Value); known {
		found.Value = value.Path.String()
		if value.At.File != "" {
			found.Location = finding.Location(value.At)
		}
	} else if chart, _ := s.plan.ChartOf(rendered); chart != nil {
		found.Value = ""
	}
	return found.Value != ""
}

// nameDrivers adds to the advice what drives the field at fault. The first driver gives the finding its value and place.
func (s *Simulation) nameDrivers(found *finding.Finding, p *profile.Prediction) {
	var names []string
	for _, driver := range p.DriversOf(*found) {
		one, name := finding.Finding{Value: driver.Value, Location: found.Location}, ""
		if driver.From != "" {
			one.Location, name = s.locate(p.Owner, driver.From), driver.From+" of "+p.Owner.String()
			if chart, _ := s.plan.ChartOf(p.Owner); chart != nil && s.nameValue(&one, p.Owner) {
				name = "the Helm value " + one.Value
			} else if one.Value = s.plan.ValueOf(p.Owner, driver.From); one.Value != "" {
				name = "the Helm value " + one.Value
			}
		} else if s.nameValue(&one, p.Instance.Object) {
			name = "the Helm value " + one.Value
		}
		if name != "" && driver.Syntax != "" {
			name += " (" + driver.Syntax + ")"
		}
		if name = cmp.Or(name, driver.Syntax); name == "" {
			continue
		}
		if names = append(names, name); len(names) == 1 {
			found.Value, found.Location = one.Value, one.Location
		}
	}
	if entry, _ := finding.Lookup(found.Code); len(names) > 0 {
		source := p.Instance.Profile.Name + " takes that from " + strings.Join(names, " and ") + "."
		found.Advice = cmp.Or(found.Advice, entry.Advice) + " " + source
	}
}
