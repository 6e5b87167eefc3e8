// Package internal_test checks the shape of the tree.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers are those of docs/architecture.md, the lowest first. A package may import the layers below its own.
var layers = [][]string{
	{"prose", "atomicfile", "inputfile", "limit", "finding", "kube", "pins", "credential", "scrub"},
	{"manifest", "yamledit", "cluster", "config", "remedy"},
	{"render", "admission", "policy", "schedule", "images", "profile"},
	{"rules"},
	{"simulate"},
	{"engine"},
	{"report", "audit", "diagnose", "wait", "fix", "cis", "fleet", "demo"},
	{"cli"},
}

// beside names all that a package may import of its own layer.
var beside = map[string][]string{
	"scrub":     {"credential", "prose"},
	"yamledit":  {"manifest"},
	"cluster":   {"manifest"},
	"remedy":    {"yamledit"},
	"config":    {"manifest", "cluster"},
	"admission": {"policy", "profile"},
	"audit":     {"report"},
	"fleet":     {"report"},
	"wait":      {"diagnose"},
	"fix":       {"diagnose", "report"},
	"cis":       {"diagnose", "fix", "report"},
}

// only narrows what a package may import, with its subpackages unless they have an entry.
var only = map[string][]string{
	"report":         {"report", "finding", "prose"},
	"demo":           {},
	"cluster/redact": {"prose", "credential", "kube"},
	// The controllers and the rules know nothing of installers, nor of the loop that runs them.
	"simulate/workload": {"rules", "admission", "schedule", "profile", "cluster", "manifest", "finding", "kube", "prose"},
	"rules":             {"rules", "remedy", "schedule", "cluster", "manifest", "finding", "kube", "prose"},
	// A render learns of its cluster through a Target, which is what lets clusters share it.
	"render": {"render", "prose", "atomicfile", "inputfile", "limit", "finding", "kube", "manifest", "credential", "scrub", "cluster/redact"},
}

// forTests is the folder of the packages that the program is built without.
const forTests = "testenv"

// connecting are the packages that may import cluster/live. All others see a cluster.Cluster, wherever it is from.
var connecting = []string{"cluster/snapshot", "engine/target", "audit", "wait", "cli"}

func top(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, top(name)) })
}

// ownImports gives, for each package, those of this tree that it imports outside its tests.
func ownImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := path.Dir(filepath.ToSlash(file))
		own := imports[name]
		for _, spec := range parsed.Imports {
			imported, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/willrun/willrun/internal/")
			if isOwn && !slices.Contains(own, imported) {
				own = append(own, imported)
			}
		}
		imports[name] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

// objection says why a package of the program may not import another, or is "".
func objection(name, imported string) string {
	allowed, narrowed := only[name]
	if !narrowed {
		allowed, narrowed = only[top(name)]
	}
	switch {
	case top(imported) == forTests:
		return "is for tests"
	case imported == "cluster/live" && !slices.Contains(connecting, name):
		return "talks to an API server"
	case narrowed && !slices.Contains(allowed, imported) && !slices.Contains(allowed, top(imported)):
		return "it is meant to know nothing of"
	case layerOf(imported) > layerOf(name):
		return "is above it"
	case layerOf(imported) == layerOf(name) && top(imported) != top(name) && !slices.Contains(beside[top(name)], top(imported)):
		return "is beside it"
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	for name, imports := range ownImports(t) {
		if top(name) == forTests {
			continue
		} else if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, imported := range imports {
			if why := objection(name, imported); why != "" {
				t.Errorf("%s imports %s, which %s", name, imported, why)
			}
		}
	}
}

func TestEachRuleObjects(t *testing.T) {
	for _, pair := range [][2]string{
		{"cli", "testenv/controlplane"}, {"simulate", "cluster/live"}, {"report", "cluster"}, {"render/values", "cluster"},
		{"cluster/redact", "cluster"}, {"schedule", "simulate"}, {"diagnose", "report"},
		{"rules/start", "simulate"}, {"rules", "simulate/workload"}, {"rules", "render"},
		{"simulate/workload", "simulate"}, {"simulate/workload", "render/install"},
	} {
		if objection(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

func TestTheArchitectureNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(ownImports(t))) {
		if !strings.Contains(string(page), "`"+name+"`") && (name == top(name) || !strings.Contains(string(page), "`/"+path.Base(name)+"`")) {
			t.Errorf("docs/architecture.md does not name %s", name)
		}
	}
}
