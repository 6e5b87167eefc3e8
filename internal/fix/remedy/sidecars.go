package remedy

import (
	"maps"

	"github.com/willrun/willrun/internal/finding"
)

// setPodMetadata gives the pod the labels and annotations that the finding's profile names as its cure.
func setPodMetadata(w *workload, found finding.Finding) []Remedy {
	cure := found.PodMetadata
	if cure == nil {
		return nil
	}
	var goals []Goal
	for i, added := range []map[string]string{cure.Labels, cure.Annotations} {
		if len(added) == 0 {
			continue
		}
		at, entries := w.templatePath.To("metadata", []string{"labels", "annotations"}[i]), map[string]any{}
		maps.Copy(entries, asMap(field(w.content, at...)))
		for key, value := range added {
			entries[key] = value
		}
		goals = append(goals, Goal{at, entries})
	}
	return w.remedy(cure.Summary+", so that it finishes", cure.Cost, goals)
}
