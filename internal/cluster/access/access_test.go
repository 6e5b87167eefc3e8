package access_test

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/kube"
)

func clusterRole(name, resource string, labels map[string]string) *rbacv1.ClusterRole {
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{"create"}}
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Rules: []rbacv1.PolicyRule{rule}}
}

func binding(namespace, role string, subject rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "b"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{subject},
	}
}

func group(name string) rbacv1.Subject { return rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name} }

var account = rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "shop", Name: "setup"}

func request(verbAndResource string) access.Request {
	verb, resource, _ := strings.Cut(verbAndResource, " ")
	return access.Request{User: access.ServiceAccount("shop", "setup"), Verb: verb, Resource: resource, Namespace: "shop"}
}

func TestAllows(t *testing.T) {
	type objects = []kube.Object
	bound := func(role string) objects { return objects{binding("shop", role, account)} }
	toGroup := func(name string) objects { return objects{binding("shop", "edit", group(name))} }
	toView := map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true"}
	for _, test := range []struct {
		name          string
		held, planned objects
		asks          string
		want          bool
	}{
		{"no binding", nil, nil, "create secrets", false},
		{"an installed role", objects{clusterRole("r", "secrets", nil)}, bound("r"), "create secrets", true},
		{"an installed binding", bound("r"), objects{clusterRole("r", "secrets", nil)}, "create secrets", true},
		{"a role that does not exist", nil, bound("r"), "create secrets", false},
		{"a planned role replaces", append(bound("r"), clusterRole("r", "secrets", nil)), objects{clusterRole("r", "pods", nil)},
			"create secrets", false},
		{"a planned binding replaces", bound("edit"), bound("view"), "create secrets", false},
		{"another namespace", objects{binding("other", "edit", account)}, nil, "create secrets", false},
		{"the namespace's accounts", toGroup("system:serviceaccounts:shop"), nil, "create secrets", true},
		{"another namespace's accounts", toGroup("system:serviceaccounts:other"), nil, "create secrets", false},
		{"all users", toGroup("system:authenticated"), nil, "create secrets", true},
		{"cluster-admin", nil, bound("cluster-admin"), "create widgets", true},
		{"admin takes in edit", nil, bound("admin"), "create secrets", true},
		{"admin is not cluster-admin", nil, bound("admin"), "create resourcequotas", false},
		{"view", nil, bound("view"), "get secrets", false},
		{"aggregation through two roles", objects{clusterRole("r", "widgets", toView)}, bound("admin"), "create widgets", true},
		{"a changed built-in role", objects{clusterRole("edit", "pods", nil)}, bound("edit"), "create secrets", false},
	} {
		c := cluster.New("test")
		for _, object := range test.held {
			c.Put(object)
		}
		authorizer := &access.Authorizer{Cluster: c, Planned: test.planned}
		if got := authorizer.Allows(t.Context(), request(test.asks)); got != test.want || authorizer.Unread != "" {
			t.Errorf("%s: allowed is %t, want %t; unread: %q", test.name, got, test.want, authorizer.Unread)
		}
	}
}

func TestOnlyPlannedBindings(t *testing.T) {
	c := cluster.New("test")
	c.Put(binding("shop", "edit", account))
	if (&access.Authorizer{Cluster: c, OnlyPlannedBindings: true}).Allows(t.Context(), request("create secrets")) {
		t.Error("an installed binding counts")
	}
}

func TestAnUnreadRoleIsTold(t *testing.T) {
	c := cluster.New("test")
	c.Unlisted = func(schema.GroupKind, string) string { return "left out" }
	authorizer := &access.Authorizer{Cluster: c, Planned: []kube.Object{binding("shop", "r", account)}, OnlyPlannedBindings: true}
	if authorizer.Allows(t.Context(), request("create secrets")) || authorizer.Unread != "left out" {
		t.Errorf("unread: %q", authorizer.Unread)
	}
}
