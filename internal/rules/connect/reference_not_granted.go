package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var referenceNotGranted = finding.Define(finding.Entry{
	Code:    "reference-not-granted",
	Summary: "A route or a Gateway refers to another namespace, and no ReferenceGrant there allows it.",
	Explanation: `A route needs a grant for a Service in another namespace, and a Gateway needs one for a Secret. The grant lies in ` +
		`the namespace of what is referred to. Without it the controller reports RefNotPermitted, and requests are answered with 500.`,
	Advice: "Create a ReferenceGrant in the other namespace.",
})

func init() {
	Rules.Add(rule{
		Code: referenceNotGranted, Stage: finding.Connect, For: append(kinds(gatewayKind), routeKinds...), Check: checkGrants,
		Reads: routeReads(),
	})
}

func checkGrants(v *rules.View, s *Subject) {
	var refs []backendRef
	kind := serviceRead.Kind
	if g := gatewayOf(v, s.Object); g != nil {
		refs, kind = g.certificates(), tlsSecretKind
	} else if r := routeOf(v, s); r != nil && !r.isForMesh() {
		refs = r.backends()
	}
	seen := map[cluster.ID]bool{}
	for _, ref := range refs {
		to := cluster.ID{GroupKind: kind, Namespace: ref.namespace, Name: ref.name}
		if to.Namespace == s.ID.Namespace || seen[to] || mayBeGranted(v, s.ID, to) {
			continue
		}
		seen[to] = true
		found := finding.Finding{
			Severity: finding.Error, Field: fieldName(ref.namePath),
			Message: fmt.Sprintf("no ReferenceGrant in namespace %s lets the %ss of namespace %s use %s",
				to.Namespace, s.ID.Kind, s.ID.Namespace, to),
		}
		allows := fmt.Sprintf("the %ss of namespace %s to use %s", s.ID.Kind, s.ID.Namespace, to)
		found.Edit = &finding.Edit{Summary: "allow " + allows, Allows: allows, Create: []map[string]any{{
			"apiVersion": gatewayGroup + "/v1beta1", "kind": grantKind.Kind,
			"metadata": map[string]any{"namespace": to.Namespace, "name": objectName(to.Name, "from", s.ID.Namespace, s.ID.Kind+"s")},
			"spec": map[string]any{
				"from": []any{map[string]any{"group": s.ID.Group, "kind": s.ID.Kind, "namespace": s.ID.Namespace}},
				"to":   []any{map[string]any{"group": to.Group, "kind": to.Kind, "name": to.Name}},
			},
		}}}
		v.Add(found)
	}
}

// isForMesh is true of a route whose parents are all Services. It needs no grants.
func (r *route) isForMesh() bool {
	for i := range r.Spec.ParentRefs {
		if r.parent(i).Kind != serviceRead.Kind.Kind {
			return false
		}
	}
	return true
}

func mayBeGranted(v *rules.View, from, to cluster.ID) bool {
	grants, complete := v.List(grantKind, to.Namespace)
	if !complete || v.MayExist(cluster.ID{GroupKind: grantKind, Namespace: to.Namespace}) {
		return true
	}
	return slices.ContainsFunc(grants, func(object kube.Object) bool {
		var grant struct {
			Spec struct{ From, To []gatewayRef }
		}
		return !readCustom(object, &grant) || slices.ContainsFunc(grant.Spec.From, func(ref gatewayRef) bool {
			return ref.id(schema.GroupKind{}, "") == cluster.ID{GroupKind: from.GroupKind, Namespace: from.Namespace}
		}) && slices.ContainsFunc(grant.Spec.To, func(ref gatewayRef) bool {
			return ref.id(schema.GroupKind{}, "").GroupKind == to.GroupKind && (ref.Name == "" || ref.Name == to.Name)
		})
	})
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// objectName joins words into the name of a new object.
func objectName(words ...string) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.Join(words, "-")), "-")
	return strings.Trim(name[:min(len(name), 200)], "-")
}
