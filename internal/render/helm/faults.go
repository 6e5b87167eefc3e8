package helm

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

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
		Code: finding.ValueUnused, Severity: finding.Warning, Stage: finding.Render, Object: c.job.Owner,
		Value: fault.Path.String(), Location: finding.Location(cmp.Or(c.Locate(fault.Path), c.job.OwnerAt)),
	}
	name, chart := c.name(fault.Path), strings.TrimSpace("chart "+c.job.Chart.Name()+" "+c.job.Chart.Metadata.Version)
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
		const format = "%s compares the value %s with %q, in that letter case, and renders other things for it"
		found.Message = fmt.Sprintf(format, chart, name, fault.Proper)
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
		if group, _, _ := strings.Cut(fault.API, "/"); kube.IsBuiltInGroup(group) || group == "v1" {
			steps = append(steps, "use a cluster that serves "+fault.API)
		} else {
			steps = append(steps, "install the CRD of "+fault.API+" first")
		}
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
	case wanted == "boolean" && layer.Syntax == SetString && c.job.Owner == install.NoOwner:
		return message, "Use --set in place of --set-string."
	case wanted == "boolean" && layer.Syntax == SetString && layer.Origin.Location.Form == InParameter:
		return message, "Remove forceString from the parameter."
	case wanted == "boolean" && layer.Syntax == SetTyped:
		return message, "Write true or false: no other word is a boolean here."
	case wanted == "boolean":
		return message, "Write it without quotes."
	case layer.Syntax == "":
		return message, fmt.Sprintf("Write it as a YAML %s, without quotes or a | before it.", wanted)
	case c.job.Owner == install.NoOwner:
		return message, fmt.Sprintf("%s does not parse JSON or YAML: use --set-json, or a values file.", layer.Syntax)
	}
	return message, fmt.Sprintf("Move it to the %s's values, as a YAML %s: where it is, it is not parsed.", c.job.Owner.Kind, wanted)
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
