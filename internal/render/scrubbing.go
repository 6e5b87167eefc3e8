package render

import (
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

// learnWritten shows the scrubber objects whose names are as the user wrote them. One with no line is a template's.
func (r *renderer) learnWritten(objects []*manifest.Object) {
	for _, object := range objects {
		r.options.Scrubber.Learn(object.JSON)
		r.options.Scrubber.Public(object.Source.File)
		if object.Source.Line > 0 {
			r.options.Scrubber.PublicNames(object.JSON)
		}
	}
}

// learnChart shows the scrubber each layer of a chart's values, and returns the words that its templates make names of.
func (r *renderer) learnChart(job chartJob) scrub.Words {
	scrubber, words := r.options.Scrubber, scrub.Words{}
	if scrubber == nil {
		return words
	}
	for _, name := range []string{job.chart.Path, job.release.Name, job.release.Namespace} {
		if !scrubber.HoldsLent(name) {
			scrubber.Public(name)
			words.Add(name)
		}
	}
	for _, layer := range job.layers {
		// A layer that does not parse is reported without its text.
		own, _ := layer.over(map[string]any{})
		scrubber.LearnValue(own)
		words.AddValues(scrubber, own)
	}
	learnDefaults(scrubber, job.chart.Chart, words)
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

func (r *renderer) learnRendered(objects []*manifest.Object, words scrub.Words) {
	for _, object := range objects {
		r.options.Scrubber.Learn(object.JSON)
		r.options.Scrubber.RenderedNames(object.JSON, words)
	}
}

// lendSecretLayers is for a chart that fails, and may quote any value. Those of an installed release are kept in a Secret too.
func (r *renderer) lendSecretLayers(job chartJob) {
	for _, layer := range job.layers {
		if layer.origin.secret {
			own, _ := layer.over(map[string]any{}) // See learnChart.
			r.options.Scrubber.Lend(own)
		}
	}
}

// learnSteps shows the scrubber the objects as they are sent, after all patches and substitutions.
func (r *renderer) learnSteps() {
	for _, step := range r.plan.Steps {
		for _, object := range step.Objects {
			r.options.Scrubber.Learn(object.JSON)
		}
	}
}
