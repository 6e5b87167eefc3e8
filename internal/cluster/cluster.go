// Package cluster holds what is known of one cluster, in memory. A simulation changes this copy alone.
package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// Cluster is a set of objects and a record of how complete it is. Built-in objects are held in their
// preferred version, with defaults. A held object is never changed: Put a changed copy.
type Cluster struct {
	Name    string
	Version *version.Version
	// GitVersion is the version as the API server gave it, with any vendor's suffix, or "".
	GitVersion string
	// HandWritten marks a cluster that describes what its author means, and not what a server had stored.
	HandWritten bool
	// Discovered is what the API server said that it serves. Where it is nil, the version's defaults hold.
	Discovered []kube.API
	// Unlisted says why objects of a kind may exist in a namespace without being held, or "" if all are held.
	Unlisted func(kind schema.GroupKind, namespace string) (why string)
	// Awaited, unless it is nil, says which part of the input that was not rendered may yet make an object, or "".
	Awaited func(kind schema.GroupKind, namespace, name string) (why string)
	// OnRead, unless it is nil, is told of each object or list that is looked at, held or not. Informers pass it by.
	OnRead func(Query)
	// Taken is when a snapshot was taken, if it says so.
	Taken time.Time
	// Redactor is set if the objects come from a snapshot in which it has replaced values.
	Redactor *redact.Redactor

	fetching
	observer  *Observer
	objects   map[schema.GroupKind]map[string]map[string]kube.Object // by kind, namespace and name
	revision  int
	watchers  []func(old, changed kube.Object)
	informers informers.SharedInformerFactory
	indexers  map[schema.GroupKind]cache.Indexer
	indexes   map[place]*index
}

// New returns an empty cluster that is taken as complete. Put its objects, then call FillIn.
func New(name string) *Cluster {
	return &Cluster{
		Name:     name,
		Unlisted: func(schema.GroupKind, string) string { return "" },
		objects:  map[schema.GroupKind]map[string]map[string]kube.Object{},
	}
}

// Get returns an object, or nil.
func (c *Cluster) Get(kind schema.GroupKind, namespace, name string) kube.Object {
	c.noteRead(Query{Kind: kind, Namespace: namespace, Name: name})
	if c.source != nil && c.objects[kind][namespace][name] == nil && name != "" {
		c.need(Query{Kind: kind, Namespace: namespace, Name: name})
	}
	object := c.objects[kind][namespace][name]
	if c.observer != nil && object != nil {
		c.observer.Read(kind, object)
	}
	return object
}

func (c *Cluster) noteRead(query Query) {
	if c.OnRead != nil {
		c.OnRead(query)
	}
}

// MayAppear says why an object that is not held may be there when it is needed, or "". The name "" stands for any.
func (c *Cluster) MayAppear(kind schema.GroupKind, namespace, name string) string {
	if why := c.Unlisted(kind, namespace); why != "" || c.Awaited == nil {
		return why
	}
	return c.Awaited(kind, namespace, name)
}

// List returns the objects of a kind by namespace and name. The namespace "" means all.
func (c *Cluster) List(kind schema.GroupKind, namespace string) []kube.Object {
	c.need(Query{Kind: kind, Namespace: namespace})
	return c.held(kind, namespace)
}

// Kinds returns the kinds that have objects, in order. It fetches nothing.
func (c *Cluster) Kinds() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(c.objects), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
}

// Has reports whether any object of the kind is held.
func (c *Cluster) Has(kind schema.GroupKind) bool {
	c.noteRead(Query{Kind: kind})
	if len(c.objects[kind]) == 0 {
		c.need(Query{Kind: kind})
	}
	return len(c.objects[kind]) > 0
}

// Put adds an object or replaces the one of its name. The cluster owns it from then on.
func (c *Cluster) Put(object kube.Object) {
	c.keepOriginal(kube.KindOf(object), object.GetNamespace(), object.GetName())
	c.notify(c.store(object), object)
}

// store is Put for what was there all along, and is no change.
func (c *Cluster) store(object kube.Object) (old kube.Object) {
	kind, namespace := kube.KindOf(object), object.GetNamespace()
	if object.GetObjectKind().GroupVersionKind().Empty() {
		object.GetObjectKind().SetGroupVersionKind(kube.BuiltInVersions(kind)[0].GroupVersionKind)
	}
	if object.GetUID() == "" {
		object.SetUID(UIDFor(kind, namespace, object.GetName()))
	}
	c.revision++
	if object.GetResourceVersion() == "" {
		object.SetResourceVersion(strconv.Itoa(c.revision))
	}
	if c.objects[kind] == nil {
		c.objects[kind] = map[string]map[string]kube.Object{}
	}
	if c.objects[kind][namespace] == nil {
		c.objects[kind][namespace] = map[string]kube.Object{}
	}
	old = c.objects[kind][namespace][object.GetName()]
	c.objects[kind][namespace][object.GetName()] = object
	if x := c.indexes[place{kind, namespace}]; x != nil {
		x.follow(old, object)
	}
	if indexer := c.indexers[kind]; indexer != nil {
		_ = indexer.Update(object) // It fails only on an object without metadata.
	}
	return old
}

// Delete removes an object, if it is there.
func (c *Cluster) Delete(kind schema.GroupKind, namespace, name string) {
	old := c.Get(kind, namespace, name)
	if old == nil {
		return
	}
	c.revision++
	c.keepOriginal(kind, namespace, name)
	if indexer := c.indexers[kind]; indexer != nil {
		_ = indexer.Delete(old)
	}
	if x := c.indexes[place{kind, namespace}]; x != nil {
		x.follow(old, nil)
	}
	delete(c.objects[kind][namespace], name)
	if len(c.objects[kind][namespace]) == 0 {
		delete(c.objects[kind], namespace)
	}
	if len(c.objects[kind]) == 0 {
		delete(c.objects, kind)
	}
	c.notify(old, nil)
}

// Revision grows with every change.
func (c *Cluster) Revision() int { return c.revision }

// Watch calls changed after every later change. Old is nil for a new object, and current for a deleted one.
// An object that is fetched from a source is no change.
func (c *Cluster) Watch(changed func(old, current kube.Object)) {
	c.watchers = append(c.watchers, changed)
}

func (c *Cluster) notify(old, current kube.Object) {
	for _, watcher := range c.watchers {
		watcher(old, current)
	}
}

// UIDFor stands in for the API server's random UID, so that every run gives the same.
func UIDFor(kind schema.GroupKind, namespace, name string) types.UID {
	sum := sha256.Sum256([]byte(kind.String() + "/" + namespace + "/" + name))
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// pointerTo is a pointer to the Go type of a built-in kind.
type pointerTo[T any] interface {
	*T
	kube.Object
}

// KindFor returns the kind of a built-in Go type.
func KindFor[T any, P pointerTo[T]]() schema.GroupKind {
	kind, isKnown := kindsByType.Load(P(nil))
	if !isKnown {
		kind = kube.KindOf(P(new(T)))
		kindsByType.Store(P(nil), kind)
	}
	return kind.(schema.GroupKind)
}

// kindsByType spares each look-up an empty object, which for a node has a kilobyte.
var kindsByType sync.Map

// Getter is a cluster, or a rule's view of one.
type Getter interface {
	Get(kind schema.GroupKind, namespace, name string) kube.Object
}

// Get returns a built-in object by its Go type, or nil.
func Get[T any, P pointerTo[T]](from Getter, namespace, name string) P {
	object, _ := from.Get(KindFor[T, P](), namespace, name).(P)
	return object
}

// List returns built-in objects by their Go type, in order. The namespace "" means all.
func List[T any, P pointerTo[T]](c *Cluster, namespace string) []P {
	all := c.List(KindFor[T, P](), namespace)
	objects := slices.Grow([]P(nil), len(all))
	for _, object := range all {
		if typed, ok := object.(P); ok {
			objects = append(objects, typed)
		}
	}
	return objects
}
