package install

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

// Given is what a part is rendered from. Where the render fails, it is all that can show a change between two revisions.
type Given struct {
	// Paths are files and folders, and Settings anything that can be written as JSON.
	Paths    []string
	Settings []any
}

// AddPaths notes files and folders. They need not exist.
func (g *Given) AddPaths(paths ...string) { g.Paths = slices.Concat(g.Paths, paths) }

// AddSettings notes what no file of the part holds.
func (g *Given) AddSettings(settings ...any) { g.Settings = slices.Concat(g.Settings, settings) }

// Digest reads the files. It does not depend on where they are.
func (g Given) Digest() string {
	d := digester{sum: sha256.New(), seen: map[string]bool{}}
	d.write(JSONOf(g.Settings))
	for _, path := range g.Paths {
		if path != "" {
			d.within = source.LocalTree(cmp.Or(source.CheckoutOf(path), path))
			d.add(path)
		}
	}
	return string(d.sum.Sum(nil))
}

// mostDigested is far more bytes than an installer takes from one file.
const mostDigested = 256 << 20

type digester struct {
	sum  hash.Hash
	seen map[string]bool
	// within keeps a link or a path with dots from leading through the whole disk.
	within *source.Tree
}

// pathAbove matches the way in which a kustomization names a base, and a chart a local dependency.
var pathAbove = regexp.MustCompile(`(?:\.\./)+[\w.][\w./-]*`)

func (d digester) write(text string) { _, _ = fmt.Fprintln(d.sum, len(text), text) }

func (d digester) add(path string) {
	info, err := os.Stat(path)
	target := RealPath(path)
	if err != nil || d.seen[target] {
		return
	}
	d.seen[target] = true
	switch name := filepath.Base(path); {
	case info.IsDir() && d.within.Holds(path):
		d.addFolder(path)
	case !info.Mode().IsRegular():
	case name == "Chart.yaml" || slices.Contains(konfig.RecognizedKustomizationFileNames(), name):
		text, _ := manifest.ReadBytes(path) // The render has reported a file that cannot be read.
		d.write(string(text))
		for _, above := range pathAbove.FindAllString(string(text), -1) {
			d.add(filepath.Join(filepath.Dir(path), above))
		}
	default:
		if file, err := os.Open(path); err == nil {
			_, _ = io.CopyN(d.sum, file, mostDigested)
			_ = file.Close()
		}
	}
}

// addFolder leaves out documentation, and hidden files but for the installers' own.
func (d digester) addFolder(path string) {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		isOwn := strings.HasPrefix(name, ".argocd-") || strings.HasPrefix(name, ".env") || name == ".helmignore"
		if strings.HasSuffix(name, ".md") || strings.HasPrefix(name, ".") && !isOwn {
			continue
		}
		if !entry.IsDir() {
			d.write(name) // Git keeps no empty folder, so a folder's name must not count.
		}
		d.add(filepath.Join(path, name))
	}
}
