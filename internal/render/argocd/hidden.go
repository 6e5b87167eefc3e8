package argocd

import (
	"errors"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
)

// markHidden notes of each cluster an annotation that an ApplicationSet names, and that a snapshot has redacted.
func markHidden(clusters []appset.Cluster, set *install.Resource) []appset.Cluster {
	for _, key := range redact.AnnotationsInTemplate(string(set.JSON)) {
		for i, cluster := range clusters {
			if redact.Is(cluster.Annotations[key]) {
				clusters[i].Hidden = key
			}
		}
	}
	return clusters
}

// unlessHidden turns what a generator has made of redacted values into a gap.
func unlessHidden(applications []map[string]any, err error) ([]map[string]any, error) {
	const why = "the snapshot does not keep it; state it under argocd in the configuration, or run this on the live cluster"
	if hidden, isHidden := errors.AsType[*appset.HiddenError](err); isHidden {
		return nil, install.CannotCheck(finding.Redacted, "the annotation "+hidden.Key+" of cluster "+hidden.Cluster, why)
	}
	if redact.Is(install.JSONOf(applications)) {
		return nil, install.CannotCheck(finding.Redacted, "an annotation of a cluster", why)
	}
	return applications, err
}
