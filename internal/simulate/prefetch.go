package simulate

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/render"
)

// prefetch asks a live cluster at once for what the simulation would ask for one request after another.
func prefetch(c *cluster.Cluster, plan *render.Plan) {
	if !c.Fetches() {
		return
	}
	var namespaces []string
	var queries []cluster.Query
	for _, step := range plan.Steps {
		for _, written := range step.Objects {
			api, served := c.API(written.GVK)
			query := cluster.Query{Kind: written.GVK.GroupKind(), Name: written.Name}
			if api.Namespaced {
				query.Namespace = cmp.Or(written.Namespace, step.Namespace, "default")
				namespaces = append(namespaces, query.Namespace)
			}
			if served && written.Name != "" {
				queries = append(queries, query)
			}
		}
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	c.FallBackTo(namespaces...)
	var lists []cluster.Query
	for _, api := range c.Discovered {
		if cluster.HoldsRules(api.GroupKind()) {
			lists = append(lists, cluster.Query{Kind: api.GroupKind()})
		}
	}
	for _, namespace := range namespaces {
		lists = append(lists,
			cluster.Query{Kind: cluster.KindFor[corev1.ServiceAccount](), Namespace: namespace},
			cluster.Query{Kind: cluster.KindFor[corev1.LimitRange](), Namespace: namespace},
			cluster.Query{Kind: cluster.KindFor[corev1.ResourceQuota](), Namespace: namespace},
			cluster.Query{Kind: cluster.KindFor[appsv1.ReplicaSet](), Namespace: namespace})
	}
	// The lists come first, since they answer many of the queries by name.
	c.Prefetch(append(cluster.ClusterWideQueries(), lists...)...)
	c.Prefetch(queries...)
}
