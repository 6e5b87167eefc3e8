// Package layout reads how a repository is laid out: what its installers start from, and what they deploy.
// It goes by the files alone, and connects to nothing.
package layout

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
)

// Repository is what the files of one say. Its paths are from its top, with slashes.
type Repository struct {
	Snapshots, Helmfiles []string
	Charts               map[string]Chart
	// Unread says, by file, why it could not be read.
	Unread map[string]string
	// Destinations are Argo CD's, and Remotes the chart repositories that installers use.
	Destinations, Remotes []string
	// GitPaths gives the folders that Applications and FluxInstances take from each repository or artifact.
	GitPaths map[string][]string
	// Settings are the sources of Flux and the projects of Argo CD, as they are written.
	Settings []*manifest.Object

	top string
	// kustomizations holds their folders, includers those that list each part, and components those that mean nothing alone.
	kustomizations, components map[string]bool
	includers                  map[string][]string
	// manifests are the files with objects, and flux and argo the files and charts with Kustomizations or Applications.
	manifests  []string
	flux, argo map[string]bool
	// deploys gives the folders that the installers in each file or chart deploy. They may have wildcards.
	deploys map[string][]string
	// onlyInstallers leaves the other manifests unread.
	onlyInstallers bool
}

var skippedFolders = []string{"node_modules", "vendor", "testdata"}

// Scan reads a repository, but for the files that are known to be snapshots.
func Scan(top string, snapshots []string) (*Repository, error) {
	r := newRepository(top)
	return r, r.walk(snapshots)
}

// ScanInstallers is quicker, and finds only the Roots and the Settings. It passes over what it cannot read.
func ScanInstallers(top string) *Repository {
	r := newRepository(top)
	r.onlyInstallers = true
	_ = r.walk(nil)
	return r
}

func newRepository(top string) *Repository {
	return &Repository{
		top: top, Charts: map[string]Chart{}, Unread: map[string]string{}, GitPaths: map[string][]string{},
		kustomizations: map[string]bool{}, components: map[string]bool{}, includers: map[string][]string{},
		flux: map[string]bool{}, argo: map[string]bool{}, deploys: map[string][]string{},
	}
}

func (r *Repository) walk(snapshots []string) error {
	return filepath.WalkDir(r.top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil && r.onlyInstallers {
			return nil
		} else if err != nil {
			return manifest.PathError(err)
		}
		relative, err := filepath.Rel(r.top, file)
		if err != nil {
			return err
		}
		name, skip := filepath.ToSlash(relative), error(nil)
		if entry.IsDir() {
			skip = fs.SkipDir
		}
		switch {
		case name != "." && (manifest.IsToolFolder(entry.Name()) || slices.Contains(skippedFolders, entry.Name())):
		case slices.Contains(snapshots, name):
			r.Snapshots = append(r.Snapshots, name)
		case !r.onlyInstallers && helmfile.Is(file):
			r.Helmfiles = append(r.Helmfiles, name)
		case entry.IsDir():
			if !r.addChart(file, name) {
				return nil
			}
		case !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0:
		case manifest.IsHidden(name) && !isKustomizationName(name) && !manifest.IsManifestIn(r.top, file):
		case manifest.HasManifestExtension(name) || entry.Name() == "Kustomization":
			r.addFile(file, name)
		}
		return skip
	})
}

func read(file string) (gjson.Result, error) {
	if _, err := os.Stat(file); err != nil {
		return gjson.Result{}, err
	}
	data, err := manifest.ReadBytes(file)
	if err != nil {
		return gjson.Result{}, err
	}
	document, err := manifest.ParseDocument(file, data)
	return gjson.ParseBytes(document.JSON), err
}

var errSnapshot = errors.New("it is a snapshot")

func isKustomizationName(name string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, path.Base(name))
}

var (
	installerGroup = regexp.MustCompile(`apiVersion["']?: *["']?(argoproj|fluxcd\.controlplane|(kustomize|source)\.toolkit\.fluxcd)\.io/`)
	objectKeys     = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:|\x00|git-lfs`)
)

// mentions is false for what is no regular file, and for one so large that it is a dump or a bundle of CRDs.
func mentions(file string, pattern *regexp.Regexp) bool {
	const largest = 4 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return false
	}
	data, _ := os.ReadFile(file)
	text, err := manifest.Text(file, data)
	return err != nil || pattern.Match(text)
}

func (r *Repository) addFile(file, name string) {
	if isKustomizationName(name) {
		if listed, err := read(file); err == nil && !strings.Contains(listed.Get("apiVersion").Str, "fluxcd.io") {
			r.addKustomization(path.Dir(name), listed)
			return
		}
	}
	if r.onlyInstallers && !mentions(file, installerGroup) {
		return
	}
	var objects []*manifest.Object
	reader := manifest.Reader{Foreign: func(manifest.Document, *manifest.ForeignError) error { return nil }}
	err := reader.ReadFile(file, func(object *manifest.Object) error {
		// Nobody installs a Node, so a file that has one describes a cluster.
		isDumpedNode := object.GVK.Group == "" && object.GVK.Kind == "Node" && gjson.GetBytes(object.JSON, "status").Exists()
		if object.GVK.Group == "snapshot.willrun" || isDumpedNode {
			return errSnapshot
		}
		objects = append(objects, object)
		return nil
	})
	if err == nil {
		err = install.RefuseUnrendered(objects)
	}
	switch {
	case errors.Is(err, errSnapshot):
		r.Snapshots = append(r.Snapshots, name)
	case err != nil && (mentions(file, objectKeys) || !strings.Contains(name, "/")):
		r.Unread[name] = err.Error()
	case err == nil && slices.ContainsFunc(objects, isForCluster):
		r.manifests = append(r.manifests, name)
		for _, object := range objects {
			r.addObject(name, object)
		}
	}
}

// toolGroups are those of files that look like objects, and that configure a program on the user's machine.
var toolGroups = []string{"k3d.io", "kind.x-k8s.io", "eksctl.io", "skaffold", "kuttl.dev", "chainsaw.kyverno.io", "backstage.io"}

func isForCluster(object *manifest.Object) bool {
	return !slices.Contains(toolGroups, object.GVK.Group)
}

func (r *Repository) addKustomization(folder string, listed gjson.Result) {
	r.kustomizations[folder], r.components[folder] = true, listed.Get("kind").Str == "Component"
	for _, entry := range listed.Get("[resources,bases,components].@flatten").Array() {
		part := path.Join(folder, entry.Str)
		r.includers[part] = append(r.includers[part], folder)
	}
}

func (r *Repository) addObject(file string, object *manifest.Object) {
	spec := gjson.GetBytes(object.JSON, "spec")
	if object.Source.Line > 0 && (object.GVK.Group == "source.toolkit.fluxcd.io" || object.GVK.Kind == "AppProject") {
		r.Settings = append(r.Settings, object)
	}
	switch object.GVK.GroupKind().String() {
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		r.flux[file] = true
		r.addDeployed(file, "", spec.Get("path").Str)
	case "FluxInstance.fluxcd.controlplane.io":
		if url, folder := spec.Get("sync.url").Str, spec.Get("sync.path").Str; url != "" && folder != "" {
			r.flux[file], r.GitPaths[url] = true, append(r.GitPaths[url], path.Join(".", folder))
		}
	case "HelmRepository.source.toolkit.fluxcd.io", "OCIRepository.source.toolkit.fluxcd.io":
		r.Remotes = appendLiteral(r.Remotes, spec.Get("url").Str)
	case "ApplicationSet.argoproj.io", "Application.argoproj.io":
		r.addApplication(file, spec)
	}
}

// addApplication takes the spec of an Application or of an ApplicationSet.
func (r *Repository) addApplication(file string, spec gjson.Result) {
	r.argo[file] = true
	for _, git := range spec.Get("generators.@dig:git").Array() {
		for _, folder := range git.Get("directories").Array() {
			if !folder.Get("exclude").Bool() {
				r.addDeployed(file, git.Get("repoURL").Str, folder.Get("path").Str)
			}
		}
	}
	if template := spec.Get("template.spec"); template.Exists() {
		spec = template
	}
	for _, destination := range spec.Get("destination.[name,server]").Array() {
		r.Destinations = appendLiteral(r.Destinations, destination.Str)
	}
	for _, source := range spec.Get("[source,sources].@flatten").Array() {
		if r.addDeployed(file, source.Get("repoURL").Str, source.Get("path").Str); source.Get("chart").Exists() {
			r.Remotes = appendLiteral(r.Remotes, source.Get("repoURL").Str)
		}
	}
}

var parameter = regexp.MustCompile(`\{\{.*?\}\}|\$\{.*?\}`)

func (r *Repository) addDeployed(file, url, folder string) {
	// A path that starts with a parameter may be any, and so says nothing.
	if folder == "" || strings.HasPrefix(folder, "{{") {
		return
	}
	folder = path.Join(".", parameter.ReplaceAllString(folder, "*"))
	r.deploys[file] = append(r.deploys[file], folder)
	if url != "" && !strings.Contains(url, "{") {
		r.GitPaths[url] = append(r.GitPaths[url], folder)
	}
}

// appendLiteral leaves out what is there already, and what a template or a variable fills in.
func appendLiteral(texts []string, text string) []string {
	if text == "" || strings.Contains(text, "{") || slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
