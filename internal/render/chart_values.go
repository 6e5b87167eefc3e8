package render

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/values"
)

// ChartValues are the values of one rendered chart, ready for experiments.
type ChartValues struct {
	Lab *values.Lab
	// Faults are those that were reported.
	Faults []values.Fault

	job     chartJob
	objects []*manifest.Object
	// own holds what each of the job's layers sets by itself.
	own []map[string]any
	// typeWarnings are the findings of a wrong type, by value.
	typeWarnings map[string]finding.Finding
}

// judgeValues reports the values that do not do what was meant. The chart's own failure, if any, is the last finding.
func (r *renderer) judgeValues(job chartJob, given map[string]any, rendered *renderedChart, failure error) {
	described := job.labChart()
	chart := &ChartValues{Lab: values.NewLab(described, given, rendered.withNotes(), failure), job: job, typeWarnings: map[string]finding.Finding{}}
	for _, layer := range job.layers {
		own, _ := layer.over(map[string]any{}) // They have all been merged already.
		chart.own = append(chart.own, own)
	}
	if rendered != nil {
		chart.objects = rendered.all()
		r.plan.charts = append(r.plan.charts, chart)
	}
	faults, complete := chart.Lab.Judge(chart.isUsers)
	last := len(r.plan.Findings) - 1
	for _, fault := range faults {
		switch {
		case fault.Kind == values.Breaks:
			chart.blame(&r.plan.Findings[last], fault)
			chart.Faults = append(chart.Faults, fault)
			r.plan.broken = append(r.plan.broken, chart)
		case !chart.isAnchored(fault):
			r.plan.Findings = append(r.plan.Findings, chart.finding(fault))
			chart.Faults = append(chart.Faults, fault)
		}
	}
	if rendered != nil {
		r.plan.Findings = append(r.plan.Findings, chart.lostNulls()...)
	}
	if !complete {
		r.plan.Gaps = append(r.plan.Gaps, finding.Gap{
			What: "the values of chart " + job.chart.Name(),
			Why:  fmt.Sprintf("after %d renders, not every value had been seen to take effect", chart.Lab.Renders()),
		})
	}
	if rendered != nil && chart.Lab.Renders() > 0 && job.owner == noOwner {
		r.noteOfflineRender(job, described, given, rendered)
	}
}

// noteOfflineRender tells of the objects that a pipeline which runs `helm template` would not get.
func (r *renderer) noteOfflineRender(job chartJob, described values.Chart, given map[string]any, rendered *renderedChart) {
	unknownToHelm := slices.DeleteFunc(described.APIsAskedFor(), func(api string) bool {
		parts := strings.Split(api, "/")
		return !slices.Contains(job.target.APIVersions, api) || common.DefaultVersionSet.Has(strings.Join(parts[:min(2, len(parts))], "/"))
	})
	if len(unknownToHelm) == 0 {
		return
	}
	job.skipSchema, job.target.APIVersions = true, slices.DeleteFunc(slices.Clone(job.target.APIVersions), func(api string) bool {
		return slices.Contains(unknownToHelm, api)
	})
	job.templateOnly = true
	offline, err := job.run(given)
	if err != nil {
		return
	}
	var lost []string
	for _, object := range rendered.all() {
		if !slices.ContainsFunc(offline.all(), func(other *manifest.Object) bool { return other.String() == object.String() }) {
			lost = append(lost, object.String())
		}
	}
	if len(lost) > 0 {
		r.addNote("chart %s renders %s because of what the cluster serves; `helm template` needs --api-versions %s to do the same",
			job.chart.Name(), some(lost), strings.Join(unknownToHelm, ","))
	}
}

// layerOf returns the last layer that sets a value.
func (c *ChartValues) layerOf(path values.Path) (valueLayer, bool) {
	for i, own := range slices.Backward(c.own) {
		// A --set of a[1] leaves a null at a[0].
		if value, found := path.In(own); found && (value != nil || !slices.ContainsFunc(path, isIndex)) {
			return c.job.layers[i], true
		}
	}
	return valueLayer{}, false
}

func isIndex(step any) bool {
	_, is := step.(int)
	return is
}

func (c *ChartValues) isUsers(path values.Path) bool {
	layer, found := c.layerOf(path)
	return found && !layer.origin.chartsOwn
}

// isAnchored reports whether a key that the chart does not know only holds a YAML anchor.
func (c *ChartValues) isAnchored(fault values.Fault) bool {
	return !fault.Declared && !slices.ContainsFunc(fault.Leaves, func(leaf values.Path) bool {
		layer, _ := c.layerOf(leaf)
		return !slices.ContainsFunc(layer.origin.anchors, func(anchor values.Path) bool { return leaf.HasPrefix(anchor) || anchor.HasPrefix(leaf) })
	})
}

// Locate returns where the user wrote a value. It is empty for a flag, and for a default.
func (c *ChartValues) Locate(path values.Path) manifest.Source {
	if layer, found := c.layerOf(path); found && layer.origin.locate != nil {
		return layer.origin.locate(path.Plain())
	}
	return manifest.Source{}
}

// name is how a message calls a value. A flag's text is left out, since it may hold a password.
func (c *ChartValues) name(path values.Path) string {
	if layer, found := c.layerOf(path); found && layer.origin.locate == nil && layer.syntax != "" {
		return fmt.Sprintf("%s (from %s)", path, layer.syntax)
	}
	return path.String()
}
