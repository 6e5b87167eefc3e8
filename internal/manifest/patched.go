package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// PatchedBy returns the object with a merge patch on record, so that the fields which the patch sets are located in it.
func (o *Object) PatchedBy(patch Document) *Object {
	patched := *o
	patched.patches = append(slices.Clip(o.patches), patch)
	return &patched
}

// writerOf returns the patch that last wrote a field, or else the document itself.
func (d Document) writerOf(path string) Document {
	writer := d
	unwritten, _ := d.reach(path)
	for _, patch := range d.patches {
		rest, scalar := patch.reach(path)
		// Items are merged by name, so an index may mean another item in the patch.
		overrides := rest == 0 && scalar && !strings.Contains(path, "[") && !slices.Contains(identityFields, path)
		if rest < unwritten || overrides {
			writer, unwritten = patch, rest
		}
	}
	return writer
}

var identityFields = []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}

// reach returns the length of the end of path that is not written, and whether what is written ends in a scalar.
func (d Document) reach(path string) (unwritten int, scalar bool) {
	if d.written == nil || d.written.root() == nil {
		return len(path), false
	}
	node := d.written.root()
	for path != "" {
		child, _, rest := step(node, strings.TrimPrefix(path, "."))
		if child == nil {
			break
		}
		node, path = child, rest
	}
	return len(path), node.Kind == yaml.ScalarNode
}
