package cli

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/profile"
)

// snapshotNeeds is what a snapshot must hold for the profiles and the configuration.
func snapshotNeeds(profiles *profile.Set, settings *config.Config) (needs snapshot.Needs) {
	needs.Kinds, needs.Reads, needs.Excerpts = profiles.Kept()
	var keys []string
	for _, cluster := range settings.Clusters {
		if cluster.ArgoCD != nil {
			keys = slices.AppendSeq(keys, maps.Keys(cluster.ArgoCD.Annotations))
		}
	}
	for _, input := range settings.Inputs {
		keys = append(keys, annotationsOfSets(settings.Path(input.Path))...)
	}
	needs.Reads = append(needs.Reads, snapshot.ClusterAnnotations(keys))
	return needs
}

// annotationsOfSets returns the clusters' annotations that the ApplicationSets in a file or folder name.
// What cannot be read is passed over: check gives a gap for an annotation that it lacks.
func annotationsOfSets(root string) (keys []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			return nil
		}
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("ApplicationSet")) {
			keys = append(keys, redact.AnnotationsInTemplate(string(text))...)
		}
		return nil
	})
	return keys
}
