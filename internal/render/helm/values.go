package helm

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// ChartValues are the values of one rendered chart, ready for experiments.
type ChartValues struct {
	Lab *values.Lab
	// Faults are those that were reported.
	Faults []values.Fault

	job Job
	// failed is set if a value keeps the chart from rendering.
	failed  bool
	objects []*manifest.Object
	// own holds what each of the job's layers sets by itself.
	own []map[string]any
	// typeWarnings are the findings of a wrong type, by value.
	typeWarnings map[string]finding.Finding
}

// judgeValues reports the values that do not do what was meant. The chart's own failure, if any, is the last finding.
// For a chart that renders, the experiments are a task.
func judgeValues(out *install.Output, job Job, given map[string]any, rendered *Rendered, failure error) {
	described := job.labChart()
	lab := values.NewLab(described, given, rendered.withNotes(), failure)
	chart := &ChartValues{Lab: lab, job: job, typeWarnings: map[string]finding.Finding{}}
	for _, layer := range job.Layers {
		own, _ := layer.Over(map[string]any{}) // They have all been merged already.
		chart.own = append(chart.own, own)
	}
	if rendered == nil {
		faults, complete := chart.Lab.Judge(chart.isUsers)
		if chart.report(out, faults, complete); chart.failed {
			out.Charts = append(out.Charts, chart)
		}
		return
	}
	if chart.objects, out.Charts = rendered.All(), append(out.Charts, chart); job.unjudged {
		return
	}
	var faults []values.Fault
	var complete bool
	var note string
	out.AddTask(install.Task{
		Work: func() {
			if faults, complete = chart.Lab.Judge(chart.isUsers); chart.Lab.Renders() > 0 && job.Owner == install.NoOwner {
				note = noteOfOfflineRender(job, described, given, chart.objects)
			}
		},
		Report: func(out *install.Output) error {
			chart.report(out, faults, complete)
			if out.Findings = append(out.Findings, chart.lostNulls()...); note != "" {
				out.AddNote("%s", note)
			}
			return job.exceeded()
		},
	})
}

func (c *ChartValues) report(out *install.Output, faults []values.Fault, complete bool) {
	last := len(out.Findings) - 1
	for _, fault := range faults {
		switch {
		case fault.Kind == values.Breaks:
			c.blame(&out.Findings[last], fault)
			c.Faults, c.failed = append(c.Faults, fault), true
		case !c.isAnchored(fault):
			out.Findings, c.Faults = append(out.Findings, c.finding(fault)), append(c.Faults, fault)
		}
	}
	if !complete {
		why := fmt.Sprintf("after %d renders, not every value had been seen to take effect", c.Lab.Renders())
		out.AddGap(c.job.valuesGap("the values", why))
	}
}

// noteOfOfflineRender tells of the objects that a pipeline which runs `helm template` would not get, or is "".
func noteOfOfflineRender(job Job, described values.Chart, given map[string]any, rendered []*manifest.Object) string {
	unknownToHelm := slices.DeleteFunc(described.APIsAskedFor(), func(api string) bool {
		parts := strings.Split(api, "/")
		return !slices.Contains(job.Target.APIVersions, api) || common.DefaultVersionSet.Has(strings.Join(parts[:min(2, len(parts))], "/"))
	})
	if len(unknownToHelm) == 0 {
		return ""
	}
	job.SkipSchema, job.Target.APIVersions = true, slices.DeleteFunc(slices.Clone(job.Target.APIVersions), func(api string) bool {
		return slices.Contains(unknownToHelm, api)
	})
	job.TemplateOnly = true
	offline, err := job.run(given)
	if err != nil {
		return ""
	}
	var lost []string
	for _, object := range rendered {
		if !slices.ContainsFunc(offline.All(), func(other *manifest.Object) bool { return other.String() == object.String() }) {
			lost = append(lost, object.String())
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("chart %s renders %s because of what the cluster serves; `helm template` needs --api-versions %s to do the same",
		job.Chart.Name(), some(lost), strings.Join(unknownToHelm, ","))
}

// layerOf returns the last layer that sets a value.
func (c *ChartValues) layerOf(path values.Path) (Layer, bool) {
	for i, own := range slices.Backward(c.own) {
		// A --set of a[1] leaves a null at a[0].
		if value, found := path.In(own); found && (value != nil || !slices.ContainsFunc(path, isIndex)) {
			return c.job.Layers[i], true
		}
	}
	return Layer{}, false
}

func isIndex(step any) bool {
	_, is := step.(int)
	return is
}

func (c *ChartValues) isUsers(path values.Path) bool {
	layer, found := c.layerOf(path)
	return found && !layer.Origin.ChartsOwn
}

// isAnchored reports whether a key that the chart does not know only holds a YAML anchor.
func (c *ChartValues) isAnchored(fault values.Fault) bool {
	return !fault.Declared && !slices.ContainsFunc(fault.Leaves, func(leaf values.Path) bool {
		layer, _ := c.layerOf(leaf)
		return !slices.ContainsFunc(layer.Origin.anchors, func(anchor values.Path) bool {
			return leaf.HasPrefix(anchor) || anchor.HasPrefix(leaf)
		})
	})
}

// Locate returns where the user wrote a value. It is empty for a flag, and for a default.
func (c *ChartValues) Locate(path values.Path) manifest.Source {
	if layer, found := c.layerOf(path); found && layer.Origin.Locate != nil {
		return layer.Origin.Locate(path.Plain())
	}
	return manifest.Source{}
}

// name is how a message calls a value. A flag's text is left out, since it may hold a password.
func (c *ChartValues) name(path values.Path) string {
	if layer, found := c.layerOf(path); found && layer.Origin.Locate == nil && layer.Syntax != "" {
		return fmt.Sprintf("%s (from %s)", path, layer.Syntax)
	}
	return path.String()
}
