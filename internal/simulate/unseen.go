package simulate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// providedKinds are those of which one add-on commonly makes objects for another.
var providedKinds = []string{
	"CustomResourceDefinition", "Namespace", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim",
	"PriorityClass", "RuntimeClass", "StorageClass",
}

// allowForUnseen keeps a missing object from being an error while a part of the input that might make it could not
// be rendered. It returns the function that undoes this.
func allowForUnseen(c *cluster.Cluster, unseen []string) (undo func()) {
	unlisted := c.Unlisted
	if len(unseen) == 0 {
		return func() {}
	}
	why := "it may come from " + unseen[0] + ", which was not rendered"
	if others := len(slices.Compact(slices.Sorted(slices.Values(unseen)))) - 1; others > 0 {
		why = fmt.Sprintf("it may come from %s or %d more that were not rendered", unseen[0], others)
	}
	c.Unlisted = func(kind schema.GroupKind, namespace string) string {
		if own := unlisted(kind, namespace); own != "" || !kube.IsBuiltInGroup(kind.Group) || !slices.Contains(providedKinds, kind.Kind) {
			return own
		}
		return why
	}
	return func() { c.Unlisted = unlisted }
}
