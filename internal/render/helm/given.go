package helm

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/values"
)

// GivenValue returns what the user sets under one top key of the chart or subchart that renders an object, if one does.
// For a subchart, the values of the charts around it count as the user's.
func (r Renders) GivenValue(about finding.Object, key string) (given any, isRendered bool) {
	chart, object := r.ChartOf(about)
	if chart == nil {
		return nil, false
	}
	var prefix values.Path
	for _, candidate := range subchartPrefixes(chart.job.Chart.Chart, nil) {
		isElsewhere := func(name any) bool {
			return !strings.Contains(filepath.ToSlash(object.Source.File), "charts/"+name.(string))
		}
		if key != "global" && len(candidate) > len(prefix) && !slices.ContainsFunc(candidate, isElsewhere) {
			prefix = candidate
		}
	}
	path := slices.Concat(prefix, values.PathOf(key))
	if len(prefix) > 0 {
		given, _ = path.In(chart.job.Chart.Values)
	}
	for i, own := range chart.own {
		if value, found := path.In(own); found && (len(prefix) > 0 || !chart.job.Layers[i].Origin.ChartsOwn) {
			given = laidOver(given, value)
		}
	}
	return given, true
}

func laidOver(base, over any) any {
	below, isMap := base.(map[string]any)
	above, bothAre := over.(map[string]any)
	if !isMap || !bothAre {
		return over
	}
	merged := make(map[string]any, len(below))
	for _, layer := range []map[string]any{below, above} {
		for key, value := range layer {
			merged[key] = laidOver(merged[key], value)
		}
	}
	return merged
}
