package render

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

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
		case install.IsFile(filepath.Join(path, helm.ChartFile)):
			found.charts = append(found.charts, filepath.Clean(path))
		case kustomize.IsKustomization(path):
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

// readFolder reads what is in a folder.
func (r *inputReader) readFolder(folder string) error {
	found, err := listFolder(folder)
	if err != nil {
		return err
	}
	if givesValues := r.options.Helm.FlagForOneChart() != ""; !givesValues || !install.IsFile(filepath.Join(folder, helm.ChartFile)) {
		r.leaveToTools(&found)
	}
	for _, file := range found.files {
		if err := r.readFolderFile(file); err != nil {
			return err
		}
	}
	built, err := kustomize.ReadFolders(r.env, found.kustomizations)
	if err != nil {
		return err
	}
	r.add(built...)
	for _, path := range found.charts {
		chart, err := r.env.Files.Fetcher.ChartAt(path)
		if err != nil {
			return err
		}
		if chart.IsLibrary() && path != filepath.Clean(folder) {
			r.env.Out.AddNote("Skipped %s: it is a library chart", path)
			continue
		}
		r.add(r.charts.Add(chart))
	}
	return nil
}

func (r *inputReader) readFolderFile(path string) error {
	reader := manifest.Reader{Foreign: func(_ manifest.Document, why *manifest.ForeignError) error {
		r.env.Out.AddNote("Skipped %s", why)
		return nil
	}}
	data, err := r.env.Files.Read(path)
	if err != nil {
		return manifest.PathError(err)
	}
	err = r.addManifests(reader, path, data)
	if err != nil && !limit.IsExceeded(err) && !mayHoldObject(path, data) {
		r.env.Out.AddNote("Skipped %s, which holds no Kubernetes object and does not parse: %v", path, err)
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
