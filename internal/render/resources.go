package render

import (
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// resources are all that the pass has met, by their application's name.
func (q *queue) resources() map[string]*install.Resource {
	resources := map[string]*install.Resource{}
	for key, one := range q.byKey {
		resources[key.String()] = one.Resource
	}
	return resources
}

// Prunes reports whether the installer of a resource deletes one of its objects.
func Prunes(resource *install.Resource, object kube.Object, why install.Leaving) bool {
	pruner, prunes := installers.Of(resource.Key.GroupKind).(install.Pruner)
	return prunes && pruner.Prunes(resource, object, why)
}
