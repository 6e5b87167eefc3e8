package render

import (
	"bytes"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// chartContent is what can be told of a chart that was fetched and not rendered: it makes no kind that it never names.
type chartContent struct {
	chart *chartv2.Chart
	// values may hold whole objects. They are nil if they could not be read.
	values map[string]any
}

func (c *chartContent) mayRender(needed objectKey) bool {
	switch {
	case needed.Kind == "Namespace", needed.namespace != "" && c.values == nil, len(missingDependencies(c.chart)) > 0:
		return true
	case needed.Kind == definitionName:
		defined := schema.ParseGroupKind(needed.name)
		return c.mentions(definitionName) && (c.mentions(defined.Group) || c.mentions(defined.Kind))
	case needed.Kind == "Secret":
		// A Certificate makes one.
		return c.mentions("Secret") || c.mentions("secretName")
	}
	return c.mentions(needed.Kind)
}

func (c *chartContent) mentions(word string) bool {
	return strings.Contains(jsonOf(c.values), word) || chartMentions(c.chart, []byte(word))
}

func chartMentions(chart *chartv2.Chart, word []byte) bool {
	hasWord := func(file *common.File) bool { return bytes.Contains(file.Data, word) }
	return slices.ContainsFunc(chart.Templates, hasWord) || slices.ContainsFunc(chart.Files, hasWord) ||
		bytes.Contains([]byte(jsonOf(chart.Values)), word) ||
		slices.ContainsFunc(chart.Dependencies(), func(subchart *chartv2.Chart) bool { return chartMentions(subchart, word) })
}
