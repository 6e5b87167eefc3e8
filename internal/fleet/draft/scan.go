package draft

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

// repository is what the files of one say. Its paths are from its top, with slashes.
type repository struct {
	snapshots, charts []string
	// includes gives what each kustomization's folder lists, and components those that mean nothing alone.
	includes   map[string][]string
	components []string
	// manifests are the files with objects, and flux and argo those among them with Kustomizations or Applications.
	manifests, flux, argo []string
	// deploys gives the folders that the installers in each file deploy.
	deploys      map[string][]string
	destinations []string
	// remotes are the chart repositories that installers use.
	remotes []string
	// unread says why files could not be read.
	unread []string
}

var skippedFolders = []string{"node_modules", "vendor", "testdata"}

// scan reads a repository, but for the files that are known to be snapshots.
func scan(top string, snapshots []string) (*repository, error) {
	r := &repository{includes: map[string][]string{}, deploys: map[string][]string{}}
	err := filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return manifest.PathError(err)
		}
		relative, err := filepath.Rel(top, file)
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
			r.snapshots = append(r.snapshots, name)
		case entry.IsDir():
			chart, err := read(filepath.Join(file, "Chart.yaml"))
			if err != nil {
				return nil //nolint:nilerr // It is a folder like any other.
			} else if chart.Get("type").Str != "library" {
				r.charts = append(r.charts, name)
			}
		case !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0:
		case manifest.IsHidden(name) && !isKustomizationName(name) && !manifest.IsManifestIn(top, file):
		case manifest.HasManifestExtension(name) || entry.Name() == "Kustomization":
			r.addFile(file, name)
		}
		return skip
	})
	return r, err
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

func (r *repository) addFile(file, name string) {
	if isKustomizationName(name) {
		if listed, err := read(file); err == nil && !strings.Contains(listed.Get("apiVersion").Str, "fluxcd.io") {
			r.addKustomization(path.Dir(name), listed)
			return
		}
	}
	holdsObjects := false
	reader := manifest.Reader{Foreign: func(manifest.Document, *manifest.ForeignError) error { return nil }}
	err := reader.ReadFile(file, func(object *manifest.Object) error {
		// Nobody installs a Node, so a file that has one describes a cluster.
		isDumpedNode := object.GVK.Group == "" && object.GVK.Kind == "Node" && gjson.GetBytes(object.JSON, "status").Exists()
		if object.GVK.Group == "snapshot.willrun" || isDumpedNode {
			return errSnapshot
		}
		holdsObjects = true
		r.addObject(name, object)
		return nil
	})
	switch {
	case errors.Is(err, errSnapshot):
		r.snapshots = append(r.snapshots, name)
	case err != nil:
		r.unread = append(r.unread, err.Error())
	case holdsObjects:
		r.manifests = append(r.manifests, name)
	}
}

func (r *repository) addKustomization(folder string, listed gjson.Result) {
	r.includes[folder] = nil
	for _, part := range listed.Get("[resources,bases,components].@flatten").Array() {
		r.includes[folder] = append(r.includes[folder], path.Join(folder, part.Str))
	}
	if listed.Get("kind").Str == "Component" {
		r.components = append(r.components, folder)
	}
}

func (r *repository) addObject(file string, object *manifest.Object) {
	spec := gjson.GetBytes(object.JSON, "spec")
	deploys := func(folder string) {
		if folder != "" {
			r.deploys[file] = append(r.deploys[file], path.Join(".", folder))
		}
	}
	switch object.GVK.GroupKind().String() {
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		r.flux = appendNew(r.flux, file)
		deploys(spec.Get("path").Str)
	case "HelmRepository.source.toolkit.fluxcd.io", "OCIRepository.source.toolkit.fluxcd.io":
		r.remotes = appendLiteral(r.remotes, spec.Get("url").Str)
	case "ApplicationSet.argoproj.io":
		spec = spec.Get("template.spec")
		fallthrough
	case "Application.argoproj.io":
		r.argo = appendNew(r.argo, file)
		for _, destination := range spec.Get("destination.[name,server]").Array() {
			r.destinations = appendLiteral(r.destinations, destination.Str)
		}
		for _, source := range spec.Get("[source,sources].@flatten").Array() {
			if deploys(source.Get("path").Str); source.Get("chart").Exists() {
				r.remotes = appendLiteral(r.remotes, source.Get("repoURL").Str)
			}
		}
	}
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}

// appendLiteral leaves out what a template or a variable fills in.
func appendLiteral(texts []string, text string) []string {
	if text == "" || strings.Contains(text, "{") {
		return texts
	}
	return appendNew(texts, text)
}
