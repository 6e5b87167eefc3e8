package values

import (
	"slices"

	"github.com/willrun/willrun/internal/manifest"
)

// LostNulls returns the nulls in a parent chart's own values that leave a subchart's default in the render,
// each with a field that shows it.
// Helm drops such a null before it reaches the subchart, where it keeps one that is given.
func (l *Lab) LostNulls(parent, subcharts map[string]any) (faults []Fault) {
	const mostRenders = 8
	defer l.allow(mostRenders)()
	for _, null := range leaves(parent, nil, false) {
		_, given := null.Path.In(l.given)
		if inherited, _ := null.Path.In(subcharts); null.Value != nil || given || inherited == nil || manifest.IsEmpty(inherited) {
			continue
		}
		changes, _ := l.Try(null) // What does not render shows nothing.
		if i := slices.IndexFunc(changes, func(change Change) bool { return change.Before.Exists() }); i >= 0 {
			faults = append(faults, Fault{
				Kind: NotRemoved, Path: null.Path, Leaves: []Path{null.Path}, Declared: true, Field: changes[i].Field,
			})
		}
	}
	return faults
}
