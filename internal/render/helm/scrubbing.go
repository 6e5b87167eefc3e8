package helm

import (
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

// learnChart shows the scrubber each layer of a chart's values, and returns the words that its templates make names of.
func learnChart(scrubber *scrub.Scrubber, job Job) scrub.Words {
	words := scrub.Words{}
	if scrubber == nil {
		return words
	}
	for _, name := range []string{job.Chart.Path, job.Release.Name, job.Release.Namespace} {
		if !scrubber.HoldsLent(name) {
			scrubber.Public(name)
			words.Add(name)
		}
	}
	for _, layer := range job.Layers {
		// A layer that does not parse is reported without its text.
		own, _ := layer.Over(map[string]any{})
		scrubber.LearnValue(own)
		words.AddValues(scrubber, own)
	}
	learnDefaults(scrubber, job.Chart.Chart, words)
	return words
}

func learnDefaults(scrubber *scrub.Scrubber, chart *chartv2.Chart, words scrub.Words) {
	scrubber.LearnValue(chart.Values)
	scrubber.Public(chart.Name())
	words.AddValues(scrubber, chart.Values)
	words.Add(chart.Name())
	for _, template := range chart.Templates {
		scrubber.Public(template.Name)
		words.Add(string(template.Data))
	}
	for _, dependency := range chart.Metadata.Dependencies {
		words.Add(dependency.Alias)
	}
	for _, subchart := range chart.Dependencies() {
		learnDefaults(scrubber, subchart, words)
	}
}

func learnRendered(scrubber *scrub.Scrubber, objects []*manifest.Object, words scrub.Words) {
	for _, object := range objects {
		scrubber.Learn(object.JSON)
		scrubber.RenderedNames(object.JSON, words)
	}
}

// lendSecretLayers is for a chart that fails, and may quote any value. Those of an installed release are kept in a Secret too.
func lendSecretLayers(scrubber *scrub.Scrubber, job Job) {
	for _, layer := range job.Layers {
		if layer.Origin.Secret {
			own, _ := layer.Over(map[string]any{}) // See learnChart.
			scrubber.Lend(own)
		}
	}
}
