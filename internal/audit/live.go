package audit

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Live is a Source that lists a running cluster, a page at a time.
type Live struct {
	client *live.Client
	// defaultNamespace is where a kind is listed that may not be listed across the cluster.
	defaultNamespace string
	// audited is the one namespace whose objects are judged, or "".
	audited string

	mutex  sync.Mutex
	unread map[cluster.Query]*cluster.UnreadError
	// partial holds the kinds that were read in defaultNamespace alone.
	partial map[schema.GroupKind]*cluster.UnreadError
}

// NewLive takes the context's namespace, and the one that the audit is limited to, if any.
func NewLive(client *live.Client, defaultNamespace, audited string) *Live {
	return &Live{
		client: client, defaultNamespace: cmp.Or(audited, defaultNamespace), audited: audited,
		unread: map[cluster.Query]*cluster.UnreadError{}, partial: map[schema.GroupKind]*cluster.UnreadError{},
	}
}

// Each visits what policies and their inventory are made of: the wanted kinds in all namespaces.
func (l *Live) Each(ctx context.Context, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error) error {
	return l.EachIn(ctx, "", wanted, visit)
}

// readAhead is how many kinds are listed at once. Each holds one page while it waits for its turn.
const readAhead = 4

// EachIn visits the kinds in order, so that the report is the same whichever list answers first.
func (l *Live) EachIn(ctx context.Context, namespace string, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error) error {
	var apis []kube.API
	for _, api := range l.client.Listable() {
		if wanted(api.GroupKind()) && isStored(api) && (namespace == "" || api.Namespaced || api.GroupKind() == namespaceKind) {
			apis = append(apis, api)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	lists := make(chan chan *manifest.Object, readAhead-1)
	group.Go(func() error {
		defer close(lists)
		for _, api := range apis {
			objects := make(chan *manifest.Object, 16)
			if err := handOver(ctx, lists, objects); err != nil {
				return err
			}
			group.Go(func() error {
				defer close(objects)
				return l.list(ctx, api, namespace, func(object *manifest.Object) error { return handOver(ctx, objects, object) })
			})
		}
		return nil
	})
	group.Go(func() error {
		for objects := range lists {
			for object := range objects {
				if err := visit(object); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}

// isStored is false for the second name of Events, and for what a server computes when asked.
func isStored(api kube.API) bool {
	return api.Group != "events.k8s.io" && api.Kind != "ComponentStatus" && !strings.HasSuffix(api.Group, "metrics.k8s.io")
}

func handOver[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Live) list(ctx context.Context, api kube.API, namespace string, visit func(*manifest.Object) error) error {
	kind, visited := api.GroupKind(), false
	read := func(namespace string) (unread *cluster.UnreadError, err error) {
		yield := func(item live.Item) error {
			object, err := item.Stored()
			if visited = true; err != nil {
				return err
			}
			return visit(object)
		}
		if kind == namespaceKind && namespace != "" {
			err = l.client.Each(ctx, cluster.Query{Kind: kind, Name: namespace}, yield)
		} else {
			err = l.client.List(ctx, live.Selection{API: api, Namespace: namespace}, yield)
		}
		if errors.As(err, &unread) {
			return unread, nil
		}
		return nil, err
	}
	unread, err := read(namespace)
	inDefault := unread
	if unread != nil && !visited && namespace == "" && (api.Namespaced || kind == namespaceKind) {
		inDefault, err = read(l.defaultNamespace)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if unread != nil && namespace == "" {
		l.partial[kind] = unread
	}
	// An audit of one namespace loses nothing by seeing no other Namespace.
	if unread != nil && (kind != namespaceKind || inDefault != nil || l.audited == "") {
		l.unread[cluster.Query{Kind: kind, Namespace: namespace}] = unread
	}
	return err
}

// Describe names the kinds that could not be listed so far.
func (l *Live) Describe() Description {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return Description{
		Name: l.client.Name, Version: l.client.Version,
		Gaps: append(cluster.GapsFor(l.unread, HidesViolations), live.DiscoveryGaps(l.client.Undiscovered)...),
		Unlisted: func(kind schema.GroupKind) string {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			if unread := l.partial[kind]; unread != nil {
				return unread.Error()
			}
			return ""
		},
	}
}
