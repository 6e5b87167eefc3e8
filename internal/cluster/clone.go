package cluster

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Clone returns a copy that a simulation may change. All copies of a cluster share what any of them fetches,
// so that they see one state of it.
func (c *Cluster) Clone() *Cluster {
	if _, shared := c.source.(*sharedSource); c.source != nil && !shared {
		c.source = &sharedSource{source: c.source}
	}
	clone := *c
	clone.watchers, clone.informers, clone.indexers, clone.indexes, clone.OnRead = nil, nil, nil, nil, nil
	clone.objects = make(map[schema.GroupKind]map[string]map[string]kube.Object, len(c.objects))
	for kind, namespaces := range c.objects {
		clone.objects[kind] = make(map[string]map[string]kube.Object, len(namespaces))
		for namespace, objects := range namespaces {
			clone.objects[kind][namespace] = maps.Clone(objects)
		}
	}
	if c.source != nil {
		clone.answered, clone.missed, clone.originals = maps.Clone(c.answered), maps.Clone(c.missed), maps.Clone(c.originals)
		clone.namespaces, clone.Unlisted = slices.Clone(c.namespaces), clone.unlisted
	}
	return &clone
}

// sharedSource asks its source each question once.
type sharedSource struct {
	source  Source
	answers sync.Map
}

func (s *sharedSource) Fetch(query Query) ([]kube.Object, error) {
	answer, _ := s.answers.LoadOrStore(query, sync.OnceValues(func() ([]kube.Object, error) { return s.source.Fetch(query) }))
	return answer.(func() ([]kube.Object, error))()
}
