package values

import (
	"cmp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

const switchesTried = 6

// SwitchOf returns the value that, made false, leaves a rendered object out, and changes the fewest others with it.
func (l *Lab) SwitchOf(object *manifest.Object) (best Path, found bool) {
	defer l.allow(switchesTried + 2)()
	fewest := 0
	for _, candidate := range l.switchesNear("kind: " + object.GVK.Kind) {
		changes, err := l.Try(Setting{Path: candidate, Value: false})
		removes := slices.ContainsFunc(changes, func(change Change) bool {
			return change.Object == object && change.Path.String() == "kind" && !change.After.Exists()
		})
		if err == nil && removes && (!found || len(changes) < fewest) {
			best, fewest, found = candidate, len(changes), true
		}
	}
	return best, found
}

// switchesNear returns values that are true and that a template with the text names, the deepest first.
func (l *Lab) switchesNear(text string) (switches []Path) {
	templates := filter(l.chart.Templates, func(template Template) bool { return strings.Contains(template.Text, text) })
	for _, leaf := range slices.Concat(leaves(l.given, nil, false), leaves(l.chart.Defaults, nil, false)) {
		named := func(template Template) bool {
			return leaf.Path.HasPrefix(template.Prefix) &&
				strings.Contains(template.Text, ".Values."+leaf.Path[len(template.Prefix):].Plain())
		}
		known := slices.ContainsFunc(switches, func(other Path) bool { return slices.Equal(other, leaf.Path) })
		if value, _ := l.Value(leaf.Path); value == true && !known && slices.ContainsFunc(templates, named) {
			switches = append(switches, leaf.Path)
		}
	}
	slices.SortStableFunc(switches, func(a, b Path) int { return cmp.Compare(len(b), len(a)) })
	return switches[:min(len(switches), switchesTried)]
}
