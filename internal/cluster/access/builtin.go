package access

import (
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// IsBuiltIn reports whether every API server makes a role or a binding.
func IsBuiltIn(id cluster.ID) bool {
	return slices.ContainsFunc(bootstrap(), func(object kube.Object) bool {
		return object.GetName() == id.Name && cluster.IDOf(object) == id
	})
}
