package cli

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/podgroup"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/rules"
)

// snapshotNeeds is what a snapshot must hold for the rules, the profiles and the configuration.
func snapshotNeeds(profiles *profile.Set, settings *config.Config) (needs snapshot.Needs) {
	needs.Kinds, needs.Reads, needs.Excerpts = profiles.Kept()
	needs.Of, needs.Parts = profiles.KeptOf, podgroup.Kept
	needs.Reads = append(needs.Reads, rules.Text()...)
	for _, kind := range rules.Kinds() {
		needs.Kinds = append(needs.Kinds, kind.String())
	}
	var keys []string
	for _, entry := range settings.Clusters {
		if entry.ArgoCD != nil {
			keys = slices.AppendSeq(keys, maps.Keys(entry.ArgoCD.Annotations))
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
			return nil //nolint:nilerr // It is passed over.
		}
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("ApplicationSet")) {
			keys = append(keys, redact.AnnotationsInTemplate(string(text))...)
		}
		return nil
	})
	return keys
}

// kyvernoNeeds is what a snapshot must hold for Kyverno's policies to be evaluated on it.
func kyvernoNeeds(c *cluster.Cluster) (needs snapshot.PolicyNeeds) {
	background := kyverno.BackgroundOf(c)
	for _, key := range kyverno.SettingKeys {
		needs.ConfigMapKeys = append(needs.ConfigMapKeys, background.Namespace+"/*/"+key)
	}
	for _, name := range background.ConfigMaps {
		needs.ConfigMapKeys = append(needs.ConfigMapKeys, name.String()+"/*")
	}
	for _, api := range c.Discovered {
		if background.Names(api.GroupKind(), api.Resource) {
			needs.Kinds = append(needs.Kinds, api.GroupKind().String())
		}
	}
	return needs
}
