package render

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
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

	absolute string
	// visited holds the folder of each kustomization that was read.
	visited []string
	// stopped is the first reason that the file system had to fail, which Kustomize would only garble.
	stopped error
}

func (b *kustomizeBuild) includes(other *kustomizeBuild) bool {
	return b != other && slices.Contains(b.visited, other.absolute)
}

// run returns a refusal for what stops Kustomize, and another error for a file that cannot be read at all.
func (b *kustomizeBuild) run() ([]*manifest.Object, error) {
	disk := filesys.MakeFsOnDisk()
	absolute, _, err := disk.CleanedAbs(b.folder)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	b.absolute = absolute.String()
	resources, err := runKustomize(&kustomizeFS{FileSystem: disk, build: b}, b.absolute, types.LoadRestrictionsRootOnly)
	if b.stopped != nil {
		return nil, b.stopped
	}
	if err != nil {
		return nil, b.explain(err)
	}
	return b.objects(resources)
}

// shown turns a path that Kustomize gives into one that starts as the user's does.
func (b *kustomizeBuild) shown(absolute string) string {
	relative, err := filepath.Rel(b.absolute, absolute)
	if err != nil {
		return absolute
	}
	return filepath.Join(b.folder, relative)
}

// explain keeps the end of Kustomize's error, which repeats itself for each level of bases.
func (b *kustomizeBuild) explain(err error) *refusal {
	message := oneLine(err.Error())
	const level = "accumulating resources: "
	if last := strings.LastIndex(message, level); last >= 0 {
		message = message[last+len(level):]
	}
	if _, cause, found := strings.Cut(message, "must resolve to a file': "); found {
		message = cause
	}
	message, _, _ = strings.Cut(message, ": must build at directory")
	message = strings.ReplaceAll(message, b.absolute, b.folder)
	at := manifest.Source{File: cmp.Or(kustomizationIn(b.folder), b.folder)}
	return refuse(finding.KustomizeBuildFailed, at, "kustomization %s does not build: %s", b.folder, message)
}

// kustomizeLock guards Kustomize's global schema, and standard error.
var kustomizeLock sync.Mutex

func runKustomize(files filesys.FileSystem, folder string, restrictions types.LoadRestrictions) (resources resmap.ResMap, err error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	// Kustomize prints its warnings about deprecated fields straight to os.Stderr.
	if discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		stderr := os.Stderr
		os.Stderr = discard
		defer func() {
			os.Stderr = stderr
			_ = discard.Close()
		}()
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an object is malformed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = restrictions
	return krusty.MakeKustomizer(options).Run(files, folder)
}
