package fleet

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/scrub"
)

// Review adds to the results of a run what shows only once every cluster has one, and marks what the user has excused.
type Review struct {
	// Clusters start with those of the results, in the same order. They are nil where nothing was rendered.
	Clusters Clusters
	Ignores  *Ignores
	// Unused is the severity of a setting that has matched nothing, or "" to say nothing of it.
	Unused finding.Severity
	// Baseline may be nil.
	Baseline *Baseline
	Scrubber *scrub.Scrubber
}

// Conclude finishes the results. With a baseline it replaces each by a scrubbed copy.
func (r Review) Conclude(results []*finding.Cluster) {
	omitted := r.Clusters.take(results)
	r.Clusters.reportStranded()
	for _, result := range results {
		if len(results) > 1 && result.Error == "" {
			nameClusterInFixes(result)
		}
		r.Ignores.Mark(result)
	}
	if r.Unused != "" {
		r.Ignores.ReportUnused(results, omitted, r.Unused)
	}
	for _, result := range results {
		result.Finish()
	}
	if r.Baseline == nil {
		return
	}
	// The ignores went by the real names, and a baseline has the hidden ones.
	baseline := r.Baseline.Scrubbed(r.Scrubber)
	for i, result := range results {
		results[i] = scrub.Value(r.Scrubber, result)
		results[i].Finish()
		baseline.Mark(results[i])
	}
}

// Drop is Conclude for a command that acts on the findings of the first cluster alone. It takes the ignored ones out,
// and returns the notes that say so.
func (r Review) Drop(result *finding.Cluster, routing install.Routing) (notes []string) {
	r.Clusters[0].Routing, r.Clusters[0].Result = routing, result
	r.Clusters.reportStranded()
	result.Finish()
	before := len(result.Notes)
	r.Ignores.Drop(result)
	return slices.Clone(result.Notes[before:])
}

// take gives each cluster its result, and returns the names of those that have inputs and were not checked.
func (c Clusters) take(results []*finding.Cluster) (omitted []string) {
	for i, member := range c {
		switch {
		case i >= len(results):
		case results[i].Error == "":
			member.Result = results[i]
		default:
			member.Omitted = true
		}
		if member.Omitted {
			omitted = append(omitted, member.Name)
		}
	}
	return omitted
}

// nameClusterInFixes is for a run of several clusters, since fix takes one.
func nameClusterInFixes(result *finding.Cluster) {
	for i := range result.Findings {
		result.Findings[i].FixOn = result.Name
	}
}
