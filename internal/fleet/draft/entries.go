package draft

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/layout"
	"github.com/willrun/willrun/internal/render/source"
)

// aside is a path that the draft does not check, with the reason.
type aside struct{ path, why string }

// sampleFolders hold what is not meant for a cluster.
var sampleFolders = []string{"test", "tests", "e2e", "example", "examples", "sample", "samples", "hack", "doc", "docs", "archive"}

// chooseEntries returns what is installed first: the places from which Flux or Argo CD reach the rest, or
// without either, all that nothing else includes.
func (d *Draft) chooseEntries(r *layout.Repository) []string {
	roots, others := r.Roots(), r.Undeployed()
	isSample := func(entry string) bool { return d.isSample(entry, slices.Concat(roots, others)) }
	entries := slices.DeleteFunc(slices.Clone(roots), isSample)
	if len(entries) == 0 {
		entries = slices.DeleteFunc(slices.Clone(others), isSample)
		entries = slices.DeleteFunc(entries, func(entry string) bool { return isOfHelmfile(r, entry) })
	}
	if len(entries)+len(r.Helmfiles) == 0 {
		// The samples are all that there is.
		return slices.Clone(map[bool][]string{true: roots, false: others}[len(roots) > 0])
	}
	for _, other := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(roots, others)))) {
		switch {
		case slices.ContainsFunc(entries, func(entry string) bool { return layout.Within(other, entry) }):
		case isSample(other):
			d.asides = append(d.asides, aside{other, "it looks like a test or an example"})
		case isOfHelmfile(r, other):
			d.asides = append(d.asides, aside{other, "a helmfile may give it its values"})
		case !slices.ContainsFunc(entries, func(entry string) bool { return strings.Contains("/"+entry, "/clusters/") }):
			// Flux's artifacts and generators hide what a cluster's folder reaches.
			d.asides = append(d.asides, aside{other, "nothing here is seen to deploy it"})
		}
	}
	if len(d.asides) > 0 {
		d.doubt("Some paths are commented out, each with the reason: %s.", prose.Few(pathsOf(d.asides), 3))
	}
	return entries
}

func pathsOf(asides []aside) (paths []string) {
	for _, one := range asides {
		paths = append(paths, one.path)
	}
	return paths
}

// isSample goes by the folders above an entry. A folder "test" beside "prod", or named like a cluster, is an environment.
func (d *Draft) isSample(entry string, all []string) bool {
	parts := strings.Split(entry, "/")
	for i, name := range parts {
		isEnvironment := func(other string) bool {
			group, variant := variantOf(other, d.Clusters)
			return group == path.Join(parts[:i]...) && variant != "" && !slices.Contains(sampleFolders, variant)
		}
		isCluster := func(c Cluster) bool { return layout.Likeness(name, c.Name) > 0 }
		switch {
		case !slices.Contains(sampleFolders, name) || i > 0 && (i == len(parts)-1 || slices.Contains(variantFolders, parts[i-1])):
		case name != "test" || !slices.ContainsFunc(all, isEnvironment) && !slices.ContainsFunc(d.Clusters, isCluster):
			return true
		}
	}
	return false
}

func isOfHelmfile(r *layout.Repository, entry string) bool {
	_, isChart := r.Charts[entry]
	return isChart && slices.ContainsFunc(r.Helmfiles, func(file string) bool { return layout.Within(entry, path.Dir(file)) })
}

// doubtLeftOut tells of the helmfiles, which only the user may name, and of what could not be read.
func (d *Draft) doubtLeftOut(r *layout.Repository) {
	for _, file := range r.Helmfiles {
		d.asides = append(d.asides, aside{file, "a helmfile can run commands"})
	}
	if len(r.Helmfiles) > 0 {
		d.doubt("A helmfile can run commands, so it is commented out. If you trust it, remove the # before %s.", prose.Few(r.Helmfiles, 3))
	}
	if unread := slices.Sorted(maps.Keys(r.Unread)); len(unread) > 0 {
		d.doubt("Files that could not be read were left out (%d). The first: %s", len(unread), r.Unread[unread[0]])
	}
}

// findOwnRepository finds the URLs that are no remote of this checkout, and whose folders are all here: a mirror's or a fork's.
func (d *Draft) findOwnRepository(r *layout.Repository) {
	fetcher := source.NewFetcher(true)
	defer fetcher.Close()
	fetcher.AddCheckoutOf(".")
	isAbsent := func(folder string) bool {
		found, _ := filepath.Glob(folder)
		return len(found) == 0
	}
	for _, url := range slices.Sorted(maps.Keys(r.GitPaths)) {
		folders := r.GitPaths[url]
		areHere := !slices.Contains(folders, ".") && !slices.ContainsFunc(folders, isAbsent)
		if !areHere || fetcher.WorkingTree(context.Background(), url) != nil {
			continue
		}
		d.ownURLs = append(d.ownURLs, source.Redact(url))
		d.doubt("The installer takes %s from %s, which is no Git remote here. That it is this repository is a guess, in sources.",
			prose.Few(slices.Compact(slices.Sorted(slices.Values(folders))), 2), source.Redact(url))
	}
}
