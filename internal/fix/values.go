package fix

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

// valueProposals put right the values that do not do what was meant, where it is plain what that was.
func (f *fixer) valueProposals(last *checked) (proposals []proposal) {
	for _, chart := range last.plan.Charts() {
		for _, fault := range chart.Faults {
			summary, settings := f.correction(chart, fault)
			if settings == nil {
				continue
			}
			p := proposal{applied: applied{Change: Change{Summary: summary}, key: fmt.Sprint(chart.Owner(), chart.Release(), summary)}}
			p.corrects = []string{fault.Path.String()}
			for _, setting := range settings {
				p.corrects = append(p.corrects, setting.Path.String())
			}
			if owner := chart.Owner(); owner.Kind != "" {
				p.Objects = []finding.Object{owner}
			}
			if fault.Kind == values.Misplaced {
				p.Cost = "The value has had no effect until now."
			}
			p.write = func(d *draft, change *Change) error { return f.writeCorrection(d, chart, fault, settings, change) }
			proposals = append(proposals, p)
		}
	}
	return proposals
}

func (f *fixer) correction(chart *helm.ChartValues, fault values.Fault) (summary string, settings []values.Setting) {
	given, _ := chart.Lab.Value(fault.Path)
	switch text, _ := given.(string); fault.Kind {
	case values.Mistyped, values.Breaks:
		// For a text that is no YAML of the right kind, Proper is only a sample.
		var parsed any
		if fault.Proper != nil && yaml.Unmarshal([]byte(text), &parsed) == nil && reflect.DeepEqual(parsed, fault.Proper) {
			summary = fmt.Sprintf("write the value %s as a %s, not as a string", fault.Path, values.KindOf(parsed))
			return summary, []values.Setting{{Path: fault.Path, Value: parsed}}
		}
	case values.Miscased:
		return fmt.Sprintf("write the value %s as %v", fault.Path, fault.Proper), []values.Setting{{Path: fault.Path, Value: fault.Proper}}
	case values.Misplaced:
		if len(fault.Meant) != 1 {
			return "", nil
		}
		for _, leaf := range fault.Leaves {
			value, _ := chart.Lab.Value(leaf)
			to := slices.Concat(fault.Meant[0], leaf[len(fault.Path):])
			// Which of two values is meant is for the user to say.
			if slices.ContainsFunc(chart.Layers(), func(layer helm.LayerInfo) bool { return depthIn(layer, to) == len(to) }) {
				return "", nil
			}
			settings = append(settings, values.Setting{Path: to, Value: value}, values.Setting{Path: leaf, Value: values.Unset})
		}
		return fmt.Sprintf("move the value %s to %s, where the chart reads it", fault.Path, fault.Meant[0]), settings
	case values.Waiting:
		if slices.ContainsFunc(fault.Switches, func(s values.Setting) bool { return slices.Contains(f.SwitchOn, s.Path.String()) }) {
			return "set " + spelled(fault.Switches), fault.Switches
		}
	}
	return "", nil
}

// writeCorrection renames a misspelt key where it stands, so that its comments stay with it.
func (f *fixer) writeCorrection(d *draft, chart *helm.ChartValues, fault values.Fault, settings []values.Setting, change *Change) error {
	holders := slices.DeleteFunc(chart.Layers(), func(layer helm.LayerInfo) bool { return depthIn(layer, fault.Path) < len(fault.Path) })
	isHidden := func(layer helm.LayerInfo) bool {
		// Helm keeps a release's values in a Secret.
		text := string(yamledit.Marshal(settings[0].Value))
		return layer.Secret || layer.File == releaseValues && (fault.Kind == values.Misplaced || credential.Hide(text) != text)
	}
	if slices.ContainsFunc(holders, isHidden) {
		return fmt.Errorf("the value %s comes from a Secret, which willrun does not edit", fault.Path)
	}
	if fault.Kind == values.Misplaced && len(holders) == 1 {
		renamed := d.clone()
		if renamed.rename(holders[0], fault.Path, fault.Meant[0], change) {
			*d, change.Values = *renamed, []string{fault.Meant[0].String()}
			return nil
		}
	}
	// A value that an installer has filled in, perhaps from a Secret, must not be written out.
	for _, layer := range holders {
		if doc, err := d.documentOfLayer(layer); fault.Kind != values.Waiting && err == nil && !doc.holdsAsGiven(layer, fault.Path) {
			return fmt.Errorf("the value %s is patched or substituted on its way to the chart", fault.Path)
		}
	}
	return f.writeValues(d, chart, settings, change)
}

func spelled(settings []values.Setting) string {
	var parts []string
	for _, setting := range settings {
		parts = append(parts, fmt.Sprintf("%s=%v", setting.Path, setting.Value))
	}
	return strings.Join(parts, " and ")
}

func (f *fixer) checkSwitches() error {
	for _, name := range f.SwitchOn {
		awaited := slices.ContainsFunc(f.before.plan.Charts(), func(chart *helm.ChartValues) bool {
			on, _ := chart.Lab.Value(values.PathOf(strings.Split(name, ".")...))
			return on == true || slices.ContainsFunc(chart.Faults, func(fault values.Fault) bool {
				return slices.ContainsFunc(fault.Switches, func(s values.Setting) bool { return s.Path.String() == name })
			})
		})
		if !awaited {
			return fmt.Errorf("--switch-on %s: no value waits for that switch", name)
		}
	}
	return nil
}

// offers are the changes that are the user's to choose.
func (f *fixer) offers(after *checked) (offers []Offer) {
	for _, chart := range after.plan.Charts() {
		waiting := map[string][]string{}
		var switches [][]values.Setting
		for _, fault := range chart.Faults {
			if key := spelled(fault.Switches); fault.Kind == values.Waiting && key != "" && !fault.Deliberate {
				if waiting[key] == nil {
					switches = append(switches, fault.Switches)
				}
				for _, leaf := range fault.Leaves {
					waiting[key] = append(waiting[key], leaf.String())
				}
			}
		}
		for _, settings := range switches {
			offer := Offer{
				Summary: fmt.Sprintf("Set %s, for %s to count.", spelled(settings), listed(waiting[spelled(settings)])),
				Flag:    "--switch-on " + settings[0].Path.String(),
			}
			changes, _ := chart.Lab.Try(settings...)
			for _, change := range changes {
				if len(change.Path) == 1 && change.Path[0] == "kind" && change.After.Exists() {
					offer.Adds = append(offer.Adds, change.Object.String())
				}
			}
			offers = append(offers, offer)
		}
	}
	for _, r := range f.missedNodeRemedies(after) {
		summary := fmt.Sprintf("Let %s %s, to reach the nodes that it misses.", r.Object, r.Summary)
		offers = append(offers, Offer{Summary: summary, Flag: "--all-nodes"})
	}
	return offers
}

func listed(items []string) string { return prose.And(prose.Abridged(items, 6)) }
