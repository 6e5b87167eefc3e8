package snapshot

import (
	"io"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Load is cluster.Load that also reads what `willrun snapshot` wrote. Such a snapshot is read as a live
// cluster is, through a cluster.Source, so both give the same answers and the same gaps.
func Load(path string, stdin io.Reader) (*cluster.Cluster, error) {
	var reader Reader
	name := cluster.NameOf(path)
	loader, objects := cluster.NewLoader(name), map[schema.GroupKind][]*manifest.Object{}
	err := reader.ReadPath(path, stdin, loader.Skip, func(object *manifest.Object) error {
		if reader.Header == nil {
			return loader.Add(object)
		}
		objects[object.GVK.GroupKind()] = append(objects[object.GVK.GroupKind()], object)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if reader.Header == nil {
		return loader.Cluster(), nil
	}
	if path == "-" {
		name = reader.Header.Metadata.Name
	}
	c := reader.Header.Cluster(name, objects)
	return c, c.Err()
}

// Cluster returns the cluster that the header and its objects describe.
func (h *Header) Cluster(name string, objects map[schema.GroupKind][]*manifest.Object) *cluster.Cluster {
	saved := &source{header: h, kinds: map[schema.GroupKind]func() ([]kube.Object, error){}}
	for kind, stored := range objects {
		saved.kinds[kind] = sync.OnceValues(func() ([]kube.Object, error) { return decodeAll(stored) })
	}
	c := cluster.FromSource(name, version.MustParseGeneric(h.ServerVersion), h.Served(), saved)
	c.GitVersion, c.Taken, c.Redactor = h.ServerVersion, h.Time, &redact.Redactor{Salt: h.Salt}
	c.Pages = h.Pages
	c.Notes = append(c.Notes, h.Note(time.Now()))
	c.Gaps = append(c.Gaps, live.DiscoveryGaps(h.Undiscovered)...)
	for _, record := range h.Kinds {
		c.AddHomes(record.Namespaces...)
	}
	return c
}

// decodeAll lets go of each object's text once it is decoded.
func decodeAll(stored []*manifest.Object) (objects []kube.Object, err error) {
	objects = make([]kube.Object, len(stored))
	for i := range stored {
		if objects[i], err = cluster.Decode(stored[i]); err != nil {
			return nil, err
		}
		stored[i] = nil
	}
	return objects, nil
}

// source decodes a kind when it is first asked for.
type source struct {
	header *Header
	kinds  map[schema.GroupKind]func() ([]kube.Object, error)
}

func (s *source) Fetch(query cluster.Query) ([]kube.Object, error) {
	if unread := s.header.Unread(query); unread != nil {
		return nil, unread
	}
	all, held := s.kinds[query.Kind]
	if !held {
		return nil, nil
	}
	objects, err := all()
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(query.Labels)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object kube.Object) bool {
		return query.Namespace != "" && object.GetNamespace() != query.Namespace ||
			query.Name != "" && (object.GetName() != query.Name || object.GetNamespace() != query.Namespace) ||
			!selector.Matches(labels.Set(object.GetLabels()))
	}), nil
}
