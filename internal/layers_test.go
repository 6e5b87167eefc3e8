// Package internal_test checks the shape of the tree.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers are those of docs/contributing/architecture.md, the lowest first. A package may import the layers below its own.
var layers = [][]string{
	{"prose", "atomicfile", "inputfile", "limit", "finding", "kube", "pins", "credential", "scrub"},
	{"manifest", "yamledit", "cluster", "config", "remedy"},
	{"render", "admission", "policy", "schedule", "images", "profile", "netpol", "podgroup"},
	{"rules"},
	{"simulate"},
	{"engine"},
	{"report", "audit", "diagnose", "wait", "fix", "cis", "fleet", "demo", "explain", "change"},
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
	"rules": {
		"rules", "remedy", "schedule", "netpol", "profile", "cluster", "manifest", "yamledit", "finding", "kube", "credential", "prose",
	},
	// A render learns of its cluster through a Target, which is what lets clusters share it.
	"render": {
		"render", "prose", "atomicfile", "inputfile", "limit", "finding", "kube", "manifest", "credential", "scrub", "cluster/redact",
	},
}

// renderLayers orders the packages below render, the lowest first. Above them are the other installers, such as argocd and flux,
// which do not import each other. None imports render itself.
var renderLayers = [][]string{{"source", "values"}, {"install"}, {"helm"}, {"kustomize", "helmfile"}}

// mayImportInRender is for two packages of render.
func mayImportInRender(name, imported string) bool {
	if name == "render" || imported == "render" {
		return name == "render"
	}
	layer := func(full string) int {
		own := top(strings.TrimPrefix(full, "render/"))
		if i := slices.IndexFunc(renderLayers, func(names []string) bool { return slices.Contains(names, own) }); i >= 0 {
			return i
		}
		return len(renderLayers)
	}
	return strings.HasPrefix(imported, name+"/") || layer(imported) < layer(name)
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

// productFiles parses each Go file that is no test, by its path.
func productFiles(t *testing.T) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		files[filepath.ToSlash(file)], err = parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// ownImports gives, for each package, those of this tree that it imports outside its tests.
func ownImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	for file, parsed := range productFiles(t) {
		name := path.Dir(file)
		own := imports[name]
		for _, spec := range parsed.Imports {
			imported, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/willrun/willrun/internal/")
			if isOwn && !slices.Contains(own, imported) {
				own = append(own, imported)
			}
		}
		imports[name] = own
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
	case top(name) == "render" && top(imported) == "render" && !mayImportInRender(name, imported):
		return "is not below it in render"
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
		{"cluster/redact", "cluster"}, {"schedule", "simulate"}, {"engine", "fix"},
		{"diagnose", "report"},
		{"rules/start", "simulate"}, {"rules", "simulate/workload"}, {"rules", "render"},
		{"simulate/workload", "simulate"}, {"simulate/workload", "render/install"},
		{"render/flux", "render"}, {"render/flux", "render/argocd"}, {"render/install", "render/helm"}, {"render/helm", "render/kustomize"},
		{"render/argocd/appset", "render/argocd"},
	} {
		if objection(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

func TestTheArchitectureNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../docs/contributing/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(ownImports(t))) {
		asSubpackage := name != top(name) && strings.Contains(string(page), "`/"+path.Base(name)+"`")
		if !asSubpackage && !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/contributing/architecture.md does not name %s", name)
		}
	}
}

// processWide names, by import path, what sets something for the whole process or hides a parameter in a context.
var processWide = map[string]*regexp.Regexp{
	"context":                                regexp.MustCompile(`^WithValue$`),
	"log":                                    regexp.MustCompile(`^(Set|Fatal)`),
	"log/slog":                               regexp.MustCompile(`^Set`),
	"os":                                     regexp.MustCompile(`^(Exit|Chdir|Setenv|Unsetenv|Clearenv)$`),
	"os/signal":                              regexp.MustCompile(``),
	"runtime/debug":                          regexp.MustCompile(`^Set`),
	"github.com/sirupsen/logrus":             regexp.MustCompile(`^Set`),
	"k8s.io/klog/v2":                         regexp.MustCompile(`^(Set|InitFlags|LogToStderr|Fatal|Exit)`),
	"sigs.k8s.io/controller-runtime/pkg/log": regexp.MustCompile(`^Set`),
}

// forced are the uses that a library leaves no way around. OPA hands a function nothing of its caller's but the context.
var forced = map[string][]string{"policy/gatekeeper/offline.go": {"context.WithValue"}}

// processWideUses returns what a file does that only cli may do.
func processWideUses(file *ast.File) (uses []string) {
	paths := map[string]string{}
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(strings.TrimSuffix(imported, "/v2"))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		paths[name] = imported
	}
	// qualified gives the import path and the name in an expression such as os.Stderr.
	qualified := func(node ast.Node) (imported, name string) {
		if selector, isSelector := node.(*ast.SelectorExpr); isSelector {
			if qualifier, isName := selector.X.(*ast.Ident); isName {
				return paths[qualifier.Name], selector.Sel.Name
			}
		}
		return "", ""
	}
	for _, declaration := range file.Decls {
		general, isGeneral := declaration.(*ast.GenDecl)
		isGlobal := isGeneral && general.Tok == token.VAR
		for node := range ast.Preorder(declaration) {
			imported, name := qualified(node)
			if names := processWide[imported]; names != nil && names.MatchString(name) {
				uses = append(uses, imported+"."+name)
			} else if isGlobal && imported == "context" && strings.Contains(name, "Cancel") {
				uses = append(uses, "a global context."+name)
			}
			assignment, assigns := node.(*ast.AssignStmt)
			if !assigns {
				continue
			}
			for _, left := range assignment.Lhs {
				if imported, name := qualified(left); imported == "os" {
					uses = append(uses, "an assignment to os."+name)
				}
			}
		}
	}
	return uses
}

func TestOnlyTheCommandLineChangesTheProcess(t *testing.T) {
	for name, file := range productFiles(t) {
		if top(name) == "cli" || top(name) == forTests || file.Name.Name == "main" {
			continue
		}
		for _, use := range processWideUses(file) {
			if !slices.Contains(forced[name], use) {
				t.Errorf("%s has %s, so two engines could not share a process", name, use)
			}
		}
	}
}

func TestTheScanFindsWhatIsProcessWide(t *testing.T) {
	for source, want := range map[string]int{
		`import "os"; func f() { _, os.Stderr = 1, nil }`:                               1,
		`import "os"; var streams = []*os.File{os.Stderr}`:                              0,
		`import "k8s.io/klog/v2"; func init() { klog.SetLogger(klog.Background()) }`:    1,
		`import quiet "log/slog"; var once = func() { quiet.SetDefault(nil) }`:          1,
		`import "context"; func f() { context.WithValue(nil, 1, 2) }`:                   1,
		`import "context"; var stop atomic.Pointer[context.CancelCauseFunc]`:            1,
		`import "context"; func f(stop context.CancelFunc) { context.WithCancel(nil) }`: 0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; "+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := processWideUses(file); len(got) != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}
