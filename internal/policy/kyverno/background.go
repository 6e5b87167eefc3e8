package kyverno

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/cluster"
)

// Background is what a cluster's policies bear on, for whoever copies a part of the cluster.
type Background struct {
	// Namespace holds Kyverno's ConfigMap and Deployment.
	Namespace string
	// ConfigMaps are those that rules read.
	ConfigMaps []types.NamespacedName
	rules      []*rule
}

// BackgroundOf needs only the cluster's policies and webhooks.
func BackgroundOf(c *cluster.Cluster) Background {
	b := Background{Namespace: installNamespace(c)}
	around := policyContext{configMap: func(namespace, name string) *corev1.ConfigMap {
		b.ConfigMaps = append(b.ConfigMaps, types.NamespacedName{Namespace: namespace, Name: name})
		return nil
	}}
	for _, kind := range policyKinds {
		for _, source := range c.List(kind, "") {
			b.rules = append(b.rules, newPolicy(source, around).rules...)
		}
	}
	return b
}

// Names reports whether a rule is about a kind, other than by being about every kind.
func (b Background) Names(kind schema.GroupKind, resource string) bool {
	return slices.ContainsFunc(b.rules, func(r *rule) bool {
		return r.isAbout(kind, resource) && !r.isAbout(schema.GroupKind{Group: "canary.willrun", Kind: canaryKind}, canaryName)
	})
}
