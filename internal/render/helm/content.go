package helm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Mentions reports whether a job's chart or values have one of some words. Both can hold templates.
func (job Job) Mentions(words ...string) bool {
	values, err := MergeLayers(job.Layers)
	text := install.JSONOf(values)
	return err != nil || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) ||
		job.Chart.Mentions(words...)
}

// content is what can be told of a chart that was fetched and not rendered: it makes no kind that it never names.
type content struct {
	chart *source.Chart
	// values may hold whole objects. They are nil if they could not be read.
	values map[string]any
}

// ContentOf describes a chart before its values are known.
func ContentOf(chart *source.Chart) install.Content { return &content{chart: chart} }

func (c *content) MayRender(needed install.Key) bool {
	switch {
	case needed.Kind == "Namespace", needed.Namespace != "" && c.values == nil, len(missingDependencies(c.chart.Chart)) > 0:
		return true
	case needed.Kind == install.CRDKind:
		defined := schema.ParseGroupKind(needed.Name)
		return c.mentions(install.CRDKind) && (c.mentions(defined.Group) || c.mentions(defined.Kind))
	case needed.Kind == "Secret":
		// A Certificate makes one.
		return c.mentions("Secret") || c.mentions("secretName")
	}
	return c.mentions(needed.Kind)
}

func (c *content) mentions(word string) bool {
	return strings.Contains(install.JSONOf(c.values), word) || c.chart.Mentions(word)
}
