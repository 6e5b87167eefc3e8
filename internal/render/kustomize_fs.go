package render

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
)

// kustomizeFS is the disk as a build sees it: each kustomization file is edited as it is read.
type kustomizeFS struct {
	filesys.FileSystem
	build *kustomizeBuild
}

func (f *kustomizeFS) ReadFile(path string) ([]byte, error) {
	text, err := f.FileSystem.ReadFile(path)
	if err != nil || !isKustomizationFile(path) {
		return text, err
	}
	if text, err = f.build.edited(path, text); err != nil && f.build.stopped == nil {
		f.build.stopped = err
	}
	return text, err
}

func (b *kustomizeBuild) edited(path string, text []byte) ([]byte, error) {
	b.visited = append(b.visited, filepath.Dir(path))
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal(text); err != nil {
		reader := manifest.Reader{Foreign: func(manifest.Document, *manifest.ForeignError) error { return nil }}
		if _, syntax := reader.Parse(b.shown(path), text); syntax != nil {
			return nil, syntax
		}
		return nil, fmt.Errorf("%s: %w", b.shown(path), err)
	}
	what := "kustomization " + b.shown(filepath.Dir(path))
	if len(kustomization.HelmCharts) > 0 {
		return nil, cannotCheck(what, "it uses helmCharts, which only `kustomize build --enable-helm` renders; pipe that output in")
	}
	for _, entry := range kustomization.Resources {
		if b.renderer.options.Offline && (strings.Contains(entry, "://") || strings.HasPrefix(entry, "github.com/")) {
			return nil, cannotCheck(what, "it includes a URL, which --offline does not fetch")
		}
	}
	if filepath.Dir(path) == b.absolute && !slices.Contains(kustomization.BuildMetadata, types.OriginAnnotations) {
		kustomization.BuildMetadata = append(kustomization.BuildMetadata, types.OriginAnnotations)
	}
	return yaml.Marshal(kustomization)
}
