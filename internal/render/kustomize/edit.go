package kustomize

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// ParseImage reads [NAME=]IMAGE[:TAG][@DIGEST], in which a star keeps what there is.
func ParseImage(text string) types.Image {
	old, replacement, renames := strings.Cut(text, "=")
	if !renames {
		replacement = text
	}
	name, digest, _ := strings.Cut(replacement, "@")
	tag := ""
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, tag = name[:colon], name[colon+1:]
	}
	image := types.Image{Name: name, NewTag: strings.Trim(tag, "*"), Digest: strings.Trim(digest, "*")}
	if renames {
		image.Name, image.NewName = old, strings.Trim(name, "*")
	}
	return image
}

// GenerateKustomization gives the build's folder a kustomization that exists only in memory.
func (b *Build) GenerateKustomization(resources []string) {
	text := install.JSONOf(types.Kustomization{Resources: resources})
	b.putVirtual(filepath.Join(install.RealPath(b.Folder), konfig.DefaultKustomizationFileName()), virtualFile{text: []byte(text)})
}

// Patch builds objects with an edit, as Flux's post-renderer does. The result has nil in the place of an object that is deleted.
func Patch(env install.Env, objects []*manifest.Object, edit func(*types.Kustomization)) ([]*manifest.Object, error) {
	empty, err := env.Files.Fetcher.NewTree("post-renderer")
	if err != nil {
		return nil, err
	}
	build := &Build{Env: env, Folder: empty.Dir, Tree: empty, ForFlux: true, Edit: edit}
	// Each object has a virtual file to itself, by which it is known again.
	var files []string
	for i, object := range objects {
		file := virtualOf([]*manifest.Object{object})
		file.name, file.objects = strconv.Itoa(i), []*manifest.Object{}
		files = append(files, build.addVirtual(install.RealPath(empty.Dir), "object.yaml", file))
	}
	build.GenerateKustomization(files)
	built, err := build.Run()
	if err != nil {
		return nil, err
	}
	patched := make([]*manifest.Object, len(objects))
	for _, object := range built {
		index, err := strconv.Atoi(object.Source.File)
		if err != nil {
			// The patch has replaced all annotations, Kustomize's mark among them.
			key := install.KeyOf(object, "")
			index = slices.IndexFunc(objects, func(original *manifest.Object) bool { return install.KeyOf(original, "") == key })
		}
		if index < 0 {
			return nil, fmt.Errorf("it turns an object into %s, which willrun cannot trace", object)
		}
		object.Source = objects[index].Source
		patched[index] = object
	}
	return patched, nil
}
