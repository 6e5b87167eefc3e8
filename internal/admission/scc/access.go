package scc

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
)

// RolePrefix, with a constraint's name after it, names the ClusterRole that grants the constraint.
const RolePrefix = "system:openshift:scc:"

// Grant is the rule that lets its holder use a constraint.
func Grant(name string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: []string{Kind.Group}, Resources: []string{Resource}, ResourceNames: []string{name}, Verbs: []string{"use"},
	}
}

// newAuthorizer gives a dump or a hand-written snapshot the roles and the binding that every OpenShift has.
func newAuthorizer(c *cluster.Cluster) *access.Authorizer {
	authorizer := &access.Authorizer{Cluster: c}
	if c.Fetches() {
		return authorizer
	}
	const everyones = RolePrefix + "restricted-v2"
	authorizer.Defaults = append(authorizer.Defaults, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: everyones},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: everyones},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}},
	})
	for _, name := range standard {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: RolePrefix + name}, Rules: []rbacv1.PolicyRule{Grant(name)}}
		authorizer.Defaults = append(authorizer.Defaults, role)
	}
	return authorizer
}

// appliesTo follows ConstraintAppliesTo.
func (c *constraint) appliesTo(ctx context.Context, authorizer *access.Authorizer, who user.Info, namespace string) bool {
	isListed := func(group string) bool { return slices.Contains(c.Groups, group) }
	if slices.Contains(c.Users, who.GetName()) || slices.ContainsFunc(who.GetGroups(), isListed) {
		return true
	}
	use := access.Request{User: who, Verb: "use", Namespace: namespace, APIGroup: Kind.Group, Resource: Resource, Name: c.Name}
	return authorizer.Allows(ctx, use)
}
