package cluster

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Stored returns an object as the cluster's source has it, whatever has been put in its place since, or nil.
func (c *Cluster) Stored(kind schema.GroupKind, namespace, name string) kube.Object {
	current := c.Get(kind, namespace, name)
	if original, replaced := c.originals[Query{Kind: kind, Namespace: namespace, Name: name}]; replaced {
		return original
	}
	return current
}

// Alteration is an object that a simulation or an assumption has added, changed or deleted.
type Alteration struct {
	Query
	Added bool
}

// Altered lists, in order, how the objects of some kinds differ from the source's. The real server knows none of it.
func (c *Cluster) Altered(of func(schema.GroupKind) bool) []Alteration {
	var altered []Alteration
	for _, key := range slices.SortedFunc(maps.Keys(c.originals), compareQueries) {
		if !of(key.Kind) {
			continue
		}
		if original := c.originals[key]; !reflect.DeepEqual(meaning(original), meaning(c.objects[key.Kind][key.Namespace][key.Name])) {
			altered = append(altered, Alteration{key, original == nil})
		}
	}
	return altered
}

// meaning is what an object says, without what an upgrade that changes nothing would change.
func meaning(object kube.Object) map[string]any {
	if object == nil {
		return nil
	}
	copied, err := kube.ToUnstructured(object)
	if err != nil {
		return map[string]any{"unknown": object}
	}
	content := copied.Object
	delete(content, "status")
	delete(content, "metadata")
	if copied.GetKind() == "Namespace" {
		// Webhooks select by its labels, and platforms read its annotations.
		annotations := maps.Clone(object.GetAnnotations())
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		return map[string]any{"labels": object.GetLabels(), "annotations": orNil(annotations)}
	}
	return content
}

func orNil(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	return entries
}
