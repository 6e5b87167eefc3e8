package render

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/source"
)

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationIn returns the path of a folder's kustomization file, or "".
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); isFile(path) {
			return path
		}
	}
	return ""
}

// kustomizeBuild is one `kustomize build`. Nothing is written: edits live in the file system that it is given.
type kustomizeBuild struct {
	renderer *renderer
	// folder is spelt as the user would spell it, and so are the sources of the objects.
	folder string
	// tree, unless it is nil, confines the build.
	tree *source.Tree
	// edit, unless it is nil, changes the folder's kustomization as an installer does.
	edit func(*types.Kustomization)
	// flux lifts the rule that a kustomization reads no file above itself, and rules out helmCharts.
	flux bool
	// ignored, unless it is nil, names the files of the tree that the installer never gets.
	ignored func(path string) bool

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

func (b *kustomizeBuild) includes(other *kustomizeBuild) bool {
	return b != other && slices.Contains(b.visited, other.absolute)
}

// run returns a refusal for what stops Kustomize, and another error for a file that cannot be read at all.
func (b *kustomizeBuild) run() ([]*manifest.Object, error) {
	b.absolute = realPath(b.folder)
	resources, err := b.build(&kustomizeFS{FileSystem: filesys.MakeFsOnDisk(), build: b})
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
	b.renderer.learnWritten(objects)
	return objects, err
}

// confined gives a refusal the namespace of the objects that were not built.
func (b *kustomizeBuild) confined(err error) error {
	if refused := (*refusal)(nil); errors.As(err, &refused) {
		refused.namespace = b.namespace
	}
	return err
}

// shown turns a path that Kustomize gives into the one that the user knows.
func (b *kustomizeBuild) shown(absolute string) string {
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
	return filepath.Join(b.folder, relative)
}

// treeOf returns the remote base or else the build's own tree that holds a path, or nil.
func (b *kustomizeBuild) treeOf(path string) *source.Tree {
	for _, tree := range append(slices.Clip(b.bases), b.tree) {
		if tree != nil && tree.Holds(path) {
			return tree
		}
	}
	return nil
}

// explain keeps the end of Kustomize's error, which repeats itself for each level of bases.
func (b *kustomizeBuild) explain(err error) *refusal {
	name := b.shown(b.absolute)
	message := prose.OneLine(err.Error())
	if strings.Contains(message, "external plugins disabled") && !b.flux {
		return cannotCheck("kustomization "+name, "it needs a plugin, and willrun runs none; pipe in what `kustomize build` gives")
	}
	const level = "accumulating resources: "
	if last := strings.LastIndex(message, level); last >= 0 {
		message = message[last+len(level):]
	}
	if _, cause, found := strings.Cut(message, "must resolve to a file': "); found {
		message = cause
	}
	for _, aside := range []string{": must build at directory", " : lstat ", ": got file '"} {
		message, _, _ = strings.Cut(message, aside)
	}
	message = strings.NewReplacer("accumulation err='", "", "evalsymlink failure on", "there is no file or folder").Replace(message)
	for _, tree := range b.bases {
		message = tree.ShowIn(message)
	}
	if b.tree != nil {
		message = b.tree.ShowIn(message)
	}
	message = strings.ReplaceAll(message, b.absolute, b.folder)
	var at manifest.Source
	if file := kustomizationIn(b.absolute); file != "" || b.tree == nil {
		at.File = b.shown(cmp.Or(file, b.absolute))
	}
	return refuse(finding.KustomizeBuildFailed, at, "kustomization %s does not build: %s", name, withoutDumps(message))
}

// withoutDumps cuts a message where Kustomize starts to print a whole object or patch, which may be a Secret.
func withoutDumps(message string) string {
	for _, start := range []string{"map[", `{"`, "{{", "apiVersion:", "[patch:"} {
		if before, _, found := strings.Cut(message, start); found {
			message = before + "..."
		}
	}
	return quotedOutput.ReplaceAllString(message, "...")
}

// kustomizeLock guards Kustomize's global schema.
var kustomizeLock sync.Mutex

func (b *kustomizeBuild) build(files filesys.FileSystem) (resources resmap.ResMap, err error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("an object is malformed: " + fmt.Sprint(cause))
		}
		if b.usesSchema {
			openapi.ResetOpenAPI()
		}
	}()
	options := krusty.MakeDefaultOptions()
	if b.flux {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	b.watch.What = b.shown(b.absolute) + ": the build of the kustomization"
	return limit.Run(&b.watch, func() (resmap.ResMap, error) { return krusty.MakeKustomizer(options).Run(files, b.absolute) })
}

// setImage lays an image over a kustomization's entry of the same name, as `kustomize edit set image` and Flux do.
func setImage(kustomization *types.Kustomization, image types.Image) {
	index := slices.IndexFunc(kustomization.Images, func(existing types.Image) bool { return existing.Name == image.Name })
	if index < 0 {
		kustomization.Images = append(kustomization.Images, image)
		return
	}
	existing := &kustomization.Images[index]
	existing.NewName = cmp.Or(image.NewName, existing.NewName)
	if image.NewTag != "" || image.Digest != "" {
		existing.NewTag, existing.Digest = image.NewTag, image.Digest
	}
}

// addComponents appends an installer's components, without those that are missing if it allows that.
func addComponents(kustomization *types.Kustomization, folder string, components []string, ignoreMissing bool) {
	for _, component := range components {
		if !ignoreMissing || kustomizationIn(filepath.Join(folder, component)) != "" {
			kustomization.Components = append(kustomization.Components, component)
		}
	}
}
