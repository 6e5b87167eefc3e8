// Package kustomize builds kustomizations for every installer, and installs those of the command line.
package kustomize

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// Installer is `kubectl apply -k`.
type Installer struct{ install.NoResources }

func (Installer) Name() string { return "Kustomize" }

// HasInstalled is false: nothing applies a kustomization again by itself.
func (Installer) HasInstalled(kube.Object) bool { return false }

// Read takes a kustomization file for its folder.
func (Installer) Read(env install.Env, path string) ([]install.Input, error) {
	if !isKustomizationFile(path) || isFluxKustomization(path) {
		return nil, nil
	}
	return ReadFolders(env, []string{filepath.Dir(path)})
}

func (Installer) Sources(name finding.Object) *install.Sources {
	if name.Kind != finding.SourceKind || !isKustomizationFile(name.Name) {
		return nil
	}
	return &install.Sources{
		AddPatch: func(_, patch any) (values.Path, any) { return values.Path{"patches"}, patch },
		Advice:   "Apply it:", Command: []string{"kubectl", "apply", "-k", filepath.Dir(name.Name)}, OnCluster: true,
	}
}

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// FileIn returns the path of a folder's kustomization file, or "".
func FileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); install.IsFile(path) {
			return path
		}
	}
	return ""
}

var fluxKustomizationHead = regexp.MustCompile(`(?m)^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/`)

// isFluxKustomization reports whether a file with Kustomize's name holds Flux's resource of the same name.
func isFluxKustomization(path string) bool {
	text, _ := manifest.ReadBytes(path)
	return fluxKustomizationHead.Match(text)
}

// IsKustomization reports whether Kustomize can be asked to build a folder.
func IsKustomization(folder string) bool {
	file := FileIn(folder)
	return file != "" && !isFluxKustomization(file)
}

// ReadFolders builds each folder, but leaves out the bases and components that another of them includes.
func ReadFolders(env install.Env, folders []string) (inputs []install.Input, err error) {
	builds := make([]*Build, len(folders))
	results, failures := make([][]*manifest.Object, len(folders)), make([]error, len(folders))
	for i, folder := range folders {
		builds[i] = &Build{Env: env, Folder: folder}
		if results[i], failures[i] = builds[i].Run(); limit.IsExceeded(failures[i]) {
			return nil, failures[i]
		}
	}
	for i, build := range builds {
		includer := slices.IndexFunc(builds, func(other *Build) bool { return other.includes(build) && !build.includes(other) })
		var refused *install.Refusal
		switch {
		case includer >= 0:
			env.Out.AddNote("%s is checked as a part of %s", build.Folder, builds[includer].Folder)
		case build.component && len(builds) > 1:
			env.Out.AddNote("Skipped %s: it is a component, which means nothing by itself", build.Folder)
		case errors.As(failures[i], &refused):
			inputs = append(inputs, install.Input{Path: FileIn(build.Folder), Refused: refused})
		case failures[i] != nil:
			return nil, failures[i]
		default:
			inputs = append(inputs, install.Input{Path: FileIn(build.Folder), Objects: results[i]})
		}
	}
	return inputs, nil
}
