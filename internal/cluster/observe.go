package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Observer is told what comes into a cluster and what is read from it. Unlike a watcher, it follows the cluster's clones too.
type Observer struct {
	// Loaded is called for each object that the cluster holds already, and for each that it fetches later.
	Loaded func(kube.Object)
	// Read is called for each object that is read by name.
	Read func(schema.GroupKind, kube.Object)
}

// Observe sets the cluster's one observer.
func (c *Cluster) Observe(observer Observer) {
	c.observer = &observer
	for _, namespaces := range c.objects {
		for _, objects := range namespaces {
			for _, object := range objects {
				observer.Loaded(object)
			}
		}
	}
}
