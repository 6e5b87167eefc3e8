package kustomize

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Build is one `kustomize build`. Nothing is written: edits live in the file system that it is given.
type Build struct {
	Env install.Env
	// Owner is the resource that asks for the build, if one does.
	Owner finding.Object
	// Folder is spelt as the user would spell it, and so are the sources of the objects.
	Folder string
	// Tree, unless it is nil, confines the build.
	Tree *source.Tree
	// Edit, unless it is nil, changes the folder's kustomization as an installer does.
	Edit func(*types.Kustomization)
	// Rewrite, unless it is nil, replaces the text of the folder's kustomization before that is parsed.
	Rewrite func(text []byte, shown string) ([]byte, error)
	// NoRemoteBases, unless it is nil, gives the refusal of a base in another Git repository.
	NoRemoteBases func(address string) error
	// ForFlux lifts the rule that a kustomization reads no file above itself, and rules out helmCharts.
	ForFlux bool
	// Unrestricted only lifts that rule.
	Unrestricted bool
	// OnCharts, unless it is nil, may refuse a kustomization's helmCharts.
	OnCharts func(at manifest.Source) error
	// Ignored, unless it is nil, names the files of the tree that the installer never gets.
	Ignored func(path string) bool
	// CheckPath, unless it is nil, refuses a file or a folder that the installer cannot reach.
	CheckPath func(path string) error

	absolute string
	// virtual holds the files that are not on disk, and bases the repositories of remote bases.
	virtual map[string]virtualFile
	bases   []*source.Tree
	// visited holds the folder of each kustomization that was read, and patches their patch files.
	visited []string
	patches []patchFile
	// component is set if the folder's kustomization is a Component.
	component bool
	// namespace is the one that the folder's kustomization gives to all, or "".
	namespace string
	// usesSchema is set if a kustomization replaces Kustomize's global schema.
	usesSchema bool
	// stopped is the first reason that the file system had to fail, which Kustomize would only garble.
	stopped error
	watch   limit.Watch
}

func (b *Build) includes(other *Build) bool {
	return b != other && slices.Contains(b.visited, other.absolute)
}

// Run returns a refusal for what stops Kustomize, and another error for a file that cannot be read at all.
func (b *Build) Run() ([]*manifest.Object, error) {
	b.absolute = install.RealPath(b.Folder)
	resources, err := b.build()
	if limit.IsExceeded(err) {
		return nil, err
	}
	if b.stopped != nil {
		return nil, b.confined(b.stopped)
	}
	if err != nil {
		return nil, b.confined(b.explain(err))
	}
	objects, err := b.objects(resources)
	b.Env.LearnWritten(objects)
	return objects, err
}

// shown turns a path that Kustomize gives into the one that the user knows.
func (b *Build) shown(absolute string) string {
	if file := b.virtual[absolute]; file.name != "" {
		return file.name
	}
	if tree := b.treeOf(absolute); tree != nil {
		return tree.Show(absolute)
	}
	relative, err := filepath.Rel(b.absolute, absolute)
	if err != nil {
		return absolute
	}
	return filepath.Join(b.Folder, relative)
}

// treeOf returns the remote base or else the build's own tree that holds a path, or nil.
func (b *Build) treeOf(path string) *source.Tree {
	for _, tree := range append(slices.Clip(b.bases), b.Tree) {
		if tree != nil && tree.Holds(path) {
			return tree
		}
	}
	return nil
}

// schemaLock guards Kustomize's global schema.
var schemaLock sync.Mutex

func (b *Build) build() (resources []builtResource, err error) {
	schemaLock.Lock()
	defer schemaLock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("an object is malformed: " + fmt.Sprint(cause))
		}
		if b.usesSchema {
			openapi.ResetOpenAPI()
		}
	}()
	options := krusty.MakeDefaultOptions()
	if b.ForFlux || b.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	b.watch.What = b.shown(b.absolute) + ": the build of the kustomization"
	files := &recorder{FileSystem: &fileSystem{FileSystem: filesys.MakeFsOnDisk(), build: b}, root: b.absolute}
	kept, _ := b.Env.Files.Builds.(Builds)
	return limit.Run(&b.watch, func() ([]builtResource, error) {
		return kept.run(fmt.Sprintln(b.watch.What, b.Owner, options.LoadRestrictions), files, func() ([]builtResource, error) {
			resources, err := krusty.MakeKustomizer(options).Run(files, b.absolute)
			if err != nil {
				return nil, err
			}
			return builtResources(resources)
		})
	})
}
