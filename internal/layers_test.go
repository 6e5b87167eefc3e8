// Package internal_test checks the shape of the tree.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers are those of docs/architecture.md, the lowest first.
var layers = [][]string{
	{"limit", "manifest", "finding", "kube", "cluster", "yamledit", "config", "pins"},
	{"render", "admission", "policy", "schedule", "images", "profile"},
	{"simulate"},
	{"report", "audit", "diagnose", "wait", "fix", "cis", "fleet", "demo"},
	{"cli"},
	{"controlplane", "conformance"},
}

func layerOf(path string) int {
	top, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, top) })
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if layerOf(path) < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, spec := range file.Imports {
			if imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/willrun/willrun/internal/"); own && layerOf(imported) > layerOf(path) {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
