package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Existing returns the object that a request of this name would update, or nil.
func (s *Server) Existing(kind schema.GroupKind, namespace, name string) kube.Object {
	if kind == cluster.KindFor[corev1.Namespace]() && s.missingNamespaces.Has(name) {
		return nil
	}
	return s.cluster.Get(kind, namespace, name)
}

// checkNamespace does the work of the NamespaceLifecycle plugin.
func (r *review) checkNamespace() {
	name := r.object.GetNamespace()
	if name == "" {
		return
	}
	namespace := cluster.Get[corev1.Namespace](r.cluster, "", name)
	if namespace == nil {
		r.missingNamespaces.Insert(name)
		r.cluster.FillNamespace(name)
	}
	if r.api.GroupKind() == cluster.KindFor[corev1.Pod]() {
		r.cluster.FillUnread(name)
	}
	// A controller's request follows from one of the installer's, which has said so already.
	if !isInstaller(r.attributes.GetUserInfo()) {
		return
	}
	if r.missingNamespaces.Has(name) {
		r.missing(finding.NamespaceMissing, cluster.KindFor[corev1.Namespace](), "", name, "metadata.namespace")
	} else if r.old == nil && namespace.Status.Phase == corev1.NamespaceTerminating {
		r.refuse(finding.NamespaceTerminating, "metadata.namespace", "Namespace %s is being deleted, and takes no new object", name)
	}
}

// missing reports a reference to an object that the cluster does not hold.
func (r *review) missing(code finding.Code, kind schema.GroupKind, namespace, name, field string) {
	object := finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}
	found, gaps := finding.Missing(code, object, r.cluster.MayAppear(kind, namespace, name))
	found.Field = field
	if found.Severity == finding.Error && r.Installing(kind, namespace, name) {
		found.Message = fmt.Sprintf("%s does not exist when it is needed: the input's own is refused, or comes in a later step", object)
	}
	r.Findings = append(r.Findings, found)
	r.Gaps = append(r.Gaps, gaps...)
}
