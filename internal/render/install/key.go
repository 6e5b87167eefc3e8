package install

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Key identifies an object. With no name it stands for its kind being served.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// NewKey returns the key of an object, which has no namespace if it is cluster-wide.
func NewKey(kind schema.GroupKind, namespace, name string) Key { return Key{kind, namespace, name} }

// CoreKey is NewKey for a kind of the core group.
func CoreKey(kind, namespace, name string) Key {
	return Key{schema.GroupKind{Kind: kind}, namespace, name}
}

// KeyOf puts an object that names no namespace into the given one, unless it is known to be cluster-wide.
func KeyOf(object *manifest.Object, namespace string) Key {
	key := Key{object.GVK.GroupKind(), cmp.Or(object.Namespace, namespace), object.Name}
	if builtIn, found := kube.LookupBuiltIn(object.GVK); found && !builtIn.Namespaced {
		key.Namespace = ""
	}
	return key
}

// Object is what findings call the object.
func (k Key) Object() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.Namespace, Name: k.Name}
}

func (k Key) String() string { return k.Object().String() }
