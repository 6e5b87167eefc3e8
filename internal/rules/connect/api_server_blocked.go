package connect

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/rules"
)

var apiServerBlocked = finding.Define(finding.Entry{
	Code:    "api-server-blocked",
	Summary: "A network policy keeps pods from the API server, although they have rights there.",
	Explanation: `A binding shows that the pods are meant to use the Kubernetes API. Their requests time out, and most controllers ` +
		`then crash. A policy sees the API server's own address and port, often 6443, and not those of Service default/kubernetes. ` +
		`Cilium does not apply an ipBlock to nodes. It is a warning if other workloads share the service account.`,
	Advice: "Allow egress to the addresses and port that `kubectl get endpointslice kubernetes -n default` shows.",
})

func init() {
	Rules.Add(rule{
		Code: apiServerBlocked, Stage: finding.Connect, For: workloadKinds, Check: reportBlocked(toAPIServer), Reads: apiClientReads(),
	})
}

var tokenAccountRead = rules.Read{Kind: cluster.KindFor[corev1.ServiceAccount](), IfUnread: rules.NoGap}

func apiClientReads() []rules.Read {
	return slices.Concat(networkReads(), rules.AccessReads(), []rules.Read{tokenAccountRead})
}

func toAPIServer(v *rules.View, s *Subject) []connection {
	w := s.sendingWorkload(v)
	if w == nil || !hasPolicies(v, s.ID.Namespace) || !hasToken(v, w) {
		return nil
	}
	granting := grantingBinding(v, w)
	if granting.Name == "" {
		return nil
	}
	n := s.network(v)
	from := n.partyOf(v, w)
	c := connection{from: ownPods, to: "the API server", because: ", although " + granting.String() + " gives them rights"}
	service := types.NamespacedName{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
	for _, server := range n.apiServer {
		for _, port := range n.apiPorts {
			c.attempts = append(c.attempts, attempt{from, party{Endpoint: server}, port, corev1.ProtocolTCP, service})
		}
	}
	// Amazon's agent judges a connection before the Service's address is replaced.
	if own := cluster.Get[corev1.Service](v, service.Namespace, service.Name); own != nil && n.plugin.Name == awsPlugin {
		to := party{Endpoint: netpol.Endpoint{Place: netpol.Outside, IsAPIServer: true, Addresses: netpol.Ranges(own.Spec.ClusterIP)}}
		c.attempts = append(c.attempts, attempt{from, to, 443, corev1.ProtocolTCP, service})
	}
	all, _ := s.Workloads(v, s.ID.Namespace)
	isShared := w.Account() == "default" || slices.ContainsFunc(all, func(other *Workload) bool {
		return other.ID != w.ID && other.Account() == w.Account() && !rules.Finishes(other.ID)
	})
	c.isNeeded = !isShared && !s.runsToday(v, w)
	return []connection{c}
}

func hasToken(v *rules.View, w *Workload) bool {
	mounts := w.Pod.Spec.AutomountServiceAccountToken
	if account := cluster.Get[corev1.ServiceAccount](v, w.ID.Namespace, w.Account()); mounts == nil && account != nil {
		mounts = account.AutomountServiceAccountToken
	}
	return ptr.Deref(mounts, true) || slices.ContainsFunc(w.Pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Projected != nil && slices.ContainsFunc(volume.Projected.Sources, func(source corev1.VolumeProjection) bool {
			return source.ServiceAccountToken != nil && source.ServiceAccountToken.Audience == ""
		})
	})
}

// grantsByAccount has, for each service account by namespace and name, the first binding that gives it rights in the API.
type grantsByAccount map[[2]string]cluster.ID

// grantingBinding returns the zero ID for pods whose account no binding names.
func grantingBinding(v *rules.View, w *Workload) cluster.ID {
	account := [2]string{w.ID.Namespace, w.Account()}
	planned := rules.Memo(v, "planned", func() grantsByAccount { return indexGrants(v, v.Authorizer().Planned) })
	installed := func(kind schema.GroupKind, namespace string) cluster.ID {
		return rules.Memo(v, cluster.ID{GroupKind: kind, Namespace: namespace}, func() grantsByAccount {
			bindings, _ := v.List(kind, namespace)
			return indexGrants(v, bindings)
		})[account]
	}
	return cmp.Or(planned[account], installed(cluster.KindFor[rbacv1.RoleBinding](), w.ID.Namespace),
		installed(cluster.KindFor[rbacv1.ClusterRoleBinding](), ""))
}

// indexGrants takes bindings, and the roles of hooks, which the cluster no longer has.
func indexGrants(v *rules.View, objects []kube.Object) grantsByAccount {
	index, roles := grantsByAccount{}, map[cluster.ID]kube.Object{}
	for _, object := range objects {
		roles[cluster.IDOf(object)] = object
	}
	for _, object := range objects {
		var subjects []rbacv1.Subject
		var ref rbacv1.RoleRef
		id := cluster.IDOf(object)
		switch b := object.(type) {
		case *rbacv1.RoleBinding:
			subjects, ref = b.Subjects, b.RoleRef
		case *rbacv1.ClusterRoleBinding:
			subjects, ref, id.Namespace = b.Subjects, b.RoleRef, ""
		}
		role := cluster.ID{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: ref.Kind}, Name: ref.Name}
		if ref.Kind == "Role" {
			role.Namespace = id.Namespace
		} else if ref.Kind != "ClusterRole" {
			continue
		}
		for _, subject := range subjects {
			account := [2]string{cmp.Or(subject.Namespace, id.Namespace), subject.Name}
			if subject.Kind == rbacv1.ServiceAccountKind && index[account].Name == "" &&
				givesAPIRights(role, cmp.Or(roles[role], v.Get(role.GroupKind, role.Namespace, role.Name))) {
				index[account] = id
			}
		}
	}
	return index
}

// givesAPIRights is false of a role that is empty, or that only lets pods use a security policy.
func givesAPIRights(id cluster.ID, role kube.Object) bool {
	var granted []rbacv1.PolicyRule
	switch role := role.(type) {
	case *rbacv1.Role:
		granted = role.Rules
	case *rbacv1.ClusterRole:
		if granted = role.Rules; role.AggregationRule != nil {
			return true
		}
	default:
		return !strings.HasPrefix(id.Name, "system:openshift:scc:") && !strings.HasPrefix(id.Name, "system:image-")
	}
	return !strings.HasPrefix(id.Name, "system:image-") &&
		slices.ContainsFunc(granted, func(r rbacv1.PolicyRule) bool { return !slices.Equal(r.Verbs, []string{"use"}) })
}
