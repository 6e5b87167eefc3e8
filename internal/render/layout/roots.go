package layout

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Within reports whether a path is a folder or lies in it.
func Within(inner, outer string) bool {
	return outer == "." || inner == outer || strings.HasPrefix(inner, outer+"/")
}

// matches is Within for a folder that may have wildcards.
func matches(inner, pattern string) bool {
	parts := strings.Split(inner, "/")
	is, _ := path.Match(pattern, path.Join(parts[:min(len(parts), strings.Count(pattern, "/")+1)]...))
	return is || pattern == "."
}

// Roots returns the files, folders and charts from which Flux or Argo CD reach the rest.
func (r *Repository) Roots() []string {
	flux := r.roots(r.flux)
	// Flux's own convention is a folder for each cluster.
	isElsewhere := func(root string) bool { return !slices.Contains(strings.Split(root, "/"), "clusters") }
	if conventional := slices.DeleteFunc(slices.Clone(flux), isElsewhere); len(conventional) > 0 {
		flux = conventional
	}
	return outermost(slices.Concat(flux, r.roots(r.argo)))
}

// Undeployed returns the charts, kustomizations and manifests that nothing else includes or deploys.
func (r *Repository) Undeployed() []string {
	points := slices.Collect(maps.Keys(r.Charts))
	for folder := range r.kustomizations {
		if len(r.includers[folder]) == 0 && !r.components[folder] {
			points = append(points, folder)
		}
	}
	var plain []string
	apart := slices.Concat(points, r.apart())
	for _, file := range r.manifests {
		if r.kustomizationAround(file) == "" && len(r.includers[file]) == 0 {
			plain = append(plain, folderOrFile(file, apart))
		}
	}
	all := slices.Sorted(slices.Values(append(points, outermost(plain)...)))
	return slices.DeleteFunc(all, r.isDeployed)
}

// apart are the paths that no input's folder may hold.
func (r *Repository) apart() []string {
	return slices.Concat(r.Snapshots, r.Helmfiles, slices.Collect(maps.Keys(r.Unread)))
}

// folderOrFile stands for a file by its folder, unless that would bring one of the others with it.
func folderOrFile(file string, others []string) string {
	folder := path.Dir(file)
	if folder == "." || slices.ContainsFunc(others, func(other string) bool { return Within(other, folder) }) {
		return file
	}
	return folder
}

// roots returns the places of the installers that no installer from elsewhere deploys.
func (r *Repository) roots(files map[string]bool) []string {
	places, apart := map[string]bool{}, r.apart()
	for file := range files {
		place := folderOrFile(file, apart)
		if _, isChart := r.Charts[file]; isChart {
			place = file
		} else if around := r.kustomizationAround(file); around != "" {
			place = around
		}
		if _, isChart := r.Charts[place]; !isChart && path.Base(place) == "flux-system" && path.Dir(place) != "." {
			place = path.Dir(place)
		}
		places[place] = true
	}
	tops := map[string]bool{}
	for place := range places {
		r.addTopmost(tops, place, nil)
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(tops)), r.isDeployed)
}

// isDeployed reports whether an installer that is written elsewhere deploys a place. One that deploys its own folder
// counts only if it is a chart, since a folder is then an input as a whole.
func (r *Repository) isDeployed(place string) bool {
	for file, folders := range r.deploys {
		_, isChart := r.Charts[file]
		holdsPlace := func(folder string) bool {
			return matches(place, folder) && (!matches(file, folder) || isChart || strings.Contains(folder, "*"))
		}
		if !Within(file, place) && slices.ContainsFunc(folders, holdsPlace) && !r.deploysBack(place, file) {
			return true
		}
	}
	return false
}

// deploysBack reports whether a place deploys the file that deploys it, as a root does whose children manage Argo CD.
// Of the two, the one that is nearer to the top is then the root.
func (r *Repository) deploysBack(place, file string) bool {
	if depth, other := strings.Count(place, "/"), strings.Count(file, "/"); depth > other || depth == other && place > file {
		return false
	}
	for own, folders := range r.deploys {
		if Within(own, place) && slices.ContainsFunc(folders, func(folder string) bool { return matches(file, folder) }) {
			return true
		}
	}
	return false
}

// kustomizationAround returns the nearest kustomization's folder that a file is in, or "".
func (r *Repository) kustomizationAround(file string) string {
	for folder := path.Dir(file); ; folder = path.Dir(folder) {
		if r.kustomizations[folder] {
			return folder
		} else if folder == "." {
			return ""
		}
	}
}

// addTopmost follows a base up to the overlays that nothing includes.
func (r *Repository) addTopmost(tops map[string]bool, part string, seen []string) {
	seen = append(slices.Clip(seen), part)
	includers := slices.DeleteFunc(slices.Clone(r.includers[part]), func(includer string) bool { return slices.Contains(seen, includer) })
	for _, includer := range includers {
		r.addTopmost(tops, includer, seen)
	}
	if len(includers) == 0 {
		tops[part] = true
	}
}

// outermost sorts paths, and leaves out those that are inside another.
func outermost(paths []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(sorted), func(inner string) bool {
		for outer := inner; outer != "." && outer != "/"; {
			outer = path.Dir(outer)
			if _, found := slices.BinarySearch(sorted, outer); found {
				return true
			}
		}
		return false
	})
}
