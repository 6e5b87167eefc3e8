package helm

import (
	"cmp"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/values"
)

// NamedValue is a value that a profile knows by name, as one install has it.
type NamedValue struct {
	// Path starts with the subchart's name, where the add-on is one.
	Path values.Path
	// Given is set if the user sets it, and At if that is in a file.
	Given bool
	At    manifest.Source
}

// FindValue looks for a dotted path among the defaults of the chart that renders an object, and of its subcharts.
func (r Renders) FindValue(about finding.Object, dotted string) (NamedValue, bool) {
	chart, _ := r.ChartOf(about)
	if chart == nil || dotted == "" {
		return NamedValue{}, false
	}
	defaults, own := chart.job.labChart().Defaults, values.PathOf(strings.Split(dotted, ".")...)
	// A chart often leaves a value out of its defaults, or only in a comment, so its parent is enough.
	for _, declared := range []values.Path{own, own[:max(len(own)-1, 1)]} {
		for _, prefix := range subchartPrefixes(chart.job.Chart.Chart, nil) {
			if _, found := slices.Concat(prefix, declared).In(defaults); found {
				path := slices.Concat(prefix, own)
				return NamedValue{Path: path, Given: chart.isUsers(path), At: chart.Locate(path)}, true
			}
		}
	}
	return NamedValue{}, false
}

func subchartPrefixes(chart *chartv2.Chart, prefix values.Path) []values.Path {
	prefixes := []values.Path{prefix}
	for _, subchart := range chart.Dependencies() {
		name := subchart.Name()
		if i := slices.IndexFunc(chart.Metadata.Dependencies, func(use *chartv2.Dependency) bool { return use.Name == name }); i >= 0 {
			name = cmp.Or(chart.Metadata.Dependencies[i].Alias, name)
		}
		prefixes = append(prefixes, subchartPrefixes(subchart, slices.Concat(prefix, values.PathOf(name)))...)
	}
	return prefixes
}
