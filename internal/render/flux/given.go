package flux

import (
	"path"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/render/source"
)

// noteGiven notes the paths in a source that the resource is rendered from.
func (r *reconciler) noteGiven(tree *source.Tree, names ...string) {
	for _, name := range names {
		if onDisk, err := tree.Path(name); err == nil {
			r.env.Out.Part.Given.AddPaths(onDisk)
		}
	}
}

// componentsOf gives a Kustomization's components their paths in the source.
func (r *reconciler) componentsOf(folder string) (paths []string) {
	for _, component := range gjson.GetBytes(r.resource.JSON, "spec.components").Array() {
		paths = append(paths, path.Join(folder, component.Str))
	}
	return paths
}
