package access

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/component-helpers/auth/rbac/validation"
	rbacvalidation "k8s.io/kubernetes/pkg/registry/rbac/validation"

	"github.com/willrun/willrun/internal/kube"
)

// Escalation is a role or a binding that gives more than the user who writes it has.
type Escalation struct {
	Denial
	// Lacking are the rights that the user does not have. They are none for a binding whose role does not exist.
	Lacking []rbacv1.PolicyRule
	// Waiver is the request that the user would have to be allowed instead.
	Waiver Request
}

// fullAuthority is what it takes to write an aggregationRule, which can gather any right.
var fullAuthority = []rbacv1.PolicyRule{
	{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}},
	{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}},
}

// Escalates follows the policybased storage of Kubernetes' RBAC registries. It returns nil for what may be written.
// The name is that in the request's URL, which a POST lacks.
func (r *Rights) Escalates(ctx context.Context, who user.Info, object kube.Object, name string) (*Escalation, error) {
	namespace := object.GetNamespace()
	waiver := Request{User: who, Verb: "escalate", APIGroup: rbacv1.GroupName, Namespace: namespace, Name: name}
	var given []rbacv1.PolicyRule
	var bound *rbacv1.RoleRef
	switch object := object.(type) {
	case *rbacv1.Role:
		waiver.Resource, given = "roles", object.Rules
	case *rbacv1.ClusterRole:
		if waiver.Resource, given = "clusterroles", object.Rules; object.AggregationRule != nil {
			given = fullAuthority
		}
	case *rbacv1.RoleBinding:
		bound = &object.RoleRef
	case *rbacv1.ClusterRoleBinding:
		bound = &object.RoleRef
	default:
		return nil, nil
	}
	exists, unread := true, ""
	if bound != nil {
		waiver.Verb, waiver.Resource, waiver.Name = "bind", "clusterroles", bound.Name
		if bound.Kind == "Role" {
			waiver.Resource = "roles"
		}
		given, exists, unread = r.rulesOf(ctx, *bound, namespace)
	}
	own := r.heldBy(ctx, who, namespace)
	covers, lacking := validation.Covers(own.rules, given)
	if covers && exists {
		return nil, nil
	}
	denial, err := r.Denies(ctx, waiver)
	if denial == nil {
		return nil, err
	}
	for _, doubt := range []string{own.unread, unread} {
		if doubt != "" {
			denial.Doubt = doubt
		}
	}
	if compact, err := rbacvalidation.CompactRules(lacking); err == nil {
		lacking = compact
	}
	slices.SortFunc(lacking, func(a, b rbacv1.PolicyRule) int {
		return slices.Compare(slices.Concat(a.APIGroups, a.Resources, a.ResourceNames, a.NonResourceURLs, a.Verbs),
			slices.Concat(b.APIGroups, b.Resources, b.ResourceNames, b.NonResourceURLs, b.Verbs))
	})
	return &Escalation{Denial: *denial, Lacking: lacking, Waiver: waiver}, nil
}

func (r *Rights) rulesOf(ctx context.Context, ref rbacv1.RoleRef, namespace string) (_ []rbacv1.PolicyRule, exists bool, unread string) {
	source := lister{&Authorizer{Cluster: r.cluster}}
	if ref.Kind == "Role" {
		found := role[rbacv1.Role](source.Authorizer, namespace, ref.Name)
		return found.Rules, found.Name != "", source.Unread
	}
	found, _ := source.GetClusterRole(ctx, ref.Name) // It does not fail.
	exists = role[rbacv1.ClusterRole](source.Authorizer, "", ref.Name).Name != ""
	return found.Rules, exists, source.Unread
}
