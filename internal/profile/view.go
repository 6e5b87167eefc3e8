package profile

import (
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	nodeKind      = cluster.KindFor[corev1.Node]()
	secretKind    = cluster.KindFor[corev1.Secret]()
	configMapKind = cluster.KindFor[corev1.ConfigMap]()
)

// View is what expressions can see: a cluster, and the input that is being installed into it, if any.
type View struct {
	cluster   *cluster.Cluster
	pageSizes *surroundings.PageSizes
	// Gives reports whether the user sets a value of the chart that renders an object.
	Gives func(about finding.Object, value string) bool
	// PodsOf returns a workload's pods.
	PodsOf func(kube.Object) []*corev1.Pod

	// Values returns what the user gives, under one top key, to the chart that renders an object, if one does.
	Values func(about finding.Object, key string) (given any, isRendered bool)
	// Written returns an object of the input as it is written, or nil.
	Written func(finding.Object) map[string]any
	// Grows reports whether nodes can be added.
	Grows func() bool

	// isEarlier marks the view of the cluster as it was before the input.
	isEarlier bool
	sent      map[finding.Object]sent
	contents  map[kube.Object]map[string]any
	// documents are parsed texts.
	documents map[string]map[string]any
}

// sent is an object of the input, and what the cluster had in its place.
type sent struct{ object, old kube.Object }

// NewView returns a view with no input. The sizes of its pages may be nil.
func NewView(c *cluster.Cluster, pageSizes *surroundings.PageSizes) *View {
	return &View{
		cluster: c, pageSizes: pageSizes,
		sent: map[finding.Object]sent{}, contents: map[kube.Object]map[string]any{}, documents: map[string]map[string]any{},
		Gives:   func(finding.Object, string) bool { return false },
		PodsOf:  func(kube.Object) []*corev1.Pod { return nil },
		Values:  func(finding.Object, string) (any, bool) { return nil, false },
		Written: func(finding.Object) map[string]any { return nil },
		Grows:   func() bool { return false },
	}
}

// Send records an object of the input. Old is nil if it is new.
func (v *View) Send(object, old kube.Object) {
	if earlier, again := v.sent[cluster.ObjectOf(object)]; again {
		old = earlier.old
	}
	v.sent[cluster.ObjectOf(object)] = sent{object, old}
}

// asItWas returns, in the earlier view, what the cluster had in the place of an object. Either may be nil.
func (v *View) asItWas(object kube.Object) kube.Object {
	if object != nil && v.isEarlier {
		if s, isSent := v.sent[cluster.ObjectOf(object)]; isSent {
			return s.old
		}
	}
	return object
}

func (v *View) asTheyWere(objects []kube.Object) (all []kube.Object) {
	for _, object := range objects {
		if object = v.asItWas(object); object != nil {
			all = append(all, object)
		}
	}
	return all
}

func (v *View) get(kind schema.GroupKind, namespace, name string) kube.Object {
	return v.asItWas(v.cluster.Get(kind, namespace, name))
}

func (v *View) objects(kind schema.GroupKind, namespace string) []kube.Object {
	return v.asTheyWere(v.cluster.List(kind, namespace))
}

// peek is objects for a search that can do without an answer.
func (v *View) peek(kind schema.GroupKind, namespace string) []kube.Object {
	return v.asTheyWere(v.cluster.Peek(kind, namespace))
}

// secretValue gives a marker unless the input brings the Secret. No expression can reach it.
func (v *View) secretValue(name finding.Object, key string) string {
	if secret, isSent := v.sent[name].object.(*corev1.Secret); isSent && !v.isEarlier {
		if text, isWritten := secret.StringData[key]; isWritten {
			return text
		} else if data, isWritten := secret.Data[key]; isWritten && !redact.Is(string(data)) {
			return string(data)
		}
	}
	return redact.Marker
}

// changes reports whether the input changes an object at a path.
func (v *View) changes(name finding.Object, fields ...string) bool {
	s, isSent := v.sent[name]
	if !isSent || s.old == nil {
		return isSent
	}
	before, _, _ := unstructured.NestedFieldNoCopy(v.content(s.old), fields...)
	after, _, _ := unstructured.NestedFieldNoCopy(v.content(s.object), fields...)
	return !equality.Semantic.DeepEqual(before, after)
}

func nameIn(content map[string]any) finding.Object {
	object := unstructured.Unstructured{Object: content}
	return finding.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// content is the only way from an object to an expression. Of a Secret it gives the name and the keys.
func (v *View) content(object kube.Object) map[string]any {
	if object == nil {
		return nil
	} else if content, known := v.contents[object]; known {
		return content
	}
	converted, err := kube.ToUnstructured(object)
	if err != nil {
		return nil
	}
	converted.SetKind(kube.KindOf(object).Kind)
	if kube.KindOf(object) == secretKind {
		converted.SetAnnotations(nil)
		written, _ := converted.Object["stringData"].(map[string]any)
		delete(converted.Object, "stringData")
		data, _ := converted.Object["data"].(map[string]any)
		if len(written) > 0 {
			data = merge(data, written)
			converted.Object["data"] = data
		}
		for key := range data {
			data[key] = redact.Marker
		}
	}
	v.contents[object] = converted.Object
	return converted.Object
}

// kinds takes KIND.GROUP, or *.GROUP for a group of Gatekeeper's, whose kinds a cluster always holds.
func (v *View) kinds(name string) []schema.GroupKind {
	kind := schema.ParseGroupKind(name)
	if kind.Kind != "*" {
		return []schema.GroupKind{kind}
	}
	return slices.DeleteFunc(v.cluster.Kinds(), func(held schema.GroupKind) bool { return held.Group != kind.Group })
}

func (v *View) list(kind, namespace string) []any {
	contents := []any{}
	for _, kind := range v.kinds(kind) {
		for _, object := range v.objects(kind, namespace) {
			contents = append(contents, v.content(object))
		}
	}
	return contents
}

func (v *View) find(kind, namespace, name string) any {
	if object := v.get(schema.ParseGroupKind(kind), namespace, name); object != nil {
		return v.content(object)
	}
	return nil
}

// data returns what a ConfigMap or Secret holds, which for one that does not exist is nothing.
// A Secret that cannot be seen is taken for empty, since few who check a cluster may read Secrets.
func (v *View) data(kind, namespace, name string) (map[string]any, error) {
	object, exists := v.find(kind, namespace, name).(map[string]any)
	if !exists && kind != secretKind.Kind {
		if why := v.cluster.MayAppear(schema.ParseGroupKind(kind), namespace, name); why != "" {
			return nil, errors.New("it needs " + finding.Object{Kind: kind, Namespace: namespace, Name: name}.String() + ": " + why)
		}
	}
	data, _ := object["data"].(map[string]any)
	return merge(data, nil), nil
}

func (v *View) complete(kind, namespace string) bool {
	return !slices.ContainsFunc(v.kinds(kind), func(kind schema.GroupKind) bool { return v.cluster.Unlisted(kind, namespace) != "" })
}

// pages returns each kind's largest page for a limit, or null if they were not measured.
func (v *View) pages(limit int64) any {
	if v.pageSizes == nil {
		return nil
	}
	kinds := []any{}
	for _, kind := range v.pageSizes.Kinds {
		page := kind.At(limit)
		kinds = append(kinds, map[string]any{
			"group": kind.Group, "kind": kind.Kind, "objects": page.Objects, "bytes": page.Bytes, "values": page.Values,
		})
	}
	return map[string]any{"kinds": kinds, "unread": append([]string{}, v.pageSizes.Unread...)}
}

// input is the variable of that name.
type input struct {
	view     *View
	operator finding.Object
}

func (i input) has(object map[string]any) bool {
	if i.view == nil {
		return false
	}
	_, isSent := i.view.sent[nameIn(object)]
	return isSent
}

func (i input) gives(value string) bool { return i.view != nil && i.view.Gives(i.operator, value) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// brief keeps the first cause of a failure, on one line.
func brief(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}
