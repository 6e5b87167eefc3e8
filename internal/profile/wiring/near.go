package wiring

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

func isClusterWide(kind schema.GroupKind) bool {
	return strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster"
}

// twinOf returns the kind that is most easily taken for another: Issuer and ClusterIssuer, or Secret and ConfigMap.
func twinOf(kind schema.GroupKind) schema.GroupKind {
	switch {
	case kind == secretKind:
		return configMapKind
	case kind == configMapKind:
		return secretKind
	case kind.Group == "apps" && kind.Kind == "Deployment":
		kind.Kind = "StatefulSet"
	case kind.Group == "apps":
		kind.Kind = "Deployment"
	case isClusterWide(kind):
		kind.Kind = strings.TrimPrefix(kind.Kind, "Cluster")
	default:
		kind.Kind = "Cluster" + kind.Kind
	}
	return kind
}

func (g *Graph) byName(kind schema.GroupKind) map[string][]kube.Object {
	type byNameKey schema.GroupKind
	return memo(g, byNameKey(kind), func() map[string][]kube.Object {
		index := map[string][]kube.Object{}
		for _, object := range g.list(kind, "") {
			index[object.GetName()] = append(index[object.GetName()], object)
		}
		return index
	})
}

// namesakes returns the objects of the same kind and name in other namespaces.
func (g *Graph) namesakes(id cluster.ID) []kube.Object {
	isSame := func(object kube.Object) bool { return object.GetNamespace() == id.Namespace }
	return slices.DeleteFunc(slices.Clone(g.byName(id.GroupKind)[id.Name]), isSame)
}

// peek reports whether an object is seen to exist. If it cannot be read, that is no gap.
func (g *Graph) peek(id cluster.ID) bool {
	isSame := func(object kube.Object) bool { return object.GetNamespace() == id.Namespace }
	return slices.ContainsFunc(g.byName(id.GroupKind)[id.Name], isSame)
}

// Misspelt returns the name, of an object or of what a profile makes, that a missing object's is a slip for, or "".
func (g *Graph) Misspelt(id cluster.ID) string {
	for _, object := range g.list(id.GroupKind, id.Namespace) {
		if prose.IsSlip(id.Name, object.GetName()) {
			return object.GetName()
		}
	}
	for _, made := range g.madeIn(id.GroupKind, id.Namespace).all {
		if prose.IsSlip(id.Name, made.name) {
			return made.name
		}
	}
	return ""
}

// NearMiss returns the end of a message that offers what may be meant in the place of a missing object, or "".
func (g *Graph) NearMiss(id cluster.ID) string {
	if name := g.Misspelt(id); name != "" {
		return "; did you mean " + name + "?"
	}
	twin := cluster.ID{GroupKind: twinOf(id.GroupKind), Namespace: id.Namespace, Name: id.Name}
	if holdsData(id.GroupKind) && g.peek(twin) {
		return "; there is " + twin.String()
	}
	if others := g.namesakes(id); len(others) > 0 {
		return "; there is one in namespace " + others[0].GetNamespace()
	}
	for _, made := range g.madeIn(id.GroupKind, id.Namespace).all {
		if made.by.Name == id.Name && made.name != id.Name {
			return "; " + made.by.String() + " makes " + made.name
		}
	}
	return ""
}
