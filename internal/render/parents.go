package render

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/layout"
	"github.com/willrun/willrun/internal/render/source"
)

// family finds, for the Applications and Flux resources in the files that the user names, what else their repository has
// for them: the parents that give them a namespace, patches and variables, and their sources.
type family struct {
	q     *queue
	items []inputItem
	// files are the real paths of the named objects, and named the resources among them.
	files map[string]bool
	named []*manifest.Object
	// namespace is that of a resource which names none.
	namespace string
	// isRootNamed means that the root's own objects include some that were named, and that deploy nothing.
	isRootNamed bool
}

// withParents returns the items to install in the place of those that were named.
func (q *queue) withParents(items []inputItem, inputs []string, options Options) ([]inputItem, error) {
	f := &family{q: q, items: items, files: map[string]bool{}}
	for _, item := range items {
		for _, object := range item.Objects {
			if q.deploys(object) && install.IsFile(object.Source.File) {
				f.named, f.namespace = append(f.named, object), item.namespace()
			}
		}
	}
	if len(f.named) == 0 || options.Alone {
		return items, nil
	}
	top := source.CheckoutOf(f.named[0].Source.File)
	if top == "" || slices.ContainsFunc(inputs, func(input string) bool { return install.RealPath(input) == install.RealPath(top) }) {
		return items, nil
	}
	for _, item := range items {
		for _, object := range item.Objects {
			f.files[install.RealPath(object.Source.File)] = true
		}
	}
	repository := layout.ScanInstallers(top)
	for _, root := range f.candidates(top, repository, inputs, options.Entries) {
		if joined, err := f.joinTo(root, repository.Charts[relativeTo(top, root)]); joined || err != nil {
			return f.items, err
		}
	}
	f.takeSettings(repository.Settings)
	return f.items, nil
}

func relativeTo(top, path string) string {
	relative, _ := filepath.Rel(install.RealPath(top), install.RealPath(path))
	return filepath.ToSlash(relative)
}

// candidates returns the roots that may deliver the named files, the likeliest for this cluster first.
func (f *family) candidates(top string, repository *layout.Repository, inputs, configured []string) (roots []string) {
	for _, entry := range configured {
		if _, err := os.Stat(entry); err == nil && !helmfile.Is(entry) {
			roots = append(roots, entry)
		}
	}
	if len(roots) == 0 {
		for _, root := range repository.Roots() {
			// Only the user may have a helmfile run.
			if root = filepath.Join(top, root); !helmfile.Is(root) {
				roots = append(roots, root)
			}
		}
	}
	holds := func(outer, inner string) bool { return isWithin(install.RealPath(inner), install.RealPath(outer)) }
	for _, root := range roots {
		if slices.ContainsFunc(inputs, func(input string) bool { return holds(input, root) }) {
			return nil // The user has said where to start.
		} else if holds(root, f.named[0].Source.File) {
			return []string{root}
		}
	}
	if place := f.q.env.Cluster.Target.Place; place != nil && len(roots) > 1 {
		cluster := place().Own.Name
		likeness := func(root string) (best int) {
			for folder := relativeTo(top, root); folder != "." && folder != ".."; folder = filepath.Dir(folder) {
				best = max(best, layout.Likeness(filepath.Base(folder), cluster))
			}
			return best
		}
		slices.SortStableFunc(roots, func(a, b string) int { return likeness(b) - likeness(a) })
	}
	return roots
}

// joinTo surveys a root, and reports whether that reaches the named resources. If so, they are installed as it delivers them.
func (f *family) joinTo(root string, chart layout.Chart) (bool, error) {
	env := f.q.surveyEnv()
	// The other applications' remote sources are not worth a connection.
	env.Files.Fetcher, env.Files.Offline = env.Files.Fetcher.Local(), true
	defer env.Files.Fetcher.Close()
	options := Options{Namespace: chart.Namespace}
	options.Helm.DependencyUpdate, options.Helm.CreateNamespace = chart.LacksDependencies, chart.Namespace != ""
	survey, err := surveyRoot(env, root, options)
	if err != nil {
		return false, nil //nolint:nilerr // That is for a check of the root to report.
	}
	focus := &focus{all: survey.byKey, targets: map[install.Key]bool{}, parents: map[install.Key]bool{}}
	var parents []string
	for _, key := range sortedKeys(survey.byKey) {
		if one := survey.byKey[key]; f.isNamed(env.Files, one.Resource) {
			focus.targets[key] = true
			for _, parent := range ancestorsOf(one.Resource) {
				if !focus.parents[parent] {
					focus.parents[parent], parents = true, append(parents, parent.String())
				}
			}
		}
	}
	if len(focus.targets) == 0 {
		return false, nil
	}
	f.q.env.Installers = focus.narrow(f.q.env.Installers)
	isDelivered := func(item inputItem) bool { return env.Files.IsClaimed(item.Path) }
	installsRoot := len(parents) > 0 || slices.ContainsFunc(f.items, isDelivered)
	if f.takeFromOthers(env.Out.Steps, focus, installsRoot); !installsRoot {
		return true, nil
	}
	items, err := readInputs(f.q.env, []string{root}, options)
	items = slices.DeleteFunc(items, func(item inputItem) bool { return item.tool != nil })
	f.items = append(items, slices.DeleteFunc(f.items, isDelivered)...)
	for _, item := range items {
		f.q.env.Out.Context[cmp.Or(item.Application, item.options.Name)] = !f.isRootNamed
	}
	route := InputName(root) + " delivers it"
	if len(parents) > 0 {
		route += ", through " + prose.Few(parents, 3)
	}
	f.q.env.Out.AddNote("The input is checked as %s; --alone checks it as it is written", route)
	return true, err
}

func surveyRoot(env install.Env, root string, options Options) (*surveyed, error) {
	items, err := readInputs(env, []string{root}, options)
	if err != nil {
		return nil, err
	}
	return surveyOf(env, items)
}

// isNamed is also true of the resource that a named file only patches.
func (f *family) isNamed(surveyed *install.Files, one *install.Resource) bool {
	return f.files[install.RealPath(one.Source.File)] || slices.ContainsFunc(f.named, func(object *manifest.Object) bool {
		isSame := object.GVK.GroupKind() == one.Key.GroupKind && object.Name == one.Key.Name
		return isSame && cmp.Or(object.Namespace, one.Key.Namespace) == one.Key.Namespace && surveyed.IsClaimed(object.Source.File)
	})
}

// takeSettings finds the sources and projects that the named resources mention, and that neither a root nor the cluster has.
// It takes none that the repository defines in two ways.
func (f *family) takeSettings(settings []*manifest.Object) {
	env := f.q.env
	given, found := map[install.Key]bool{}, map[install.Key][]*manifest.Object{}
	for _, item := range f.items {
		for _, object := range item.Objects {
			given[install.KeyOf(object, item.namespace())] = true
		}
	}
	for _, setting := range settings {
		for _, resource := range f.named {
			key := install.KeyOf(setting, cmp.Or(resource.Namespace, f.namespace))
			if !given[key] && bytes.Contains(resource.JSON, []byte(":"+install.JSONOf(setting.Name))) {
				found[key] = append(found[key], setting)
			}
		}
	}
	for _, key := range sortedKeys(found) {
		first := found[key][0]
		differs := func(other *manifest.Object) bool { return !bytes.Equal(other.JSON, first.JSON) }
		if !slices.ContainsFunc(found[key], differs) && env.Cluster.Find(key) == nil {
			env.Scrubber.Learn(first.JSON)
			env.Cluster.Planned[key] = first
			env.Out.AddNote("%s is taken from %s", key, first.Source.File)
		}
	}
}

func sortedKeys[T any](byKey map[install.Key]T) []install.Key {
	return slices.SortedFunc(maps.Keys(byKey), func(a, b install.Key) int { return cmp.Compare(a.String(), b.String()) })
}
