package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// fileSystem is the disk as a build sees it: confined, with virtual files, and with each kustomization edited as it is read.
type fileSystem struct {
	filesys.FileSystem
	build *Build
}

// virtualFile is a download, a chart's output or a generated kustomization.
type virtualFile struct {
	text []byte
	// name is shown in place of its path, unless it is "".
	name string
	// objects are those that the text was made from, if it was.
	objects []*manifest.Object
}

func (b *Build) putVirtual(path string, file virtualFile) {
	if b.virtual == nil {
		b.virtual = map[string]virtualFile{}
	}
	b.virtual[path] = file
}

// addVirtual puts a file below a folder, and returns its path from there.
func (b *Build) addVirtual(folder, name string, file virtualFile) string {
	relative := filepath.Join(".virtual-"+strconv.Itoa(len(b.virtual)), name)
	b.putVirtual(filepath.Join(folder, relative), file)
	return relative
}

func (f *fileSystem) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, virtual := f.build.virtual[filepath.Clean(path)]; virtual {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if b := f.build; b.CheckPath != nil {
		if err := b.CheckPath(path); err != nil {
			b.stopped = cmp.Or(b.stopped, err)
			return "", "", err
		}
	}
	return f.FileSystem.CleanedAbs(path)
}

func (f *fileSystem) ReadFile(path string) ([]byte, error) {
	b := f.build
	// Reading a kustomization fetches its bases and renders its charts, each within a limit of its own.
	defer b.watch.Pause()()
	file, virtual := b.virtual[filepath.Clean(path)]
	text, err := file.text, error(nil)
	if !virtual {
		if !install.IsFile(path) {
			return f.FileSystem.ReadFile(path)
		}
		text, err = f.readFromDisk(path)
	}
	if err == nil && isKustomizationFile(path) {
		text, err = b.edited(path, text)
	}
	if err != nil && b.stopped == nil {
		b.stopped = err
	}
	return text, err
}

// pluginWithURL finds the configuration of a built-in plugin that has Kustomize itself download a file.
var pluginWithURL = regexp.MustCompile(`(?s)apiVersion:\s*builtin\b.*(?:path:|-)\s+["']?https?://`)

func (f *fileSystem) readFromDisk(path string) ([]byte, error) {
	b := f.build
	switch {
	case b.Tree != nil && b.treeOf(path) == nil:
		const format = "kustomization %s reads a file outside its repository"
		return nil, install.Refuse(finding.SourcePathMissing, manifest.Source{}, format, b.shown(b.absolute))
	case b.CheckPath != nil && b.CheckPath(path) != nil:
		return nil, b.CheckPath(path)
	case b.Ignored != nil && b.Ignored(path):
		const format = "%s is needed, but the source's ignore rules leave it out"
		return nil, install.Refuse(finding.SourcePathMissing, manifest.Source{}, format, b.shown(path))
	}
	text, err := b.Env.Files.Read(path)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	if err := manifest.CheckAliases(b.shown(path), text); err != nil {
		return nil, err
	}
	b.Env.Files.Claim(b.shown(path))
	if install.IsWhollyEncrypted(text) {
		b.Env.Out.AddEncryptedFile(b.shown(path))
		return []byte{}, nil
	}
	if b.Env.Files.Offline && pluginWithURL.Match(text) {
		return nil, install.CannotCheck(finding.SourceUnavailable, b.shown(path), "it names a URL, which --offline does not fetch")
	}
	return text, nil
}

// learnLiterals shows the scrubber the values of Secrets that a build which fails never makes.
func (b *Build) learnLiterals(generators []types.SecretArgs) {
	for _, generator := range generators {
		for _, literal := range generator.LiteralSources {
			key, value, _ := strings.Cut(literal, "=")
			b.Env.Scrubber.LearnValue(map[string]any{"kind": "Secret", "stringData": map[string]string{key: value}})
		}
	}
}

func (b *Build) edited(path string, text []byte) ([]byte, error) {
	folder := filepath.Dir(path)
	b.visited = append(b.visited, folder)
	var kustomization types.Kustomization
	var err error
	rewritten := text
	if folder == b.absolute && b.Rewrite != nil {
		rewritten, err = b.Rewrite(text, b.shown(path))
	}
	if err == nil {
		err = kustomization.Unmarshal(rewritten)
	}
	if err != nil {
		_, syntax := manifest.ParseDocuments(b.shown(path), text) // It names the line.
		return nil, cmp.Or(syntax, fmt.Errorf("%s: %w", b.shown(path), err))
	}
	kustomization.FixKustomization()
	b.learnLiterals(kustomization.SecretGenerator)
	if folder == b.absolute {
		b.component = kustomization.Kind == types.ComponentKind
		if b.Edit != nil {
			b.Edit(&kustomization)
		}
		b.namespace = kustomization.Namespace
		if !slices.Contains(kustomization.BuildMetadata, types.OriginAnnotations) {
			kustomization.BuildMetadata = append(kustomization.BuildMetadata, types.OriginAnnotations)
		}
	}
	b.usesSchema = b.usesSchema || len(kustomization.OpenAPI) > 0
	if err := b.fetchRemotes(&kustomization, folder); err != nil {
		return nil, err
	}
	if err := b.inflateCharts(&kustomization, path, text); err != nil {
		return nil, err
	}
	b.recordPatches(&kustomization, folder)
	return yaml.Marshal(kustomization)
}
