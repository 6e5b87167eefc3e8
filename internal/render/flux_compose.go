package render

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
func (r *renderer) withIncludes(own *fluxArtifact, includes []gjson.Result, within []objectKey) (*fluxArtifact, error) {
	key := within[len(within)-1]
	composed, err := r.fetcher.NewTree(key.Kind + "/" + key.name)
	if err != nil {
		return nil, err
	}
	if err := (copyOperation{}).copyAll(own, ".", composed, "."); err != nil {
		return nil, err
	}
	for _, include := range includes {
		name, from := include.Get("repository.name").Str, cmp.Or(include.Get("fromPath").Str, ".")
		included, err := r.artifact(objectKey{key.GroupKind, key.namespace, name}, from, within...)
		if err != nil {
			return nil, err
		}
		if err := (copyOperation{}).copyAll(included, from, composed, cmp.Or(include.Get("toPath").Str, name)); err != nil {
			return nil, refuse(finding.SourcePathMissing, manifest.Source{}, "%s cannot include %s: %v", key, name, err)
		}
	}
	return &fluxArtifact{Tree: composed, ignores: func(string) bool { return false }}, nil
}

// generatedArtifact builds the ExternalArtifact that an ArtifactGenerator describes.
func (r *renderer) generatedArtifact(key objectKey, within []objectKey) (*source.Tree, error) {
	for _, generator := range r.all(artifactGeneratorKind, key.namespace) {
		for i, artifact := range gjson.GetBytes(generator.JSON, "spec.artifacts").Array() {
			if artifact.Get("name").Str == key.name {
				return r.generate(generator, i, within)
			}
		}
	}
	r.await(key)
	return nil, cannotCheck(key.String(), "no ArtifactGenerator here makes it; give its files with --source %s/%s=DIR", key.Kind, key.name)
}

func (r *renderer) generate(generator *manifest.Object, index int, within []objectKey) (*source.Tree, error) {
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
	if err := (&installer{Object: generator, locate: generator.Locate}).decodeSpec(&spec); err != nil {
		return nil, err
	}
	aliases := map[string]objectKey{}
	for _, one := range spec.Sources {
		aliases["@"+one.Alias] = one.key(key.namespace)
	}
	built, err := r.fetcher.NewTree(key.Kind + "/" + key.name)
	if err != nil {
		return nil, err
	}
	for i, operation := range spec.Artifacts[index].Copy {
		at := generator.Locate(fmt.Sprintf("spec.artifacts[%d].copy[%d]", index, i))
		alias, pattern, _ := strings.Cut(operation.From, "/")
		to, intoArtifact := strings.CutPrefix(operation.To, "@artifact/")
		if _, known := aliases[alias]; !known || !intoArtifact {
			return nil, refuse(finding.InstallerSpecInvalid, at, "a copy must go from @ALIAS/ of one of the sources to @artifact/")
		}
		from, err := r.artifact(aliases[alias], literalPrefix(pattern), within...)
		if err != nil {
			return nil, err
		}
		if err := operation.apply(from, path.Clean(pattern), built, to); err != nil {
			return nil, refuse(finding.SourcePathMissing, at, "%s cannot be copied: %v", operation.From, err)
		}
	}
	return built, nil
}

func literalPrefix(pattern string) string {
	if !isGlob(pattern) {
		return pattern
	}
	prefix, _ := doublestar.SplitPattern(pattern)
	return prefix
}

func (o copyOperation) apply(from *fluxArtifact, pattern string, into *source.Tree, to string) error {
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
		case isGlob(pattern):
		case isFile(filepath.Join(from.Dir, match)) && to != "" && !strings.HasSuffix(to, "/"):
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
func (o copyOperation) copyAll(from *fluxArtifact, match string, into *source.Tree, target string) error {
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
	if existing, err := into.Path(target); err == nil && o.Strategy == "Merge" && isFile(existing) {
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
	layers := make([]valueLayer, 2)
	for i, text := range [][]byte{lower, upper} {
		if err := manifest.CheckAliases(lowerFile, text); err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &layers[i].document); err != nil {
			return nil, err
		}
	}
	merged, err := mergeLayers(layers)
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}
