package connect

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var (
	roleKind           = cluster.KindFor[rbacv1.Role]()
	clusterRoleKind    = cluster.KindFor[rbacv1.ClusterRole]()
	serviceAccountKind = cluster.KindFor[corev1.ServiceAccount]()
	bindingKinds       = kinds(cluster.KindFor[rbacv1.RoleBinding](), cluster.KindFor[rbacv1.ClusterRoleBinding]())
)

// binding is a RoleBinding or a ClusterRoleBinding.
type binding struct {
	role cluster.ID
	// accounts has an entry for each subject. It is empty for a user or a group.
	accounts []cluster.ID
}

func bindingOf(object kube.Object) (b binding) {
	var role rbacv1.RoleRef
	var subjects []rbacv1.Subject
	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		role, subjects = object.RoleRef, object.Subjects
	case *rbacv1.ClusterRoleBinding:
		role, subjects = object.RoleRef, object.Subjects
	}
	b.role = cluster.ID{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: role.Kind}, Name: role.Name}
	if b.role.GroupKind == roleKind {
		b.role.Namespace = object.GetNamespace()
	}
	b.accounts = make([]cluster.ID, len(subjects))
	for i, subject := range subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			b.accounts[i] = accountID(cmp.Or(subject.Namespace, object.GetNamespace()), subject.Name)
		}
	}
	return b
}

func accountID(namespace, name string) cluster.ID {
	return cluster.ID{GroupKind: serviceAccountKind, Namespace: namespace, Name: name}
}

// bound holds the roles and the accounts that the input's bindings name.
type bound map[cluster.ID]bool

func (in *Install) bound(v *rules.View) bound {
	return rules.Memo(v, "bound", func() bound {
		named := bound{}
		for id, sent := range in.Brought {
			if id.GroupKind != bindingKinds[0] && id.GroupKind != bindingKinds[1] {
				continue
			}
			// Admission has reported one that cannot be decoded.
			if object, _, err := kube.Decode(sent.Written.GVK, sent.Written.JSON); err == nil {
				object.SetNamespace(id.Namespace)
				b := bindingOf(object)
				for _, id := range append(b.accounts, b.role) {
					named[id] = true
				}
			}
		}
		return named
	})
}

// userOf returns a workload that runs as an account, or nil. The rule declares workloadReads.
func (in *Install) userOf(v *rules.View, account cluster.ID) (user *Workload, complete bool) {
	if account.Namespace == "" {
		return nil, true
	}
	all, complete := in.Workloads(v, account.Namespace)
	for _, w := range all {
		if w.Account() == account.Name {
			return w, complete
		}
	}
	return nil, complete
}
