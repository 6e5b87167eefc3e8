package cluster

import (
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"

	"github.com/willrun/willrun/internal/kube"
)

// listedTypes are what the admission plugins and the scheduler's plugins read.
var listedTypes = []kube.Object{
	&corev1.Namespace{}, &corev1.Node{}, &corev1.Pod{}, &corev1.ServiceAccount{}, &corev1.LimitRange{},
	&corev1.Service{}, &corev1.ReplicationController{}, &corev1.PersistentVolume{}, &corev1.PersistentVolumeClaim{},
	&appsv1.ReplicaSet{}, &appsv1.StatefulSet{}, &schedulingv1.PriorityClass{}, &nodev1.RuntimeClass{},
	&networkingv1.IngressClass{}, &storagev1.StorageClass{}, &storagev1.CSINode{}, &storagev1.CSIDriver{},
	&storagev1.CSIStorageCapacity{}, &storagev1.VolumeAttachment{},
}

// localKinds are those of listedTypes that matter only in a pod's own namespace.
var localKinds = []string{"ServiceAccount", "LimitRange", "ReplicationController", "ReplicaSet", "StatefulSet"}

// ClusterWideQueries are fetched before any plugin runs, since the scheduler's read from several goroutines.
func ClusterWideQueries() (queries []Query) {
	for _, example := range listedTypes {
		if kind := kube.KindOf(example); !slices.Contains(localKinds, kind.Kind) {
			queries = append(queries, Query{Kind: kind})
		}
	}
	return queries
}

// EmptyClient is for upstream code that asks the API server again when its lister finds nothing.
// It finds nothing either, and is connected to nothing.
func EmptyClient() kubernetes.Interface { return fake.NewSimpleClientset() }

// Informers presents the cluster to Kubernetes' own plugins. Nothing is started: the informers
// are always in sync, and see a change before Put returns.
func (c *Cluster) Informers() informers.SharedInformerFactory {
	if c.informers != nil {
		return c.informers
	}
	c.informers = informers.NewSharedInformerFactory(EmptyClient(), 0)
	c.indexers = map[schema.GroupKind]cache.Indexer{}
	c.need(ClusterWideQueries()...)
	for _, example := range listedTypes {
		kind := kube.KindOf(example)
		informer := c.informerOf(kind)
		c.informers.InformerFor(example, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer { return informer })
	}
	return c.informers
}

func (c *Cluster) informerOf(kind schema.GroupKind) cache.SharedIndexInformer {
	informer := NewInformer(nil)
	c.indexers[kind] = informer.GetIndexer()
	fill := sync.OnceFunc(func() {
		for _, object := range c.held(kind, "") {
			_ = informer.GetIndexer().Add(object)
		}
	})
	if kind.Kind == "Pod" {
		// They are most of a cluster, and the plugins seldom ask an informer for one.
		return fetchingInformer{informer, func(string) { fill() }}
	}
	if fill(); c.Fetches() && slices.Contains(localKinds, kind.Kind) {
		return fetchingInformer{informer, func(namespace string) { c.need(Query{Kind: kind, Namespace: namespace}) }}
	}
	return informer
}

// NewInformer returns an informer that holds the objects and counts as synced.
func NewInformer(objects []kube.Object) cache.SharedIndexInformer {
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	informer := cache.NewSharedIndexInformer(nil, &metav1.PartialObjectMetadata{}, 0, indexers)
	for _, object := range objects {
		_ = informer.GetIndexer().Add(object)
	}
	return syncedInformer{informer}
}

type syncedInformer struct{ cache.SharedIndexInformer }

func (syncedInformer) HasSynced() bool { return true }

func (s syncedInformer) GetIndexer() cache.Indexer {
	return sortedIndexer{s.SharedIndexInformer.GetIndexer()}
}

// sortedIndexer lists in a fixed order, so that a plugin's choice among equals is the same in every run.
type sortedIndexer struct{ cache.Indexer }

func (s sortedIndexer) List() []any { return sortedByName(s.Indexer.List()) }

func (s sortedIndexer) Index(name string, object any) ([]any, error) {
	items, err := s.Indexer.Index(name, object)
	return sortedByName(items), err
}

func (s sortedIndexer) ByIndex(name, value string) ([]any, error) {
	items, err := s.Indexer.ByIndex(name, value)
	return sortedByName(items), err
}

func sortedByName(items []any) []any {
	slices.SortFunc(items, func(a, b any) int {
		first, second := a.(metav1.Object), b.(metav1.Object)
		if order := strings.Compare(first.GetNamespace(), second.GetNamespace()); order != 0 {
			return order
		}
		return strings.Compare(first.GetName(), second.GetName())
	})
	return items
}

// fetchingInformer fetches a namespace's objects when a lister first looks there.
type fetchingInformer struct {
	cache.SharedIndexInformer
	fetch func(namespace string)
}

func (f fetchingInformer) GetIndexer() cache.Indexer {
	return fetchingIndexer{f.SharedIndexInformer.GetIndexer(), f.fetch}
}

type fetchingIndexer struct {
	cache.Indexer
	fetch func(namespace string)
}

func (f fetchingIndexer) List() []any {
	f.fetch("")
	return f.Indexer.List()
}

func (f fetchingIndexer) Index(name string, object any) ([]any, error) {
	f.fetch(object.(metav1.Object).GetNamespace())
	return f.Indexer.Index(name, object)
}

func (f fetchingIndexer) GetByKey(key string) (any, bool, error) {
	namespace, _, _ := strings.Cut(key, "/")
	f.fetch(namespace)
	return f.Indexer.GetByKey(key)
}
