package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// otherTool is a program that makes manifests from files which willrun cannot follow.
type otherTool struct {
	name string
	// file matches a file's name, and content tells the tool's file from another of that name.
	file, content func() *regexp.Regexp
	// instead says how to have it checked.
	instead string
	covers  coverage
	// typed is set if its files may have an apiVersion.
	typed bool
}

// coverage is what a tool's file takes over in its folder and below. Read alone, that would be judged without its values.
type coverage int

const (
	coversNothing coverage = iota
	coversCharts
	coversAll
)

func tool(name, file, content, instead string, covers coverage) *otherTool {
	return &otherTool{
		name: name, instead: instead, covers: covers,
		file: onDemand(`^(?:` + file + `)$`), content: onDemand(`(?m)` + content),
	}
}

func onDemand(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func typed(other *otherTool) *otherTool {
	other.typed = true
	return other
}

func pipe(command string) string { return "run `" + command + " | willrun check -`" }

var (
	pipeKluctl  = pipe("kluctl render --print-all -t TARGET")
	pipeTanka   = pipe("tk show --dangerous-allow-redirect ENVIRONMENT")
	pipeJsonnet = pipe("jsonnet FILE") + ", or the same with `tk show` or `kubecfg show`"
)

const nameHelmfile = "a helmfile can run commands, so willrun follows one only if you name it as an input"

var fleet = tool("Fleet", `fleet\.ya?ml`,
	`(^|\A\s*\{\s*)["']?(defaultNamespace|namespace|namespaceLabels|helm|kustomize|yaml|targetCustomizations|overrideTargets)["']?\s*:`,
	"check its chart with the bundle's values and namespace, as in `willrun check CHART -f VALUES -n NAMESPACE`", coversCharts)

var otherTools = []*otherTool{
	fleet,
	tool("helmfile", `helmfile\.ya?ml(\.gotmpl)?|helmfile\.d/[^/]+\.(ya?ml|gotmpl)`, ``, nameHelmfile, coversCharts),
	tool("helmfile", `[^/]*helmfile[^/]*\.(ya?ml|gotmpl)`, `^(releases|helmfiles):`, nameHelmfile, coversCharts),
	tool("Helmwave", `helmwave\.ya?ml(\.tpl)?`, ``, "give willrun the manifests that `helmwave build` writes", coversCharts),
	tool("helmfile", `[^/]+\.ya?ml(\.gotmpl)?`, `^(helmDefaults|helmfiles):`, nameHelmfile, coversNothing),
	tool("Helmsman", `[^/]+\.(ya?ml|toml)`, `^\[?helmRepos[:\]]`, install.CheckTheChart, coversCharts),
	typed(tool("Skaffold", `[^/]+\.ya?ml`, `^apiVersion: *["']?skaffold/`, pipe("skaffold render"), coversNothing)),
	tool("werf", `werf\.ya?ml`, ``, pipe("werf render"), coversCharts),
	tool("DevSpace", `devspace\.ya?ml`, `^deployments:`, pipe("devspace deploy --render --silent"), coversNothing),
	tool("Tilt", `Tiltfile`, `\b(k8s_yaml|helm_resource|helm_remote)\(`, install.CheckTheManifests, coversNothing),
	typed(tool("Garden", `([^/]+\.)?garden\.ya?ml`, `^\s*type: *["']?(helm|kubernetes)`, install.CheckTheManifests, coversCharts)),
	typed(tool("Zarf", `zarf\.ya?ml`, `ZarfPackageConfig|ZarfInitConfig`,
		"give willrun what `zarf dev inspect manifests` prints", coversAll)),
	tool("Kluctl", `\.kluctl\.ya?ml`, ``, pipeKluctl, coversAll),
	tool("Kluctl", `deployment\.ya?ml`, `^deployments:`, pipeKluctl, coversAll),
	tool("Kluctl", `helm-chart\.ya?ml`, `^helmChart:`, pipeKluctl, coversAll),
	tool("Tanka", `spec\.json|chartfile\.yaml`, `"tanka\.dev/|^requires:`, pipeTanka, coversCharts),
	tool("Jsonnet", `main\.jsonnet`, ``, pipeJsonnet, coversNothing),
	tool("Jsonnet", `[^/]+\.jsonnet`, `apiVersion|\bkind\b|k8s|k\.libsonnet|(?i:kube|helm|tanka)`, pipeJsonnet, coversNothing),
	tool("Timoni", `[^/]+\.cue`, `^bundle:`, pipe("timoni bundle build -f FILE"), coversNothing),
	tool("Timoni", `timoni\.cue`, ``, pipe("timoni build NAME MODULE"), coversAll),
	tool("CUE", `[^/]+\.cue`, `\bapiVersion\b|k8s\.io`, pipe("cue export --out yaml"), coversNothing),
	tool("KCL", `[^/]+\.k`, `\bapiVersion\b|\bk8s\b`, pipe("kcl run"), coversNothing),
	tool("Pkl", `[^/]+\.pkl`, `\bapiVersion\b|\bk8s\b`, pipe("pkl eval FILE"), coversNothing),
	tool("Dhall", `[^/]+\.dhall`, `\bapiVersion\b|(?i:kubernetes)`, pipe("dhall-to-yaml --documents --file FILE"), coversNothing),
	typed(tool("ytt", `[^/]+\.ya?ml`, `^#@ ?(load\(|def |if |for |data/values|overlay/)`, pipe("ytt -f FOLDER"), coversNothing)),
	tool("kpt", `Kptfile`, `^\s+mutators:`, pipe("kpt fn render -o unwrap"), coversNothing),
	tool("cdk8s", `cdk8s\.ya?ml`, ``, pipe("cdk8s synth --stdout"), coversNothing),
	tool("Terraform", `[^/]+\.(tf|tofu)`, `^resource +"(helm_release|kubectl_manifest|kubernetes_\w+)"`,
		install.CheckTheManifests, coversNothing),
	tool("Pulumi", `Pulumi\.ya?ml`, `(?i)kubernetes|k8s`, "give willrun what the provider's renderYamlToDirectory writes", coversNothing),
	tool("Jinja or gomplate", `[^/]+\.ya?ml\.(j2|jinja2?|gotmpl|tmpl|tpl)`, `^apiVersion:`, "render it, and pipe that in", coversNothing),
}

var topLevelType = regexp.MustCompile(`(?m)^["']?apiVersion["']?\s*:`)

// toolOf returns the tool whose file this is, or nil.
func toolOf(path string) *otherTool {
	head := sync.OnceValue(func() []byte { return headOf(path) })
	names := []string{filepath.Base(path)}
	if filepath.Base(filepath.Dir(path)) == "helmfile.d" {
		names = append(names, "helmfile.d/"+names[0])
	}
	// A manifest may be named like a tool's file.
	isManifest := sync.OnceValue(func() bool { return manifest.HasManifestExtension(path) && topLevelType.Match(head()) })
	for _, other := range otherTools {
		if slices.ContainsFunc(names, other.file().MatchString) && (other.typed || !isManifest()) && other.content().Match(head()) {
			return other
		}
	}
	return nil
}

// headOf returns the start of a file's text, or nothing for a pipe, which can be read only once.
func headOf(path string) []byte {
	const enough = 16 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	// Whoever reads the file as a manifest says what is wrong with it.
	data, _ := io.ReadAll(io.LimitReader(file, enough))
	if text, err := manifest.Text(path, data); err == nil {
		return text
	}
	return data
}

func (t *otherTool) why() string {
	if t.instead == nameHelmfile {
		return nameHelmfile
	}
	return "it is for " + t.name + ", which willrun does not follow; " + t.instead
}

// toolFile is one file of another tool.
type toolFile struct {
	path string
	tool *otherTool
}

// folder is what the file speaks for.
func (f toolFile) folder() string {
	folder := filepath.Dir(f.path)
	if filepath.Base(folder) == "helmfile.d" {
		return filepath.Dir(folder)
	}
	return folder
}

func isWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// leaveToTools takes out of a folder's contents what means nothing without another tool's values.
func (r *inputReader) leaveToTools(found *folderContents) {
	for _, file := range found.toolFiles {
		r.items = append(r.items, inputItem{Input: install.Input{Path: file.path}, tool: file.tool, options: r.options})
		covered := func(path string) bool { return isWithin(path, file.folder()) }
		if file.tool.covers == coversAll {
			found.files, found.kustomizations = slices.DeleteFunc(found.files, covered), slices.DeleteFunc(found.kustomizations, covered)
		}
		if file.tool == fleet {
			// Fleet lays these over the bundle's files for some clusters, so they are parts of objects.
			overlays := filepath.Join(file.folder(), "overlays")
			found.files = slices.DeleteFunc(found.files, func(path string) bool { return isWithin(path, overlays) })
		}
		if file.tool.covers == coversNothing || r.options.Helm.FlagForOneChart() != "" {
			continue
		}
		for _, chart := range found.charts {
			if covered(chart) {
				r.charts.AddUnread()
				r.env.Out.AddNote("Skipped %s: %s gives it its values. To check it as it is, name its %s", chart, file.path, helm.ChartFile)
			}
		}
		found.charts = slices.DeleteFunc(found.charts, covered)
	}
}

// reportToolFiles gives one gap for each tool of each input.
func reportToolFiles(out *install.Output, items []inputItem) {
	type group struct{ input, tool string }
	var first []inputItem
	counts := map[group]int{}
	for _, item := range items {
		if item.tool == nil {
			continue
		}
		key := group{item.options.Name, item.tool.name}
		if counts[key]++; counts[key] == 1 {
			first = append(first, item)
		}
	}
	for _, item := range first {
		before, what := out.Mark(), item.Path
		if others := counts[group{item.options.Name, item.tool.name}] - 1; others > 0 {
			what = fmt.Sprintf("%s and %s like it", what, prose.Count(others, "more file"))
		}
		gap := finding.Gap{Code: finding.NotRendered, Subject: finding.SourceNamed(item.Path), What: what, Why: item.tool.why()}
		out.AddUnrenderedPart(install.Unseen{}, gap)
		out.Credit(before, item.options.Name)
	}
}
