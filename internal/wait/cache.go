package wait

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

const (
	// watchSpan bounds how long a watch that has gone silent goes unnoticed.
	watchSpan = 30 * time.Second
	// relistPause is also how often a kind is polled that may be listed and not watched.
	relistPause = 2 * time.Second
)

// key is a query for one object.
type key = cluster.Query

func keyOf(object kube.Object) key {
	return key{Kind: kube.KindOf(object), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// watchCache keeps each list that was asked for once up to date with a watch. Unlike client-go's informers it
// lists as the other commands do, and hands a failure to its reader where they would retry in silence.
type watchCache struct {
	ctx     context.Context
	client  *live.Client
	watcher dynamic.Interface
	// changed holds a signal while there is a change that nobody has looked at.
	changed chan struct{}
	clock   *serverClock

	mutex sync.Mutex
	lists map[cluster.Query]*list
	// ended are the Jobs and their pods that were deleted once they had ended, as a hook or a time to live has it.
	ended map[key]kube.Object
}

type list struct {
	// listed is closed after the first try.
	listed  chan struct{}
	objects map[key]kube.Object
	err     error
}

func newWatchCache(ctx context.Context, client *live.Client) (*watchCache, error) {
	config := client.Config()
	config.Timeout = 0
	clock := &serverClock{}
	config.Wrap(clock.readDates)
	watcher, err := dynamic.NewForConfig(config)
	return &watchCache{
		ctx: ctx, client: client, watcher: watcher, changed: make(chan struct{}, 1), clock: clock,
		lists: map[cluster.Query]*list{}, ended: map[key]kube.Object{},
	}, err
}

// read returns the objects of a query that names none, and follows them from then on.
func (c *watchCache) read(ctx context.Context, query cluster.Query) ([]kube.Object, error) {
	apis := c.client.Listable()
	index := slices.IndexFunc(apis, func(api kube.API) bool { return api.GroupKind() == query.Kind })
	if index < 0 || query.Namespace != "" && !apis[index].Namespaced {
		return nil, nil
	}
	c.mutex.Lock()
	l := c.lists[cluster.Query{Kind: query.Kind, Labels: query.Labels}]
	if l == nil || l.objects == nil {
		l = c.lists[query]
	}
	if l == nil {
		l = &list{listed: make(chan struct{})}
		c.lists[query] = l
		go c.follow(apis[index], query, l)
	}
	c.mutex.Unlock()
	select {
	case <-l.listed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return within(query, l.objects), l.err
}

func within(query cluster.Query, objects map[key]kube.Object) []kube.Object {
	var found []kube.Object
	for at, object := range objects {
		if at.Kind == query.Kind && (query.Namespace == "" || at.Namespace == query.Namespace) {
			found = append(found, object)
		}
	}
	return found
}

// endedIn returns what is kept of the deleted objects of a query.
func (c *watchCache) endedIn(query cluster.Query) []kube.Object {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return within(query, c.ended)
}

// follow lists, watches for as long as the server goes on from there, and lists again.
func (c *watchCache) follow(api kube.API, query cluster.Query, l *list) {
	resource := c.watcher.Resource(api.GroupVersionResource()).Namespace(query.Namespace)
	tried := sync.OnceFunc(func() { close(l.listed) })
	for c.ctx.Err() == nil {
		version := c.versionOf(resource, query)
		objects, err := c.list(query)
		c.mutex.Lock()
		l.objects, l.err = objects, err
		c.mutex.Unlock()
		tried()
		c.signal()
		if unread := (*cluster.UnreadError)(nil); errors.As(err, &unread) && unread.Cause == cluster.Forbidden {
			return
		}
		for err == nil && version != "" {
			begun := time.Now()
			version, err = c.watch(resource, query, l, version)
			pause(c.ctx, time.Until(begun.Add(relistPause/4)))
		}
		pause(c.ctx, relistPause)
	}
}

// versionOf returns a resource version from before the list, or "". The list reports any failure.
func (c *watchCache) versionOf(resource dynamic.ResourceInterface, query cluster.Query) string {
	ctx, stop := context.WithTimeout(c.ctx, min(c.client.Config().Timeout/4, watchSpan))
	defer stop()
	page, err := resource.List(ctx, metav1.ListOptions{LabelSelector: query.Labels, Limit: 1})
	if err != nil {
		return ""
	}
	return page.GetResourceVersion()
}

func (c *watchCache) list(query cluster.Query) (map[key]kube.Object, error) {
	listed, err := c.client.Source(c.ctx).Fetch(query)
	if err != nil {
		return nil, err
	}
	objects := map[key]kube.Object{}
	for _, object := range listed {
		objects[keyOf(object)] = object
	}
	return objects, nil
}

// watch applies changes until the watch ends, and returns the version to go on from.
func (c *watchCache) watch(resource dynamic.ResourceInterface, query cluster.Query, l *list, version string) (string, error) {
	ctx, stop := context.WithTimeout(c.ctx, watchSpan+relistPause)
	defer stop()
	changes, err := resource.Watch(ctx, metav1.ListOptions{
		LabelSelector: query.Labels, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchSpan.Seconds())),
	})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	begun, from := time.Now(), version
	for change := range changes.ResultChan() {
		content, isObject := change.Object.(*unstructured.Unstructured)
		if change.Type == watch.Error || !isObject {
			return "", errors.New("the watch cannot go on")
		}
		if version = content.GetResourceVersion(); change.Type == watch.Bookmark {
			continue
		}
		if err := c.apply(l, change.Type, content); err != nil {
			return "", err
		}
	}
	if version == from && time.Since(begun) < watchSpan/2 {
		// Something in between may be cutting every watch before it says anything.
		return "", errors.New("the watch was dropped")
	}
	return version, ctx.Err()
}

func (c *watchCache) apply(l *list, change watch.EventType, content *unstructured.Unstructured) error {
	stored, err := manifest.FromContent(content.Object, manifest.Source{File: "the cluster"})
	if err != nil {
		return err
	}
	object, err := cluster.Decode(stored)
	if err != nil {
		return err
	}
	if event, isEvent := object.(*corev1.Event); isEvent && !live.ListsEvent(event) {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch at := keyOf(object); {
	case l.objects[at] != nil && isOlder(object, l.objects[at]): // The watch began before the list.
	case change != watch.Deleted:
		l.objects[at] = object
		delete(c.ended, at)
	default:
		delete(l.objects, at)
		if hasEnded(object) {
			object.SetDeletionTimestamp(nil)
			c.ended[at] = object
		}
	}
	c.signal()
	return nil
}

func isOlder(a, b kube.Object) bool {
	first, firstErr := strconv.ParseUint(a.GetResourceVersion(), 10, 64)
	second, secondErr := strconv.ParseUint(b.GetResourceVersion(), 10, 64)
	return cmp.Or(firstErr, secondErr) == nil && first < second
}

// hasEnded leaves out a bare Pod that has failed, which its deletion alone may have done.
func hasEnded(object kube.Object) bool {
	switch object := object.(type) {
	case *batchv1.Job:
		return jobutil.IsJobFinished(object)
	case *corev1.Pod:
		finished := podutil.IsPodTerminal(object)
		owner := metav1.GetControllerOf(object)
		return finished && (owner != nil && owner.Kind == "Job" || owner == nil && object.Status.Phase == corev1.PodSucceeded)
	}
	return false
}

func (c *watchCache) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func pause(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}
