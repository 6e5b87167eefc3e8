package flux

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// bootstrapName names both the namespace and the GitRepository that `flux bootstrap` makes.
const bootstrapName = "flux-system"

type sourceReference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (ref sourceReference) key(namespace string) install.Key {
	return install.NewKey(schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: ref.Kind}, cmp.Or(ref.Namespace, namespace), ref.Name)
}

// artifactFiles is the files that source-controller would hand on.
type artifactFiles struct {
	*source.Tree
	checkout
	// ignores takes a path from the tree's root.
	ignores func(path string) bool
}

// sourceSpec returns a source's spec, or a gap.
func (r *reconciler) sourceSpec(key install.Key) (gjson.Result, error) {
	object := r.findSource(key)
	if object == nil {
		r.resource.Await(key)
		const why = "it is neither among the inputs nor known in the cluster"
		return gjson.Result{}, install.CannotCheck(finding.SourceUnavailable, key.String(), why)
	}
	return gjson.GetBytes(object.JSON, "spec"), nil
}

// artifact resolves a source that is made of files. The path is one that the source is expected to hold.
// Within lists the sources that are being put together from this one.
func (r *reconciler) artifact(key install.Key, path string, within ...install.Key) (*artifactFiles, error) {
	if slices.Contains(within, key) {
		return nil, install.Refuse(finding.InstallerSpecInvalid, manifest.Source{}, "%s includes itself", key)
	}
	within = append(slices.Clip(within), key)
	var spec gjson.Result
	var at manifest.Source
	if object := r.findSource(key); object != nil {
		spec, at = gjson.GetBytes(object.JSON, "spec"), object.Locate("spec.sparseCheckout")
	}
	tree, err := r.artifactTree(key, spec, path, within)
	if err != nil {
		return nil, err
	}
	taken, err := checkoutOf(key, tree, spec, at)
	if err != nil {
		return nil, err
	}
	artifact, err := r.newArtifact(tree, taken, spec.Get("ignore").Str)
	if err != nil || len(spec.Get("include").Array()) == 0 {
		return artifact, err
	}
	return r.withIncludes(artifact, spec.Get("include").Array(), within)
}

func (r *reconciler) artifactTree(key install.Key, spec gjson.Result, path string, within []install.Key) (*source.Tree, error) {
	named := key.Kind + "/" + key.Name
	if dir := r.env.Files.Fetcher.Overridden(named); dir != "" {
		return r.env.Files.Fetcher.LocalTree(dir), nil
	}
	switch url, ref := spec.Get("url").Str, spec.Get("ref"); {
	case key.Kind == "ExternalArtifact":
		return r.generatedArtifact(key, within)
	case !spec.Exists():
		if tree := r.presumedRepository(key, path); tree != nil {
			return tree, nil
		}
		r.resource.Await(key)
		const why = "it is neither among the inputs nor known in the cluster; give its files with --source %s=DIR"
		return nil, install.CannotCheck(finding.SourceUnavailable, key.String(), why, named)
	case key.Kind == "GitRepository":
		return r.env.Files.GitTree(url, gitRevision(ref))
	case key.Kind == "OCIRepository":
		artifact := source.ArtifactRef{
			URL: url, Version: ociVersion(spec), MediaType: spec.Get("layerSelector.mediaType").Str,
			Access: source.Access{PlainHTTP: spec.Get("insecure").Bool()},
		}
		if filter := ref.Get("semverFilter").Str; filter != "" {
			artifact.TagFilter, _ = regexp.Compile(filter)
		}
		return r.env.Files.FetchArtifact(artifact)
	}
	const why = "willrun cannot fetch this kind of source; give its files with --source %s=DIR"
	return nil, install.CannotCheck(finding.SourceUnavailable, key.String(), why, named)
}

// gitRevision follows source-controller's order among a ref's fields. A tag and a branch may have one name.
func gitRevision(ref gjson.Result) string {
	if revision := cmp.Or(ref.Get("commit").Str, ref.Get("name").Str, ref.Get("semver").Str); revision != "" {
		return revision
	}
	if tag := ref.Get("tag").Str; tag != "" {
		return "refs/tags/" + tag
	}
	return "refs/heads/" + cmp.Or(ref.Get("branch").Str, "master")
}

func ociVersion(spec gjson.Result) string {
	return cmp.Or(spec.Get("ref.digest").Str, spec.Get("ref.semver").Str, spec.Get("ref.tag").Str, "latest")
}

// presumedRepository takes the bootstrap's GitRepository, which is often not committed, to be the one that the
// current resource is written in: its checkout, or else the nearest folder above it that has the path.
func (r *reconciler) presumedRepository(key install.Key, path string) *source.Tree {
	if key.Kind != "GitRepository" || key.Name != bootstrapName {
		return nil
	}
	if dir := r.bootstrapDir; dir != "" {
		return r.env.Files.Fetcher.LocalTree(dir)
	}
	written := r.resource.Source.File
	if !install.IsFile(written) {
		written = "."
	}
	dir := source.CheckoutOf(written)
	if _, err := os.Stat(filepath.Join(dir, path)); err != nil || dir == "" {
		nearest := source.NearestHolding(written, path)
		if dir == "" || nearest != "" && source.LocalTree(dir).Holds(nearest) {
			dir = nearest
		}
	}
	if dir == "" {
		return nil
	}
	r.bootstrapDir = dir
	return r.env.Files.Fetcher.LocalTree(dir)
}

// newArtifact applies source-controller's rules: .sourceignore files and spec.ignore, or without any, its defaults.
func (r *reconciler) newArtifact(tree *source.Tree, taken checkout, ignore string) (*artifactFiles, error) {
	folders := []string{"."}
	if len(taken.sparse) > 0 {
		folders = taken.sparse
	}
	var patterns []gitignore.Pattern
	for _, folder := range folders {
		dir := filepath.Join(tree.Dir, folder)
		own, loaded := r.ignoreFiles[[2]string{tree.Dir, folder}]
		if !loaded && !install.IsFile(dir) {
			domain := slices.DeleteFunc(strings.Split(folder, "/"), func(name string) bool { return name == "" || name == "." })
			var err error
			if own, err = sourceignore.LoadIgnorePatterns(dir, domain); err != nil {
				what := "the .sourceignore files of " + tree.Show(tree.Dir)
				return nil, install.CannotCheck(finding.SourceUnavailable, what, "%v", manifest.PathError(err))
			}
			r.ignoreFiles[[2]string{tree.Dir, folder}] = own
		}
		patterns = append(patterns, own...)
	}
	patterns = slices.Concat(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), nil))
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	if len(patterns) > 0 {
		matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	return &artifactFiles{Tree: tree, checkout: taken, ignores: func(path string) bool {
		return path != "" && matcher.Match(strings.Split(filepath.ToSlash(path), "/"), false)
	}}, nil
}

// files lists the artifact's files at or below a path, from its root.
func (a *artifactFiles) files(under string) ([]string, error) {
	path, err := a.Path(under)
	if err != nil {
		return nil, err
	}
	files, err := a.Files(a.Relative(path))
	return slices.DeleteFunc(files, func(file string) bool {
		return a.ignores(file) || a.leftOut(file) != "" || a.LinkOn(filepath.Join(a.Dir, file)) != ""
	}), err
}
