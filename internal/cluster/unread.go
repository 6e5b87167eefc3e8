package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Causes of an UnreadError. Each reads on into a list of resources.
const (
	Forbidden   = "no permission to get and list"
	NotCaptured = "the snapshot was taken without"
	Unavailable = "the API server failed to list"
)

// UnreadError says that objects may exist but cannot be had. It becomes a gap, and the work goes on.
type UnreadError struct {
	Cause string
	// Resource is a ResourceName.
	Resource string
}

func (e *UnreadError) Error() string { return e.Cause + " " + e.Resource }

// UnreadGaps returns a gap for what was read from the cluster but that its source could not give.
func (c *Cluster) UnreadGaps() []finding.Gap {
	missed := maps.Clone(c.missed)
	maps.DeleteFunc(missed, func(query Query, _ *UnreadError) bool { return c.covered(query) })
	return GapsFor(missed, decides)
}

// GapsFor puts kinds that are unread for one cause in the same namespaces into one gap.
func GapsFor(missed map[Query]*UnreadError, blocking func(schema.GroupKind) bool) []finding.Gap {
	type line struct {
		cause, namespaces string
		blocking          bool
	}
	type subject struct {
		kind   schema.GroupKind
		unread UnreadError
	}
	var subjects []subject
	namespaces := map[subject][]string{}
	for _, query := range slices.SortedFunc(maps.Keys(missed), compareQueries) {
		of := subject{query.Kind, *missed[query]}
		if namespaces[of] == nil {
			subjects = append(subjects, of)
		}
		namespaces[of] = append(namespaces[of], query.Namespace)
	}
	var lines []line
	kinds, resources := map[line][]string{}, map[line][]string{}
	for _, of := range subjects {
		key := line{of.unread.Cause, strings.Join(namespaces[of], " "), blocking(of.kind)}
		if namespaces[of][0] == "" {
			key.namespaces = ""
		}
		if kinds[key] == nil {
			lines = append(lines, key)
		}
		kinds[key], resources[key] = append(kinds[key], of.kind.Kind), append(resources[key], of.unread.Resource)
	}
	var gaps []finding.Gap
	for _, key := range lines {
		gaps = append(gaps, finding.Gap{
			Code: finding.NotRead, Subject: finding.ResourcesNamed(resources[key]...),
			What: someOf(kinds[key]),
			Why:  explainUnread(key.cause, resources[key], strings.Split(key.namespaces, " ")), Blocking: key.blocking,
		})
	}
	return gaps
}

// someOf names a few kinds. The gap's reason names them all, as resources.
func someOf(kinds []string) string {
	const most = 3
	if len(kinds) > most+1 {
		return fmt.Sprintf("%s and %d more kinds", strings.Join(kinds[:most], ", "), len(kinds)-most)
	}
	return strings.Join(kinds, ", ")
}

// ResourceName is a resource as kubectl takes it: with its group, unless Kubernetes itself serves it.
func ResourceName(group, resource string) string {
	if kube.IsBuiltInGroup(group) {
		return resource
	}
	return resource + "." + group
}

func explainUnread(cause string, resources, namespaces []string) string {
	where := " across the cluster"
	if len(namespaces) > 1 {
		where = " in namespaces " + strings.Join(namespaces, ", ")
	} else if namespaces[0] != "" {
		where = " in namespace " + namespaces[0]
	}
	return cause + " " + strings.Join(resources, ", ") + where
}

// decides reports whether objects of a kind can refuse or strand a pod that never refers to them.
func decides(kind schema.GroupKind) bool {
	isRule := HoldsRules(kind) && kind.Kind != "PolicyException"
	return isRule || slices.Contains(decidingKinds, kind) || kind == schema.GroupKind{Kind: "Node"}
}

// HoldsRules reports whether objects of a kind are rules of admission, for Kubernetes or for a policy engine.
func HoldsRules(kind schema.GroupKind) bool {
	engines := []string{"policy", "kyverno.io", "policies.kyverno.io", "policies.kubewarden.io", "policy.jspolicy.com"}
	return kind.Group == "admissionregistration.k8s.io" || IsPolicyGroup(kind.Group) || kind.Kind == "SecurityContextConstraints" ||
		slices.Contains(engines, kind.Group) && strings.HasSuffix(strings.TrimSuffix(kind.Kind, "Group"), "Policy") ||
		strings.HasSuffix(kind.Group, "kyverno.io") && kind.Kind == "PolicyException"
}

func compareQueries(a, b Query) int {
	return cmp.Or(cmp.Compare(a.Kind.Group, b.Kind.Group), cmp.Compare(a.Kind.Kind, b.Kind.Kind),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels))
}
