package scc

import (
	"cmp"
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"github.com/willrun/willrun/internal/cluster"
)

// RolePrefix, with a constraint's name after it, names the ClusterRole that grants the constraint.
const RolePrefix = "system:openshift:scc:"

// Grant is the rule that lets its holder use a constraint.
func Grant(name string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{Kind.Group}, Resources: []string{Resource}, ResourceNames: []string{name}, Verbs: []string{"use"}}
}

// roles serves a cluster's RBAC objects to Kubernetes' authorizer. A dump or a hand-written snapshot
// is given the roles and the binding that every OpenShift has.
type roles struct {
	cluster *cluster.Cluster
	// unseen says why a role or a binding may exist without being held.
	unseen string
}

// mayUse follows ConstraintAppliesTo.
func (r *roles) mayUse(ctx context.Context, c *constraint, who user.Info, namespace string) bool {
	if slices.Contains(c.Users, who.GetName()) || slices.ContainsFunc(who.GetGroups(), func(group string) bool { return slices.Contains(c.Groups, group) }) {
		return true
	}
	// Its error only lists roles that do not exist.
	decision, _, _ := rbac.New(r, r, r, r).Authorize(ctx, authorizer.AttributesRecord{
		User: who, Verb: "use", Namespace: namespace, APIGroup: Kind.Group, Resource: Resource, Name: c.Name, ResourceRequest: true,
	})
	return decision == authorizer.DecisionAllow
}

func (r *roles) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	if role := cluster.Get[rbacv1.Role](r.cluster, namespace, name); role != nil {
		return role, nil
	}
	r.unseen = cmp.Or(r.unseen, r.cluster.Unlisted(cluster.KindFor[rbacv1.Role](), namespace))
	return &rbacv1.Role{}, nil
}

func (r *roles) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	if role := cluster.Get[rbacv1.ClusterRole](r.cluster, "", name); role != nil {
		return r.aggregated(role), nil
	}
	if granted, isGrant := strings.CutPrefix(name, RolePrefix); isGrant && !r.cluster.Fetches() && slices.Contains(standard, granted) {
		return &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{Grant(granted)}}, nil
	}
	if all := []string{"*"}; name == "cluster-admin" {
		return &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}}}, nil
	}
	r.unseen = cmp.Or(r.unseen, r.cluster.Unlisted(cluster.KindFor[rbacv1.ClusterRole](), ""))
	return &rbacv1.ClusterRole{}, nil
}

// aggregated adds what the aggregation controller will, once the input's roles exist.
func (r *roles) aggregated(role *rbacv1.ClusterRole) *rbacv1.ClusterRole {
	if role.AggregationRule == nil {
		return role
	}
	whole := &rbacv1.ClusterRole{Rules: slices.Clone(role.Rules)}
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, part := range cluster.List[rbacv1.ClusterRole](r.cluster, "") {
			if err == nil && selector.Matches(labels.Set(part.Labels)) {
				whole.Rules = append(whole.Rules, part.Rules...)
			}
		}
	}
	return whole
}

func (r *roles) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	bindings := cluster.List[rbacv1.RoleBinding](r.cluster, namespace)
	r.unseen = cmp.Or(r.unseen, r.cluster.Unlisted(cluster.KindFor[rbacv1.RoleBinding](), namespace))
	return bindings, nil
}

func (r *roles) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	const everyones = RolePrefix + "restricted-v2"
	bindings := cluster.List[rbacv1.ClusterRoleBinding](r.cluster, "")
	r.unseen = cmp.Or(r.unseen, r.cluster.Unlisted(cluster.KindFor[rbacv1.ClusterRoleBinding](), ""))
	if !r.cluster.Fetches() && cluster.Get[rbacv1.ClusterRoleBinding](r.cluster, "", everyones) == nil {
		bindings = append(bindings, &rbacv1.ClusterRoleBinding{
			RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: everyones},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}},
		})
	}
	return bindings, nil
}
