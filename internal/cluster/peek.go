package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Peek is List for a search that can do without an answer, so what cannot be read is no gap.
// It does not list a live cluster's Secrets and ConfigMaps, and gives only those that are held.
func (c *Cluster) Peek(kind schema.GroupKind, namespace string) []kube.Object {
	if !holdsData(kind) || c.Redactor != nil {
		c.Prefetch(Query{Kind: kind, Namespace: namespace})
	}
	return c.held(kind, namespace)
}

func holdsData(kind schema.GroupKind) bool {
	return kind == KindFor[corev1.Secret]() || kind == KindFor[corev1.ConfigMap]()
}

// Scope reports whether the cluster is known to serve a kind, and if so, whether its objects have a namespace. It fetches nothing.
func (c *Cluster) Scope(kind schema.GroupKind) (served, namespaced bool) {
	if versions := kube.BuiltInVersions(kind); len(versions) > 0 {
		return true, versions[0].Namespaced
	}
	apis := c.Discovered
	if definition := c.heldDefinition(kind); definition != nil {
		apis = definedAPIs(definition)
	} else if apis == nil {
		apis = c.impliedAPIs(kind)
	}
	i := slices.IndexFunc(apis, func(api kube.API) bool { return api.GroupKind() == kind })
	return i >= 0, i >= 0 && apis[i].Namespaced
}
