package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// ID is what makes two objects the same one.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// IDOf returns an object's ID.
func IDOf(object kube.Object) ID {
	return ID{kube.KindOf(object), object.GetNamespace(), object.GetName()}
}

// Object names it as a finding does.
func (id ID) Object() finding.Object {
	return finding.Object{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
}

func (id ID) String() string { return id.Object().String() }
