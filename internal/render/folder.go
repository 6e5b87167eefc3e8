package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

const chartFile = "Chart.yaml"

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

var fluxKustomizationHead = regexp.MustCompile(`(?m)^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/`)

// isFluxKustomization reports whether a file with Kustomize's name holds Flux's resource of the same name.
func isFluxKustomization(path string) bool {
	text, _ := manifest.ReadBytes(path)
	return fluxKustomizationHead.Match(text)
}

// folderContents are the things at any depth of a folder. A chart's or a kustomization's folder is not entered.
type folderContents struct {
	files, charts, kustomizations []string
	toolFiles                     []toolFile
}

func listFolder(folder string) (folderContents, error) {
	var found folderContents
	// The separator makes the walk enter a folder that was named through a link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return manifest.PathError(err)
		}
		switch {
		case !entry.IsDir():
			if tool := toolOf(path); tool != nil {
				found.toolFiles = append(found.toolFiles, toolFile{path, tool})
			} else if manifest.IsManifestIn(root, path) {
				found.files = append(found.files, path)
			}
			return nil
		case path != root && manifest.IsToolFolder(entry.Name()):
			return fs.SkipDir
		case isFile(filepath.Join(path, chartFile)):
			found.charts = append(found.charts, filepath.Clean(path))
		case kustomizationIn(path) != "" && !isFluxKustomization(kustomizationIn(path)):
			found.kustomizations = append(found.kustomizations, filepath.Clean(path))
		default:
			return nil
		}
		found.addInstallersOf(path)
		return fs.SkipDir
	})
	return found, err
}

// addInstallersOf finds the files beside a Chart.yaml or a kustomization that say how another tool installs it.
func (c *folderContents) addInstallersOf(folder string) {
	// Helm or Kustomize reports a folder that cannot be read.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if tool := toolOf(path); tool != nil && tool.covers != coversNothing {
			c.toolFiles = append(c.toolFiles, toolFile{path, tool})
		}
	}
}

// readFolder reads what is in a folder. Itself is set if the user has named its Chart.yaml or its kustomization file.
func (r *renderer) readFolder(folder string, itself bool, set *inputSet) error {
	found, err := listFolder(folder)
	if err != nil {
		return err
	}
	if givesValues := r.options.Helm.flagForOneChart() != ""; !itself && (!givesValues || !isFile(filepath.Join(folder, chartFile))) {
		r.leaveToTools(&found, set)
	}
	for _, file := range found.files {
		if err := r.readFolderFile(file, set); err != nil {
			return err
		}
	}
	if err := r.readKustomizations(found.kustomizations, set); err != nil {
		return err
	}
	for _, path := range found.charts {
		chart, err := source.LoadChartFolder(path)
		if err != nil {
			return err
		}
		if chart.IsLibrary() && path != filepath.Clean(folder) {
			r.addNote("Skipped %s: it is a library chart", path)
			continue
		}
		set.addChart(chart)
	}
	return nil
}

func (r *renderer) readFolderFile(path string, set *inputSet) error {
	reader := manifest.Reader{Foreign: func(_ manifest.Document, why *manifest.ForeignError) error {
		r.addNote("Skipped %s", why)
		return nil
	}}
	data, err := r.readFile(path)
	if err != nil {
		return manifest.PathError(err)
	}
	err = r.addManifests(reader, path, data, set)
	if err != nil && !limit.IsExceeded(err) && !mayHoldObject(path, data) {
		r.addNote("Skipped %s, which holds no Kubernetes object and does not parse: %v", path, err)
		return nil
	}
	return err
}

var objectKeys = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:|\x00|git-lfs`)

// mayHoldObject tells a broken manifest from another tool's file, whose YAML may have rules of its own.
func mayHoldObject(path string, data []byte) bool {
	text, err := manifest.Text(path, data)
	return err != nil || objectKeys.Match(text)
}

// readKustomizations builds each folder, but leaves out the bases and components that another of them includes.
func (r *renderer) readKustomizations(folders []string, set *inputSet) error {
	builds := make([]*kustomizeBuild, len(folders))
	results, failures := make([][]*manifest.Object, len(folders)), make([]error, len(folders))
	for i, folder := range folders {
		builds[i] = &kustomizeBuild{renderer: r, folder: folder}
		if results[i], failures[i] = builds[i].run(); limit.IsExceeded(failures[i]) {
			return failures[i]
		}
	}
	for i, build := range builds {
		includer := slices.IndexFunc(builds, func(other *kustomizeBuild) bool { return other.includes(build) && !build.includes(other) })
		var refused *refusal
		switch {
		case includer >= 0:
			r.addNote("%s is checked as a part of %s", build.folder, builds[includer].folder)
		case build.component && len(builds) > 1:
			r.addNote("Skipped %s: it is a component, which means nothing by itself", build.folder)
		case errors.As(failures[i], &refused):
			set.add(inputItem{path: kustomizationIn(build.folder), refused: refused})
		case failures[i] != nil:
			return failures[i]
		default:
			set.add(inputItem{path: kustomizationIn(build.folder), objects: results[i]})
		}
	}
	return nil
}
