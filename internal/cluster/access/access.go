// Package access answers what RBAC allows in a cluster, with Kubernetes' own authorizer.
package access

import (
	"cmp"
	"context"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Kinds are those that an Authorizer reads.
var Kinds = []schema.GroupKind{
	cluster.KindFor[rbacv1.Role](), cluster.KindFor[rbacv1.RoleBinding](),
	cluster.KindFor[rbacv1.ClusterRole](), cluster.KindFor[rbacv1.ClusterRoleBinding](),
}

// Authorizer goes by a cluster's roles and bindings, and by those that every API server makes.
type Authorizer struct {
	Cluster *cluster.Cluster
	// Planned are roles and bindings that take the place of the cluster's. Defaults count where the cluster has none of that name.
	Planned, Defaults []kube.Object
	// OnlyPlannedBindings leaves out every other binding. All roles still count.
	OnlyPlannedBindings bool
	// Unread says, after a request, why a role or a binding that it needed may exist without being held.
	Unread string
}

// Request is what a user asks to do.
type Request = authorizer.AttributesRecord

// ServiceAccount returns the user that a service account's token stands for, with all its groups.
func ServiceAccount(namespace, name string) user.Info {
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
}

// Allows reports whether a request is allowed. One without a Path is about a resource.
func (a *Authorizer) Allows(ctx context.Context, request Request) bool {
	request.ResourceRequest = request.Path == ""
	source := lister{a}
	// Its error only lists roles that do not exist.
	decision, _, _ := rbac.New(source, source, source, source).Authorize(ctx, request)
	return decision == authorizer.DecisionAllow
}

// bootstrap holds the roles and bindings that an API server makes when it starts. A dump may leave them out.
var bootstrap = sync.OnceValue(func() []kube.Object {
	objects := slices.Concat(
		pointers(bootstrappolicy.ClusterRoles()), pointers(bootstrappolicy.ClusterRoleBindings()),
		pointers(bootstrappolicy.ControllerRoles()), pointers(bootstrappolicy.ControllerRoleBindings()))
	for _, roles := range bootstrappolicy.NamespaceRoles() {
		objects = append(objects, pointers(roles)...)
	}
	for _, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		objects = append(objects, pointers(bindings)...)
	}
	return objects
})

type pointerTo[T any] interface {
	*T
	kube.Object
}

func pointers[T any, P pointerTo[T]](values []T) (objects []kube.Object) {
	for i := range values {
		objects = append(objects, P(&values[i]))
	}
	return objects
}

// byName returns the objects of one type in a namespace. Of those with the same name, it takes the first.
func byName[P kube.Object](namespace string, lists ...[]kube.Object) (objects []P) {
	seen := map[string]bool{}
	for _, object := range slices.Concat(lists...) {
		if typed, ok := object.(P); ok && object.GetNamespace() == namespace && !seen[object.GetName()] {
			seen[object.GetName()] = true
			objects = append(objects, typed)
		}
	}
	return objects
}

func list[T any, P pointerTo[T]](a *Authorizer, namespace string) []P {
	kind := cluster.KindFor[T, P]()
	held := a.Cluster.List(kind, namespace)
	a.Unread = cmp.Or(a.Unread, a.Cluster.Unlisted(kind, namespace))
	return byName[P](namespace, a.Planned, held, a.Defaults, bootstrap())
}

func bindings[T any, P pointerTo[T]](a *Authorizer, namespace string) []P {
	if a.OnlyPlannedBindings {
		return byName[P](namespace, a.Planned)
	}
	return list[T, P](a, namespace)
}

// role returns an empty role for one that does not exist.
func role[T any, P pointerTo[T]](a *Authorizer, namespace, name string) P {
	find := func(lists ...[]kube.Object) P {
		for _, object := range slices.Concat(lists...) {
			if typed, ok := object.(P); ok && object.GetNamespace() == namespace && object.GetName() == name {
				return typed
			}
		}
		return nil
	}
	if planned := find(a.Planned); planned != nil {
		return planned
	}
	if found := cmp.Or(cluster.Get[T, P](a.Cluster, namespace, name), find(a.Defaults, bootstrap())); found != nil {
		return found
	}
	a.Unread = cmp.Or(a.Unread, a.Cluster.Unlisted(cluster.KindFor[T, P](), namespace))
	return new(T)
}

// lister serves an Authorizer's objects to Kubernetes' authorizer.
type lister struct{ *Authorizer }

func (l lister) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	return role[rbacv1.Role](l.Authorizer, namespace, name), nil
}

func (l lister) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	found := role[rbacv1.ClusterRole](l.Authorizer, "", name)
	if found.AggregationRule == nil {
		return found, nil
	}
	all := list[rbacv1.ClusterRole](l.Authorizer, "")
	return &rbacv1.ClusterRole{Rules: aggregate(found, all, map[string]bool{})}, nil
}

// aggregate returns a role's rules once the aggregation controller has settled: admin takes in edit, which takes in view.
func aggregate(whole *rbacv1.ClusterRole, all []*rbacv1.ClusterRole, visited map[string]bool) []rbacv1.PolicyRule {
	visited[whole.Name] = true
	rules := slices.Clone(whole.Rules)
	if whole.AggregationRule == nil {
		return rules
	}
	for _, written := range whole.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err != nil {
			continue // Validation refuses it.
		}
		for _, part := range all {
			if !visited[part.Name] && selector.Matches(labels.Set(part.Labels)) {
				rules = append(rules, aggregate(part, all, visited)...)
			}
		}
	}
	return rules
}

func (l lister) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	return bindings[rbacv1.RoleBinding](l.Authorizer, namespace), nil
}

func (l lister) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return bindings[rbacv1.ClusterRoleBinding](l.Authorizer, ""), nil
}
