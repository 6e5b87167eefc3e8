package helm

import (
	"bytes"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// content is what can be told of a chart that was fetched and not rendered: it makes no kind that it never names.
type content struct {
	chart *chartv2.Chart
	// values may hold whole objects. They are nil if they could not be read.
	values map[string]any
}

// ContentOf describes a chart before its values are known.
func ContentOf(chart *source.Chart) install.Content { return &content{chart: chart.Chart} }

func (c *content) MayRender(needed install.Key) bool {
	switch {
	case needed.Kind == "Namespace", needed.Namespace != "" && c.values == nil, len(missingDependencies(c.chart)) > 0:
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
	return strings.Contains(install.JSONOf(c.values), word) || chartMentions(c.chart, []byte(word))
}

func chartMentions(chart *chartv2.Chart, word []byte) bool {
	hasWord := func(file *common.File) bool { return bytes.Contains(file.Data, word) }
	return slices.ContainsFunc(chart.Templates, hasWord) || slices.ContainsFunc(chart.Files, hasWord) ||
		bytes.Contains([]byte(install.JSONOf(chart.Values)), word) ||
		slices.ContainsFunc(chart.Dependencies(), func(subchart *chartv2.Chart) bool { return chartMentions(subchart, word) })
}
