package draft

import (
	"maps"
	"path"
	"slices"
	"strings"
)

func within(inner, outer string) bool {
	return outer == "." || inner == outer || strings.HasPrefix(inner, outer+"/")
}

// entryPoints returns what is installed first: the folders from which Flux or Argo CD reach the rest, or
// without either, the charts, kustomizations and manifests that nothing else includes.
func (r *repository) entryPoints() []string {
	if points := slices.Concat(r.fluxRoots(), r.roots(r.argo)); len(points) > 0 {
		return outermost(points)
	}
	points := slices.Clone(r.charts)
	for folder := range r.includes {
		if len(r.includers(folder)) == 0 && !slices.Contains(r.components, folder) {
			points = append(points, folder)
		}
	}
	var plain []string
	for _, file := range r.manifests {
		if r.kustomizationAround(file) == "" && len(r.includers(file)) == 0 {
			plain = append(plain, r.folderOrFile(file, points))
		}
	}
	return slices.Sorted(slices.Values(append(points, outermost(plain)...)))
}

// folderOrFile stands for a file by its folder, unless that would bring a snapshot or another input with it.
func (r *repository) folderOrFile(file string, others []string) string {
	folder := path.Dir(file)
	if folder == "." || slices.ContainsFunc(slices.Concat(others, r.snapshots), func(other string) bool { return within(other, folder) }) {
		return file
	}
	return folder
}

// fluxRoots prefers Flux's own convention of a folder for each cluster, where the repository follows it.
func (r *repository) fluxRoots() []string {
	roots := r.roots(r.flux)
	isElsewhere := func(root string) bool { return !slices.Contains(strings.Split(root, "/"), "clusters") }
	conventional := slices.DeleteFunc(slices.Clone(roots), isElsewhere)
	if len(conventional) > 0 {
		return conventional
	}
	return roots
}

// roots returns the places of the installers that no installer from elsewhere deploys.
func (r *repository) roots(files []string) (roots []string) {
	for _, file := range files {
		place := r.folderOrFile(file, nil)
		if around := r.kustomizationAround(file); around != "" {
			place = around
		}
		if path.Base(place) == "flux-system" && path.Dir(place) != "." {
			place = path.Dir(place)
		}
		roots = append(roots, r.topmost(place, nil)...)
	}
	return slices.DeleteFunc(roots, func(root string) bool {
		for file, folders := range r.deploys {
			holdsOnlyRoot := func(folder string) bool { return within(root, folder) && !within(file, folder) }
			if !within(file, root) && slices.ContainsFunc(folders, holdsOnlyRoot) {
				return true
			}
		}
		return false
	})
}

// kustomizationAround returns the nearest kustomization's folder that a file is in, or "".
func (r *repository) kustomizationAround(file string) string {
	for folder := path.Dir(file); ; folder = path.Dir(folder) {
		if _, is := r.includes[folder]; is {
			return folder
		} else if folder == "." {
			return ""
		}
	}
}

func (r *repository) includers(part string) []string {
	lacksPart := func(folder string) bool { return !slices.Contains(r.includes[folder], part) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.includes)), lacksPart)
}

// topmost follows a base up to the overlays that nothing includes.
func (r *repository) topmost(part string, seen []string) (tops []string) {
	if slices.Contains(seen, part) {
		return nil
	}
	for _, includer := range r.includers(part) {
		tops = append(tops, r.topmost(includer, append(slices.Clip(seen), part))...)
	}
	if tops == nil {
		return []string{part}
	}
	return tops
}

// outermost sorts paths, and leaves out those that are inside another.
func outermost(paths []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(sorted), func(inner string) bool {
		return slices.ContainsFunc(sorted, func(outer string) bool { return outer != inner && within(inner, outer) })
	})
}
