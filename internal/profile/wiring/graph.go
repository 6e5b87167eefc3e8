// Package wiring evaluates what profiles say of references, controllers, rights and the objects that add-ons make.
// For a custom resource without a profile, it follows the conventions of Kubernetes' APIs.
package wiring

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
)

var (
	podKind       = cluster.KindFor[corev1.Pod]()
	serviceKind   = cluster.KindFor[corev1.Service]()
	secretKind    = cluster.KindFor[corev1.Secret]()
	configMapKind = cluster.KindFor[corev1.ConfigMap]()
	namespaceKind = cluster.KindFor[corev1.Namespace]()
)

// Origin is an object of the input, with the namespace that it will be in.
type Origin struct {
	Written *manifest.Object
	ID      cluster.ID
	// The rest are as in a rules.Sent.
	Step              int
	IsHook, IsAwaited bool
	Application       string
}

// Input is what is being installed.
type Input struct {
	Objects []Origin
	// Predicted are the workloads that operators will make.
	Predicted []Origin
	// Pending is set while the install is under way, so that the cluster may still hold what the input replaces.
	Pending bool
	// Unrendered, unless it is nil, says which part of the input that was not rendered may bring an object, or "".
	Unrendered func(cluster.ID) string
}

// Graph is a cluster with its input. It keeps what it has listed, so the objects other than the input's must not change meanwhile.
// An object of the input counts even if the cluster lacks it: it comes later, or its refusal has been reported.
type Graph struct {
	ctx      context.Context
	cluster  *cluster.Cluster
	profiles *profile.Set
	view     *profile.View
	input    Input

	sent      map[cluster.ID]Origin
	firstStep map[cluster.ID]int
	sentIn    map[listKey][]cluster.ID
	decoded   map[cluster.ID]kube.Object
	memos     map[any]any
}

// listKey has the namespace "" for all.
type listKey struct {
	kind      schema.GroupKind
	namespace string
}

// New indexes the input.
func New(ctx context.Context, c *cluster.Cluster, profiles *profile.Set, input Input) *Graph {
	g := &Graph{
		ctx: ctx, cluster: c, profiles: profiles, view: profile.NewView(c, nil), input: input,
		sent: map[cluster.ID]Origin{}, sentIn: map[listKey][]cluster.ID{},
		decoded: map[cluster.ID]kube.Object{}, memos: map[any]any{}, firstStep: map[cluster.ID]int{},
	}
	for _, origin := range input.Objects {
		id := origin.ID
		if !g.Brings(id) {
			g.firstStep[id] = origin.Step
			for _, namespace := range slices.Compact([]string{"", id.Namespace}) {
				key := listKey{id.GroupKind, namespace}
				g.sentIn[key] = append(g.sentIn[key], id)
			}
		}
		g.sent[id] = origin
	}
	return g
}

// memo builds a value once for a key. Each use has its own type of key.
func memo[T any](g *Graph, key any, build func() T) T {
	value, isBuilt := g.memos[key].(T)
	if !isBuilt {
		value = build()
		g.memos[key] = value
	}
	return value
}

// HasInput is false for a cluster as it stands.
func (g *Graph) HasInput() bool { return len(g.input.Objects) > 0 }

// Brings reports whether the input has an object.
func (g *Graph) Brings(id cluster.ID) bool { return g.sent[id].Written != nil }

// Sent returns the last object of the input that has the ID.
func (g *Graph) Sent(id cluster.ID) (origin Origin, isSent bool) { return g.sent[id], g.Brings(id) }

// decode returns nil for an object that cannot be decoded, which admission reports.
func decode(origin Origin) kube.Object {
	object, _, err := kube.Decode(origin.Written.GVK, origin.Written.JSON)
	if err != nil {
		return nil
	}
	object.SetNamespace(origin.ID.Namespace)
	return object
}

func (g *Graph) fromInput(id cluster.ID) kube.Object {
	object, isDecoded := g.decoded[id]
	if !isDecoded && g.Brings(id) {
		object = decode(g.sent[id])
		g.decoded[id] = object
	}
	return object
}

func (g *Graph) get(id cluster.ID) kube.Object {
	if !g.input.Pending || !g.Brings(id) {
		if object := g.cluster.Get(id.GroupKind, id.Namespace, id.Name); object != nil {
			return object
		}
	}
	return g.fromInput(id)
}

// list returns the objects that can be seen. Before a rule says that there is none, it asks unseen.
func (g *Graph) list(kind schema.GroupKind, namespace string) []kube.Object {
	return memo(g, listKey{kind, namespace}, func() (objects []kube.Object) {
		if served, _ := g.scope(kind); served {
			objects = g.cluster.Peek(kind, namespace)
		}
		objects = slices.DeleteFunc(objects, func(object kube.Object) bool { return g.Brings(cluster.IDOf(object)) })
		for _, id := range g.sentIn[listKey{kind, namespace}] {
			if object := g.get(id); object != nil {
				objects = append(objects, object)
			}
		}
		return objects
	})
}

// unseen says why an object may exist without being seen, or "". One without a name stands for any.
func (g *Graph) unseen(id cluster.ID) string {
	if why := g.cluster.MayAppear(id.GroupKind, id.Namespace, id.Name); why != "" || g.input.Unrendered == nil {
		return why
	}
	return g.input.Unrendered(id)
}

// scope reports whether a kind is served, and whether it has namespaces. One that is not served is taken to have them.
func (g *Graph) scope(kind schema.GroupKind) (served, namespaced bool) {
	type scopeKey schema.GroupKind
	answer := memo(g, scopeKey(kind), func() [2]bool {
		if served, namespaced := g.cluster.Scope(kind); served {
			return [2]bool{true, namespaced}
		} else if ids := g.sentIn[listKey{kind, ""}]; len(ids) > 0 {
			return [2]bool{true, ids[0].Namespace != ""}
		}
		return [2]bool{false, !isClusterWide(kind)}
	})
	return answer[0], answer[1]
}

// contentOf returns an object as plain content, which must not be changed. It has none of a Secret's values.
func contentOf(object any) map[string]any {
	switch object := object.(type) {
	case *unstructured.Unstructured:
		return object.Object
	case *corev1.Secret:
		return map[string]any{"metadata": contentOf(&object.ObjectMeta)}
	}
	var content map[string]any
	_ = kube.ConvertJSON(object, &content) // Kubernetes' own types always convert.
	return content
}
