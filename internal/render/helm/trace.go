package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// rendersPerChart bounds the work of tracing a chart's errors, which share most of their experiments.
const rendersPerChart = 100

// TraceValues points each error in a rendered field at the user's value that fills the field.
func (r Renders) TraceValues(result *finding.Cluster) {
	var superseded []finding.Finding
	for i := range result.Findings {
		found := &result.Findings[i]
		if found.Severity != finding.Error || found.Field == "" || found.Value != "" {
			continue
		}
		chart, object := r.ChartOf(found.Object)
		if chart == nil || chart.Lab.Renders() >= rendersPerChart {
			continue
		}
		if found.Code == finding.KindNotServed {
			chart.offerSwitch(found, object)
			continue
		}
		chart.trace(found, object)
		// The error says all that a warning of the value's type does.
		if warning, warned := chart.typeWarnings[found.Value]; warned && found.Code == finding.WrongType {
			found.Advice, superseded = warning.Advice, append(superseded, warning)
		}
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(found finding.Finding) bool {
		return slices.ContainsFunc(superseded, func(warning finding.Finding) bool {
			return found.Message == warning.Message && found.Object == warning.Object && found.Location == warning.Location
		})
	})
}

func (c *ChartValues) trace(found *finding.Finding, object *manifest.Object) {
	// A field that many values fill, such as a whole container, is not the fault of any one.
	const mostValues = 3
	if !slices.ContainsFunc(c.job.Layers, func(layer Layer) bool { return !layer.Origin.ChartsOwn }) {
		return
	}
	paths := slices.DeleteFunc(c.Lab.GivenValuesOf(object, found.Field), func(path values.Path) bool { return !c.isUsers(path) })
	if isVagueField(found) {
		paths = slices.DeleteFunc(paths, func(path values.Path) bool { return !mentionsKey(found.Message, path) })
	}
	if len(paths) == 0 || len(paths) > mostValues {
		return
	}
	noun, named := "value", []string{c.name(paths[0])}
	for _, path := range paths[1:] {
		noun, named = "values", append(named, c.name(path))
	}
	found.Value = paths[0].String()
	found.Message += fmt.Sprintf("; the field comes from the %s %s", noun, some(named))
	if at := c.Locate(paths[0]); at.File != "" {
		found.Location = finding.Location(at)
	}
	if found.Code == finding.WrongType {
		found.Advice = cmp.Or(c.quotingAdvice(paths[0], object, found.Field), found.Advice)
	}
}

// isVagueField reports whether a rule objects to something within the containers, and its finding cannot say to what.
// Any value may fill a part of those, such as a variable.
func isVagueField(found *finding.Finding) bool {
	if found.Code == finding.WrongType || found.Code == finding.InvalidField {
		return false
	}
	last, _, _ := strings.Cut(found.Field[strings.LastIndex(found.Field, ".")+1:], "[")
	return slices.Contains([]string{"spec", "containers", "initContainers"}, last)
}

// mentionsKey reports whether a message has a value's own key as a word.
func mentionsKey(message string, path values.Path) bool {
	words := strings.FieldsFunc(message, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, step := range slices.Backward(path) {
		if key, isKey := step.(string); isKey {
			return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, key) })
		}
	}
	return false
}

// quotingAdvice says how to make a string of a boolean or a number, where the API wants one.
func (c *ChartValues) quotingAdvice(path values.Path, object *manifest.Object, field string) string {
	_, _, err := kube.Decode(object.GVK, object.JSON)
	if !slices.ContainsFunc(kube.TypeErrors(err), func(e *kube.TypeError) bool { return e.Field == field && e.Want == "a string" }) {
		return ""
	}
	value, _ := c.Lab.Value(path)
	layer, _ := c.layerOf(path)
	switch kind := values.KindOf(value); {
	case kind == "string":
		const advice = "The chart writes %s without quotes, so YAML reads it as another type. Put a pair of quotes inside the value."
		return fmt.Sprintf(advice, path)
	case kind != "boolean" && kind != "number":
		return ""
	case layer.Syntax == SetTyped && c.job.Owner == install.NoOwner:
		return fmt.Sprintf("--set makes a %s of this text. Give %s with --set-string.", kind, path)
	case layer.Syntax == SetTyped && layer.Origin.Location.Form == InParameter:
		return fmt.Sprintf("Add `forceString: true` to the parameter %s.", path)
	}
	return fmt.Sprintf("Put the value of %s in quotes.", path)
}
