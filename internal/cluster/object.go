package cluster

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// ObjectOf names an object as a finding does.
func ObjectOf(object kube.Object) finding.Object {
	return finding.Object{Kind: kube.KindOf(object).Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}
