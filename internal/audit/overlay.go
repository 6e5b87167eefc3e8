package audit

import (
	"cmp"
	"context"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// identity is what makes two objects the same one.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(object *manifest.Object) identity {
	return identity{object.GVK.GroupKind(), namespaceOf(object), object.Name}
}

// namespaceOf is the namespace that an API server would store the object in.
func namespaceOf(object *manifest.Object) string {
	kind := object.GVK.GroupKind()
	versions := kube.BuiltInVersions(kind)
	switch {
	case len(versions) > 0 && versions[0].Namespaced:
		return cmp.Or(object.Namespace, metav1.NamespaceDefault)
	case len(versions) > 0, gatekeeper.Owns(kind) && kind.Kind != "Config":
		return ""
	}
	return object.Namespace
}

// namespaceName is the namespace that an object is in, or is.
func namespaceName(object *manifest.Object) string {
	if object.GVK.GroupKind() == namespaceKind {
		return object.Name
	}
	return namespaceOf(object)
}

// overlay is a source with other objects laid over it.
type overlay struct {
	Source
	objects []*manifest.Object
	// latest holds the last of the objects of each identity.
	latest map[identity]*manifest.Object
}

func newOverlay(source Source, objects []*manifest.Object) Source {
	if len(objects) == 0 {
		return source
	}
	o := &overlay{Source: source, objects: objects, latest: map[identity]*manifest.Object{}}
	for _, object := range objects {
		o.latest[identify(object)] = object
	}
	return o
}

func (o *overlay) Each(ctx context.Context, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error) error {
	return o.EachIn(ctx, "", wanted, visit)
}

func (o *overlay) EachIn(
	ctx context.Context, namespace string, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error,
) error {
	err := eachIn(ctx, o.Source, namespace, wanted, func(object *manifest.Object) error {
		if o.latest[identify(object)] != nil {
			return nil
		}
		return visit(object)
	})
	for _, object := range o.objects {
		if err == nil && wanted(object.GVK.GroupKind()) && o.latest[identify(object)] == object {
			err = visit(object)
		}
	}
	return err
}

func (o *overlay) Describe() Description {
	description := o.Source.Describe()
	if description.Counts = maps.Clone(description.Counts); description.Counts != nil {
		for id := range o.latest {
			description.Counts[id.kind]++
		}
	}
	return description
}
