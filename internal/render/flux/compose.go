package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

var artifactGeneratorKind = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

// copyOperation is an entry of an ArtifactGenerator's copy list. It follows source-watcher's internal/builder.
type copyOperation struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
	Optional bool     `json:"optional"`
}

// withIncludes copies other GitRepositories into one, as its spec.include says.
func (r *reconciler) withIncludes(own *artifactFiles, includes []gjson.Result, within []install.Key) (*artifactFiles, error) {
	key := within[len(within)-1]
	composed, err := r.env.Files.Fetcher.NewTree(key.Kind + "/" + key.Name)
	if err != nil {
		return nil, err
	}
	if err := (copyOperation{}).copyAll(own, ".", composed, "."); err != nil {
		return nil, err
	}
	for _, include := range includes {
		name, from := include.Get("repository.name").Str, cmp.Or(include.Get("fromPath").Str, ".")
		included, err := r.artifact(install.NewKey(key.GroupKind, key.Namespace, name), from, within...)
		if err != nil {
			return nil, err
		}
		if err := (copyOperation{}).copyAll(included, from, composed, cmp.Or(include.Get("toPath").Str, name)); err != nil {
			return nil, install.Refuse(finding.SourcePathMissing, manifest.Source{}, "%s cannot include %s: %v", key, name, err)
		}
	}
	return &artifactFiles{Tree: composed, ignores: func(string) bool { return false }}, nil
}

// generatedArtifact builds the ExternalArtifact that an ArtifactGenerator describes.
func (r *reconciler) generatedArtifact(key install.Key, within []install.Key) (*source.Tree, error) {
	for _, generator := range r.env.Cluster.All(artifactGeneratorKind, key.Namespace) {
		for i, artifact := range gjson.GetBytes(generator.JSON, "spec.artifacts").Array() {
			if artifact.Get("name").Str == key.Name {
				return r.generate(generator, i, within)
			}
		}
	}
	r.resource.Await(key)
	const why = "no ArtifactGenerator here makes it; give its files with --source %s/%s=DIR"
	return nil, install.CannotCheck(finding.SourceUnavailable, key.String(), why, key.Kind, key.Name)
}

func (r *reconciler) generate(generator *manifest.Object, index int, within []install.Key) (*source.Tree, error) {
	key := within[len(within)-1]
	var spec struct {
		Sources []struct {
			Alias string `json:"alias"`
			sourceReference
		} `json:"sources"`
		Artifacts []struct {
			Copy []copyOperation `json:"copy"`
		} `json:"artifacts"`
	}
	if err := install.NewResource(generator, install.KeyOf(generator, key.Namespace), nil).DecodeSpec(&spec); err != nil {
		return nil, err
	}
	aliases := map[string]install.Key{}
	for _, one := range spec.Sources {
		aliases["@"+one.Alias] = one.key(key.Namespace)
	}
	built, err := r.env.Files.Fetcher.NewTree(key.Kind + "/" + key.Name)
	if err != nil {
		return nil, err
	}
	for i, operation := range spec.Artifacts[index].Copy {
		at := generator.Locate(fmt.Sprintf("spec.artifacts[%d].copy[%d]", index, i))
		alias, pattern, _ := strings.Cut(operation.From, "/")
		to, intoArtifact := strings.CutPrefix(operation.To, "@artifact/")
		if _, known := aliases[alias]; !known || !intoArtifact {
			return nil, install.Refuse(finding.InstallerSpecInvalid, at, "a copy must go from @ALIAS/ of one of the sources to @artifact/")
		}
		from, err := r.artifact(aliases[alias], literalPrefix(pattern), within...)
		if err != nil {
			return nil, err
		}
		if err := operation.apply(from, path.Clean(pattern), built, to); err != nil {
			return nil, install.Refuse(finding.SourcePathMissing, at, "%s cannot be copied: %v", operation.From, err)
		}
	}
	return built, nil
}

func literalPrefix(pattern string) string {
	if !install.IsGlob(pattern) {
		return pattern
	}
	prefix, _ := doublestar.SplitPattern(pattern)
	return prefix
}

func (o copyOperation) apply(from *artifactFiles, pattern string, into *source.Tree, to string) error {
	matches, err := fs.Glob(os.DirFS(from.Dir), pattern)
	if o.Strategy == "Extract" {
		matches, err = doublestar.Glob(os.DirFS(from.Dir), pattern, doublestar.WithNoFollow())
	}
	if err != nil || len(matches) == 0 && !o.Optional {
		return cmp.Or(err, fmt.Errorf("%s has nothing that matches", from.Show(from.Dir)))
	}
	o.Exclude = slices.Concat(o.Exclude, prefixed(literalPrefix(pattern), o.Exclude))
	for _, match := range matches {
		target := path.Join(to, match)
		switch contents, isContents := strings.CutSuffix(pattern, "/**"); {
		case o.Strategy == "Extract":
			target = to
		case isContents:
			target = path.Join(to, strings.TrimPrefix(match, contents+"/"))
		case install.IsGlob(pattern):
		case install.IsFile(filepath.Join(from.Dir, match)) && to != "" && !strings.HasSuffix(to, "/"):
			target = to
		default:
			target = path.Join(to, path.Base(match))
		}
		if err := o.copyAll(from, match, into, target); err != nil {
			return err
		}
	}
	return nil
}

func prefixed(prefix string, patterns []string) []string {
	var all []string
	for _, pattern := range patterns {
		all = append(all, path.Join(prefix, pattern))
	}
	return all
}

// excludes takes a pattern to mean a path, a file's name, or a folder with all that is in it.
func (o copyOperation) excludes(file string) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern, path.Base(file)) ||
			doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
	})
}

// copyAll copies a file to the path target, or a folder's files into it.
func (o copyOperation) copyAll(from *artifactFiles, match string, into *source.Tree, target string) error {
	files, err := from.files(match)
	if err != nil {
		return manifest.PathError(err)
	}
	base := from.Relative(filepath.Join(from.Dir, match))
	for _, file := range slices.DeleteFunc(files, o.excludes) {
		onDisk := filepath.Join(from.Dir, file)
		data, err := manifest.ReadBytes(onDisk)
		if err != nil {
			return manifest.PathError(err)
		}
		below, err := filepath.Rel(base, file)
		if err == nil {
			err = o.put(into, filepath.Join(strings.TrimPrefix(target, "/"), below), data, from.Show(onDisk))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o copyOperation) put(into *source.Tree, target string, data []byte, origin string) error {
	if o.Strategy == "Extract" {
		if !source.IsArchive(data) {
			return nil
		}
		return source.Unpack(data, func(name string, content []byte) error {
			return into.Add(filepath.Join(target, name), content, filepath.Join(origin, name))
		})
	}
	if existing, err := into.Path(target); err == nil && o.Strategy == "Merge" && install.IsFile(existing) {
		if data, err = mergeYAML(existing, data); limit.IsExceeded(err) {
			return err
		} else if err != nil {
			return fmt.Errorf("%s cannot be merged as YAML", origin)
		}
		// The lines are no longer those of either file.
		origin = ""
	}
	return into.Add(target, data, origin)
}

func mergeYAML(lowerFile string, upper []byte) ([]byte, error) {
	lower, err := manifest.ReadBytes(lowerFile)
	if err != nil {
		return nil, err
	}
	layers := make([]helm.Layer, 2)
	for i, text := range [][]byte{lower, upper} {
		if err := manifest.CheckAliases(lowerFile, text); err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &layers[i].Document); err != nil {
			return nil, err
		}
	}
	merged, err := helm.MergeLayers(layers)
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}
