package snapshot

import (
	"cmp"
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
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Load is cluster.Load that also reads what `willrun snapshot` wrote. Such a snapshot is read as a live
// cluster is, through a cluster.Source, so both give the same answers and the same gaps.
func Load(path string, stdin io.Reader) (*cluster.Cluster, surroundings.Surroundings, error) {
	var reader Reader
	var around surroundings.Surroundings
	name := cluster.NameOf(path)
	loader, saved := cluster.NewLoader(name), &source{kinds: map[schema.GroupKind]*savedKind{}}
	read := func(each func(*manifest.Object) error) error {
		return cluster.ReadPathWith(manifest.Reader{Borrows: isBulk}, path, stdin, loader.Skip, each)
	}
	err := reader.Read(path, read, func(object *manifest.Object) error {
		if reader.Header == nil {
			return loader.Add(object)
		}
		saved.add(object)
		return nil
	})
	if err != nil {
		return nil, around, err
	}
	if reader.Header == nil {
		around.Notes, around.Gaps = loader.Caveats()
		return loader.Cluster(), around, nil
	}
	if path == "-" {
		name = reader.Header.Metadata.Name
	}
	c := reader.Header.cluster(name, saved)
	around.Pages = reader.Header.Pages
	around.Notes, around.Gaps = []string{reader.Header.Note(time.Now())}, live.DiscoveryGaps(reader.Header.Undiscovered)
	return c, around, c.Err()
}

// cluster returns the cluster that the header and its objects describe.
func (h *Header) cluster(name string, saved *source) *cluster.Cluster {
	saved.header = h
	c := cluster.FromSource(name, version.MustParseGeneric(h.ServerVersion), h.Served(), saved)
	c.GitVersion, c.Taken, c.Redactor = h.ServerVersion, h.Time, &redact.Redactor{Salt: h.Salt}
	for _, record := range h.Kinds {
		c.FallBackTo(record.Namespaces...)
	}
	return c
}

// source answers from a snapshot's objects.
type source struct {
	header  *Header
	kinds   map[schema.GroupKind]*savedKind
	decoder cluster.Decoder
}

// savedKind is the objects of one kind. Most kinds are decoded when they are first asked for.
type savedKind struct {
	once    sync.Once
	written []*manifest.Object
	objects []kube.Object
	err     error
}

// isBulk reports whether an object is a pod or a node. Every command reads those, and their text is most of a snapshot.
func isBulk(object *manifest.Object) bool {
	return object.GVK.Group == "" && (object.GVK.Kind == "Pod" || object.GVK.Kind == "Node")
}

// add decodes pods and nodes at once, and keeps the text of the rest.
func (s *source) add(written *manifest.Object) {
	kind := written.GVK.GroupKind()
	if s.kinds[kind] == nil {
		s.kinds[kind] = &savedKind{}
	}
	if saved := s.kinds[kind]; isBulk(written) {
		saved.keep(s.decoder.Decode(written))
	} else {
		saved.written = append(saved.written, written)
	}
}

func (k *savedKind) keep(object kube.Object, err error) {
	k.objects, k.err = append(k.objects, object), cmp.Or(k.err, err)
}

// decoded lets go of each object's text once it is decoded.
func (k *savedKind) decoded() ([]kube.Object, error) {
	k.once.Do(func() {
		for i, written := range k.written {
			k.keep(cluster.Decode(written))
			k.written[i] = nil
		}
	})
	return k.objects, k.err
}

func (s *source) Fetch(query cluster.Query) ([]kube.Object, error) {
	if unread := s.header.Unread(query); unread != nil {
		return nil, unread
	}
	saved, held := s.kinds[query.Kind]
	if !held {
		return nil, nil
	}
	objects, err := saved.decoded()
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
