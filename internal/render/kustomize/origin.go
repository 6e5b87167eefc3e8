package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// builtResource is an object as Kustomize gives it.
type builtResource struct {
	json   []byte
	origin resource.Origin
}

func builtResources(resources resmap.ResMap) (all []builtResource, err error) {
	for _, one := range resources.Resources() {
		var built builtResource
		if origin, _ := one.GetOrigin(); origin != nil {
			built.origin = *origin
		}
		if err := one.SetOrigin(nil); err != nil {
			return nil, err
		}
		if built.json, err = one.MarshalJSON(); err != nil {
			return nil, err
		}
		all = append(all, built)
	}
	return all, nil
}

// objects converts a build's result, and attributes each object to the text that it started as.
func (b *Build) objects(resources []builtResource) ([]*manifest.Object, error) {
	written, file := map[string][]*manifest.Object{}, FileIn(b.absolute)
	var objects []*manifest.Object
	for _, built := range resources {
		origin := built.origin
		path := filepath.Join(b.absolute, cmp.Or(origin.Path, origin.ConfiguredIn))
		object, err := manifest.Document{JSON: built.json, Source: manifest.Source{File: b.shown(path)}}.Object()
		if err != nil {
			return nil, b.explain(err)
		}
		if origin.Path == "" {
			object.Source = b.locateGenerator(path, object)
		} else {
			if _, read := written[path]; !read {
				written[path] = b.writtenIn(path)
			}
			if object, err = b.attribute(object, written[path]); err != nil {
				return nil, err
			}
		}
		if file != "" {
			b.Env.Out.NoteRoute(object, func(route *install.Route) { route.Kustomization = b.shown(file) })
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// writtenIn returns what can be read of a file. Kustomize has accepted it, so a fault here only costs line numbers.
func (b *Build) writtenIn(path string) []*manifest.Object {
	file, virtual := b.virtual[path]
	if file.objects != nil {
		return file.objects
	}
	if !virtual {
		file.text, _ = b.Env.Files.Read(path)
	}
	objects, _ := manifest.Reader{}.Parse(b.shown(path), file.text)
	return objects
}

// patchFile is a merge patch that has a file of its own.
type patchFile struct {
	*manifest.Object
	// target replaces the patch's own kind and name, unless it is nil.
	target *types.Selector
}

// recordPatches is called for a kustomization before its bases, whose patches are applied first.
func (b *Build) recordPatches(k *types.Kustomization, folder string) {
	patches := slices.Clone(k.Patches)
	for _, path := range k.PatchesStrategicMerge { //nolint:staticcheck // deprecated, and still in use
		patches = append(patches, types.Patch{Path: string(path)})
	}
	var own []patchFile
	for _, patch := range patches {
		if path := filepath.Join(folder, patch.Path); install.IsFile(path) && (b.Tree == nil || b.treeOf(path) != nil) {
			for _, object := range b.writtenIn(path) {
				own = append(own, patchFile{object, patch.Target})
			}
		}
	}
	b.patches = append(own, b.patches...)
}

// appliesTo says no where it cannot tell: a field is then located in the base, which is less exact but not wrong.
func (p patchFile) appliesTo(original, built *manifest.Object) bool {
	if p.target == nil {
		return p.GVK.Kind == original.GVK.Kind && (p.Name == original.Name || p.Name == built.Name)
	}
	return p.target.Kind == original.GVK.Kind && p.target.LabelSelector+p.target.AnnotationSelector == "" &&
		slices.Contains([]string{"", original.Name, built.Name}, p.target.Name) &&
		slices.Contains([]string{"", original.Namespace, built.Namespace}, p.target.Namespace)
}

// attribute gives a built object the source of the one among the originals that it was made from. Kustomize tells
// only the file, and may have changed the namespace and added to the name, so the closest of the same kind is taken.
func (b *Build) attribute(built *manifest.Object, originals []*manifest.Object) (*manifest.Object, error) {
	var closest *manifest.Object
	bestScore := -1
	for _, original := range originals {
		score := 0
		if strings.Contains(built.Name, original.Name) {
			score = 2 * len(original.Name)
		}
		if original.Namespace == built.Namespace {
			score++
		}
		if original.GVK.Kind == built.GVK.Kind && score > bestScore {
			closest, bestScore = original, score
		}
	}
	if closest == nil {
		return built, nil
	}
	content, err := built.Unstructured()
	if err != nil {
		return nil, err
	}
	for _, patch := range b.patches {
		if patch.appliesTo(closest, built) {
			closest = closest.PatchedBy(patch.Document)
		}
	}
	return closest.WithContent(content.Object)
}

// locateGenerator finds the entry of a kustomization file that made a ConfigMap or a Secret, and records its files.
func (b *Build) locateGenerator(path string, made *manifest.Object) manifest.Source {
	text, _ := b.Env.Files.Read(path)
	data, _ := yaml.YAMLToJSON(text)
	field := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[made.GVK.Kind]
	at, longest := made.Source, 0
	for i, generator := range gjson.GetBytes(data, field).Array() {
		if name := generator.Get("name").Str; len(name) > longest && strings.Contains(made.Name, name) {
			written := manifest.Written(text, manifest.Source{File: made.Source.File, Line: 1})
			at, longest = written.Locate(field+"["+strconv.Itoa(i)+"]"), len(name)
			b.Env.Files.GeneratedFrom[at] = b.filesOf(generator, filepath.Dir(path))
		}
	}
	return at
}

func (b *Build) filesOf(generator gjson.Result, folder string) map[string]string {
	files := map[string]string{}
	for _, entry := range generator.Get("files").Array() {
		key, path, named := strings.Cut(entry.Str, "=")
		if !named {
			key, path = filepath.Base(entry.Str), entry.Str
		}
		files[key] = b.shown(filepath.Join(folder, path))
	}
	return files
}
