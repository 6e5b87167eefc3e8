package cluster

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/kube"
)

// Query asks for objects of one kind. An empty field does not narrow it.
type Query struct {
	Kind            schema.GroupKind
	Namespace, Name string
	// Labels is a label selector.
	Labels string
}

// Source is a live cluster or a snapshot of one. It is asked for objects when they are first read.
type Source interface {
	// Fetch returns decoded objects, or an UnreadError. It is called from several goroutines.
	Fetch(Query) ([]kube.Object, error)
}

// Concurrency is how many kinds are streamed at once, and Lookups how many other requests are under way at once.
const Concurrency, Lookups = 8, 24

// FromSource returns a cluster that fetches from source what is read, and needs no FillIn.
// Look at Err before trusting what was read, and report UnreadGaps.
func FromSource(name string, release *version.Version, served []kube.API, source Source) *Cluster {
	c := New(name)
	c.Version, c.Discovered, c.Unlisted = release, served, c.unlisted
	c.fetching = fetching{
		source: source, answered: map[Query]*UnreadError{}, missed: map[Query]*UnreadError{}, originals: map[Query]kube.Object{},
	}
	// Policy engines find these by ranging over Kinds.
	var policies []Query
	for _, api := range served {
		if IsPolicyGroup(api.Group) {
			policies = append(policies, Query{Kind: api.GroupKind()})
		}
	}
	c.need(policies...)
	return c
}

// IsPolicyGroup reports whether an API group holds Gatekeeper's policies or settings.
func IsPolicyGroup(group string) bool {
	return strings.HasSuffix(group, ".gatekeeper.sh") && group != "status.gatekeeper.sh"
}

type fetching struct {
	source Source
	// answered holds each query that was put to the source, with nil if its objects came.
	answered map[Query]*UnreadError
	// missed holds the unread queries whose objects were really wanted, and not just fetched ahead.
	missed map[Query]*UnreadError
	// originals holds what the source had, or nil, in each place where an object was put or deleted.
	originals map[Query]kube.Object
	// namespaces are those of FallBackTo.
	namespaces []string
	// everywhere is set by ListEverywhere.
	everywhere bool
	err        error
}

func (c *Cluster) keepOriginal(kind schema.GroupKind, namespace, name string) {
	key := Query{Kind: kind, Namespace: namespace, Name: name}
	if _, kept := c.originals[key]; c.source != nil && !kept {
		c.originals[key] = c.objects[kind][namespace][name]
	}
}

// Fetches reports whether the cluster came from FromSource.
func (c *Cluster) Fetches() bool { return c.source != nil }

// Err returns the first failure of the source. From then on nothing is fetched, so no result may be reported.
func (c *Cluster) Err() error { return c.err }

// FallBackTo names namespaces that the work is about. A kind that may not be listed across the cluster is
// listed in these, which gives a user with rights in one namespace an answer.
func (c *Cluster) FallBackTo(namespaces ...string) {
	var queries []Query
	for _, namespace := range namespaces {
		if namespace == "" || slices.Contains(c.namespaces, namespace) {
			continue
		}
		c.namespaces = append(c.namespaces, namespace)
		for query, unread := range c.answered {
			if unread != nil && query == (Query{Kind: query.Kind, Labels: query.Labels}) {
				queries = append(queries, c.narrowedTo(query, namespace)...)
			}
		}
	}
	slices.SortFunc(queries, compareQueries)
	c.Prefetch(queries...)
}

// ListEverywhere says that the work is about all namespaces. A kind is then listed once across the cluster, and not in each
// of them. Secrets and ConfigMaps are large, and are still read by name.
func (c *Cluster) ListEverywhere() { c.everywhere = true }

// Prefetch asks the source for several things at once that will be read soon.
func (c *Cluster) Prefetch(queries ...Query) {
	if c.everywhere {
		var lists []Query
		for _, query := range queries {
			if query.Namespace != "" && !holdsData(query.Kind) {
				lists = append(lists, Query{Kind: query.Kind})
			}
		}
		c.fetch(lists)
	}
	c.fetch(queries)
}

func (c *Cluster) fetch(queries []Query) {
	if c.source == nil || c.err != nil {
		return
	}
	var open []Query
	isOpen := map[Query]bool{}
	for _, query := range queries {
		if _, asked := c.answered[query]; !asked && !c.covered(query) && !isOpen[query] {
			open, isOpen[query] = append(open, query), true
		}
	}
	if len(open) == 0 {
		return
	}
	objects, errs := make([][]kube.Object, len(open)), make([]error, len(open))
	var group errgroup.Group
	group.SetLimit(Lookups)
	for i, query := range open {
		group.Go(func() error {
			objects[i], errs[i] = c.source.Fetch(query)
			return nil
		})
	}
	_ = group.Wait()
	var fallbacks []Query
	for i, query := range open {
		var unread *UnreadError
		if errors.As(errs[i], &unread) {
			fallbacks = append(fallbacks, c.fallbacks(query)...)
		} else if errs[i] != nil {
			c.err = errs[i]
			return
		}
		c.answered[query] = unread
		for _, object := range objects[i] {
			if c.observer != nil {
				c.observer.Loaded(object)
			}
			// What a simulation has put or deleted stays so.
			key := Query{Kind: query.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
			if _, replaced := c.originals[key]; replaced {
				c.originals[key] = object
			} else if c.objects[key.Kind][key.Namespace][key.Name] == nil {
				c.store(object)
			}
		}
	}
	c.Prefetch(fallbacks...)
}

// fallbacks are what may be allowed where a query was not.
func (c *Cluster) fallbacks(query Query) (others []Query) {
	if query.Name != "" {
		return []Query{{Kind: query.Kind, Namespace: query.Namespace}}
	}
	if query.Namespace == "" {
		for _, namespace := range c.namespaces {
			others = append(others, c.narrowedTo(query, namespace)...)
		}
	}
	return others
}

func (c *Cluster) narrowedTo(query Query, namespace string) []Query {
	if query.Kind == (schema.GroupKind{Kind: "Namespace"}) {
		return []Query{{Kind: query.Kind, Name: namespace}}
	}
	if api, served := c.discovered(query.Kind); !served || !api.Namespaced {
		return nil
	}
	query.Namespace = namespace
	return []Query{query}
}

func (c *Cluster) discovered(kind schema.GroupKind) (kube.API, bool) {
	if i := slices.IndexFunc(c.Discovered, func(api kube.API) bool { return api.GroupKind() == kind }); i >= 0 {
		return c.Discovered[i], true
	}
	return kube.API{}, false
}

// covered reports whether the objects of a query have come, for it or for a wider one.
func (c *Cluster) covered(query Query) bool {
	kind := query.Kind
	for _, wider := range []Query{{Kind: kind}, {Kind: kind, Namespace: query.Namespace}, {Kind: kind, Labels: query.Labels}, query} {
		if unread, asked := c.answered[wider]; asked && unread == nil {
			return true
		}
	}
	return false
}

// need fetches what is about to be read, and notes what stays unread.
func (c *Cluster) need(queries ...Query) {
	if c.source == nil {
		return
	}
	c.Prefetch(queries...)
	for _, query := range queries {
		if unread := c.answered[query]; unread != nil && !c.covered(query) {
			c.missed[Query{Kind: query.Kind, Namespace: query.Namespace}] = unread
		}
	}
}

// unlisted answers from what was asked before where it can, so that the question does not list every Secret.
func (c *Cluster) unlisted(kind schema.GroupKind, namespace string) string {
	query := Query{Kind: kind, Namespace: namespace}
	if c.covered(query) {
		return ""
	}
	if c.missed[query] == nil {
		for asked, unread := range c.answered {
			if unread == nil && asked.Kind == kind && asked.Namespace == namespace && (asked.Name != "" || asked.Labels != "") {
				return ""
			}
		}
		c.need(query)
	}
	if unread := c.missed[query]; unread != nil && !c.covered(query) {
		return explainUnread(unread.Cause, []string{unread.Resource}, []string{namespace})
	}
	return ""
}

// Select returns the objects of a kind that carry the labels, and fetches no others.
func (c *Cluster) Select(kind schema.GroupKind, namespace string, set labels.Set) []kube.Object {
	c.need(Query{Kind: kind, Namespace: namespace, Labels: set.String()})
	selector := set.AsSelectorPreValidated()
	return slices.DeleteFunc(c.held(kind, namespace), func(object kube.Object) bool {
		return !selector.Matches(labels.Set(object.GetLabels()))
	})
}

// Readable returns what can be had of some kinds in a namespace. What cannot is no gap.
func (c *Cluster) Readable(namespace string, kinds ...schema.GroupKind) (objects []kube.Object) {
	var queries []Query
	for _, kind := range kinds {
		queries = append(queries, Query{Kind: kind, Namespace: namespace})
	}
	c.Prefetch(queries...)
	for _, kind := range kinds {
		objects = append(objects, c.held(kind, namespace)...)
	}
	return objects
}

// held is List without fetching.
func (c *Cluster) held(kind schema.GroupKind, namespace string) []kube.Object {
	c.noteRead(Query{Kind: kind, Namespace: namespace})
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = slices.Sorted(maps.Keys(c.objects[kind]))
	}
	parts := make([][]kube.Object, len(namespaces))
	for i, namespace := range namespaces {
		parts[i] = c.indexOf(kind, namespace).sorted
	}
	return slices.Concat(parts...)
}
