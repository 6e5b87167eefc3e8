package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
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

// blame names, in the error of a chart that does not render, the value that causes it.
func (c *ChartValues) blame(failure *finding.Finding, fault values.Fault) {
	failure.Value = fault.Path.String()
	failure.Message += "; it renders without the value " + c.name(fault.Path)
	if given, _ := c.Lab.Value(fault.Path); fault.Proper != nil {
		failure.Message += fmt.Sprintf(", which is a %s where the chart has a %s", values.KindOf(given), values.KindOf(fault.Proper))
	}
	if at := c.Locate(fault.Path); at.File != "" {
		failure.Message += " (" + at.String() + ")"
	}
}

func (c *ChartValues) finding(fault values.Fault) finding.Finding {
	found := finding.Finding{
		Code: finding.ValueUnused, Severity: finding.Warning, Stage: finding.Render, Object: c.job.owner,
		Value: fault.Path.String(), Location: finding.Location(cmp.Or(c.Locate(fault.Path), c.job.ownerAt)),
	}
	name, chart := c.name(fault.Path), strings.TrimSpace("chart "+c.job.chart.Name()+" "+c.job.chart.Metadata.Version)
	idle := fmt.Sprintf("the value %s changes nothing in %s", name, chart)
	if len(fault.Leaves) > 1 || len(fault.Leaves[0]) > len(fault.Path) && fault.Kind != values.Misplaced {
		idle = fmt.Sprintf("the values %s change nothing in %s", some(names(fault.Leaves)), chart)
	}
	switch fault.Kind {
	case values.Misplaced:
		found.Message, found.Advice = misplaced(fault, idle)
	case values.Waiting:
		found.Code = finding.ValueSwitchedOff
		found.Message, found.Advice = waiting(fault, idle)
		if fault.Deliberate {
			found.Severity = finding.Info
		}
	case values.Mistyped:
		found.Code = finding.ValueWrongType
		found.Message, found.Advice = c.mistyped(fault, name, chart)
		c.typeWarnings[found.Value] = found
	case values.Miscased:
		found.Code = finding.ValueMiscased
		found.Message = fmt.Sprintf("%s compares the value %s with %q, in that letter case, and renders other things for it", chart, name, fault.Proper)
		found.Advice = fmt.Sprintf("Write it as %s.", fault.Proper)
	case values.NotRemoved:
		found.Code = finding.ValueNotRemoved
		found.Message = fmt.Sprintf("the null at %s does not remove its default: %s still sets %s", name, chart, fault.Field)
		if given, _ := c.Lab.Value(fault.Path); given != nil {
			found.Message = fmt.Sprintf("the empty map at %s is merged with its default: %s still sets %s", name, chart, fault.Field)
			found.Advice = fmt.Sprintf("Set %s, or each key under it, to null.", fault.Path)
		}
	default:
		found.Message = idle + ", which has no such key"
		if fault.Declared {
			found.Message = idle + " with the other values as they are"
			found.Advice = "The chart has this key, so look in `helm show values` for what else it needs, or remove the value."
		}
	}
	// One set of global values often serves many charts.
	if fault.Kind == values.Unread && fault.Path[0] == common.GlobalKey {
		found.Severity = finding.Info
	}
	return found
}

func misplaced(fault values.Fault, idle string) (message, advice string) {
	meant := fault.Meant[0].String()
	if key := fmt.Sprint(fault.Path[len(fault.Path)-1]); strings.Contains(key, ".") && fault.Meant[0].Plain() == fault.Path.Plain() {
		return fmt.Sprintf("%s: %q is one key with dots in it, and not a path", idle, key),
			fmt.Sprintf("Nest it, with one level for each part of %s.", meant)
	}
	if len(fault.Meant) == 1 {
		return fmt.Sprintf("%s, which reads %s", idle, meant), fmt.Sprintf("If that is what you meant, write it as %s.", meant)
	}
	return fmt.Sprintf("%s, which reads %s", idle, some(names(fault.Meant))), "Write it under each of those keys that it is meant for."
}

func waiting(fault values.Fault, idle string) (message, advice string) {
	var conditions, settings []string
	for _, setting := range fault.Switches {
		conditions = append(conditions, fmt.Sprintf("%s is %v", setting.Path, setting.Value))
		settings = append(settings, fmt.Sprintf("%s=%v", setting.Path, setting.Value))
	}
	var steps []string
	if len(settings) > 0 {
		steps = append(steps, "set "+strings.Join(settings, " and "))
	}
	if fault.API != "" {
		conditions = append(conditions, "the cluster serves "+fault.API)
		steps = append(steps, "install the CRD of "+fault.API+" first")
	}
	return idle + " unless " + strings.Join(conditions, " and "), "To use it, " + strings.Join(steps, " and ") + "; otherwise remove it."
}

func (c *ChartValues) mistyped(fault values.Fault, name, chart string) (message, advice string) {
	layer, _ := c.layerOf(fault.Path)
	wanted := values.KindOf(fault.Proper)
	message = fmt.Sprintf("the value %s is a string, where %s expects a %s", name, chart, wanted)
	switch {
	case fault.Proper == false:
		message += "; to a template, a string that is not empty is true"
	case fault.Field.Object != nil:
		message += fmt.Sprintf("; it arrives as a string in %s", fault.Field)
	}
	switch {
	case wanted == "boolean" && layer.syntax == setString && c.job.owner == noOwner:
		return message, "Use --set in place of --set-string."
	case wanted == "boolean" && layer.syntax == setString && c.job.owner.Kind == "Application":
		return message, "Remove forceString from the parameter."
	case wanted == "boolean" && layer.syntax == setTyped:
		return message, "Write true or false: no other word is a boolean here."
	case wanted == "boolean":
		return message, "Write it without quotes."
	case layer.syntax == "":
		return message, fmt.Sprintf("Write it as a YAML %s, without quotes or a | before it.", wanted)
	case c.job.owner == noOwner:
		return message, fmt.Sprintf("%s does not parse JSON or YAML: use --set-json, or a values file.", layer.syntax)
	}
	return message, fmt.Sprintf("Move it to the %s's values, as a YAML %s: where it is, it is not parsed.", c.job.owner.Kind, wanted)
}

func names(paths []values.Path) []string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = path.String()
	}
	return texts
}

// some lists the first few of many.
func some(texts []string) string { return prose.And(prose.Abridged(texts, 9)) }
