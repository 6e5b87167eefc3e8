package admission

import (
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// backend says why nothing answers for a webhook, or "" if something may. A backend is coming if the
// input has brought its Service by now.
func (r *review) backend(reference *registrationv1.ServiceReference) (absent string, coming bool) {
	if reference == nil {
		return "", false
	}
	name := reference.Namespace + "/" + reference.Name
	services := cluster.KindFor[corev1.Service]()
	service := cluster.Get[corev1.Service](r.cluster, reference.Namespace, reference.Name)
	switch {
	case service == nil && (r.cluster.Unlisted(services, reference.Namespace) != "" || r.dumpIsOfOtherNamespaces()):
		return "", false
	case service == nil:
		return fmt.Sprintf("Service %s does not exist", name), false
	case r.Installing(services, reference.Namespace, reference.Name) && r.createsNamespace(reference.Namespace):
		return fmt.Sprintf("Service %s cannot exist before its namespace does", name), false
	case r.Installing(services, reference.Namespace, reference.Name):
		return "", true
	case service.Spec.Type == corev1.ServiceTypeExternalName || r.mayHaveEndpoints(service):
		return "", false
	default:
		return fmt.Sprintf("Service %s has no ready endpoint", name), false
	}
}

// createsNamespace reports whether the request is for a missing Namespace, whose objects the simulation has stored all the same.
func (r *review) createsNamespace(name string) bool {
	namespaces := cluster.KindFor[corev1.Namespace]()
	return r.api.GroupKind() == namespaces && r.attributes.GetName() == name && r.missingNamespaces.Has(name) &&
		r.cluster.MayAppear(namespaces, "", name) == ""
}

// dumpIsOfOtherNamespaces goes by the one Service that a dump of all namespaces has.
func (r *review) dumpIsOfOtherNamespaces() bool {
	return !r.cluster.HandWritten && !r.cluster.Fetches() && cluster.Get[corev1.Service](r.cluster, "default", "kubernetes") == nil
}

// checkConversion looks at the webhook through which an object must pass to be stored in another version.
func (r *review) checkConversion() {
	if kube.IsBuiltInGroup(r.api.Group) {
		return
	}
	definition := r.cluster.Definition(r.api.GroupKind())
	if definition == nil || definition.Spec.Conversion == nil {
		return
	}
	if webhook := definition.Spec.Conversion.Webhook; webhook == nil || webhook.ClientConfig == nil {
		return
	}
	if stored, _ := apihelpers.GetCRDStorageVersion(definition); stored == r.api.Version {
		return
	}
	name, absent := "the conversion webhook of "+definition.Name, ""
	if service := definition.Spec.Conversion.Webhook.ClientConfig.Service; service != nil {
		absent, _ = r.backend(&registrationv1.ServiceReference{Namespace: service.Namespace, Name: service.Name})
	}
	if absent == "" {
		r.Gaps = append(r.Gaps, finding.Gap{
			Code: finding.WebhookNotCalled, Subject: finding.Object{Kind: "CustomResourceDefinition", Name: definition.Name},
			What: name, Why: "it is not called",
		})
		return
	}
	r.refuse(finding.WebhookUnreachable, "apiVersion", "%s has no backend: %s", name, absent)
	r.advise("Bring its backend up first, or write the object in the version that is stored.")
}

func mayBeReady(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready }

// mayHaveEndpoints takes the most direct evidence that the cluster holds.
func (r *review) mayHaveEndpoints(service *corev1.Service) bool {
	sliced := false
	for _, slice := range cluster.List[discoveryv1.EndpointSlice](r.cluster, service.Namespace) {
		if slice.Labels[discoveryv1.LabelServiceName] != service.Name {
			continue
		}
		sliced = true
		if slices.ContainsFunc(slice.Endpoints, mayBeReady) {
			return true
		}
	}
	if sliced {
		return false
	}
	//nolint:staticcheck // Dumps of older clusters have Endpoints.
	if endpoints := cluster.Get[corev1.Endpoints](r.cluster, service.Namespace, service.Name); endpoints != nil {
		return slices.ContainsFunc(endpoints.Subsets, func(subset corev1.EndpointSubset) bool { return len(subset.Addresses) > 0 })
	}
	if len(service.Spec.Selector) == 0 {
		return r.cluster.Unlisted(cluster.KindFor[discoveryv1.EndpointSlice](), service.Namespace) != ""
	}
	return r.cluster.Unlisted(cluster.KindFor[corev1.Pod](), service.Namespace) != "" || r.selectsLivePod(service)
}

func (r *review) selectsLivePod(service *corev1.Service) bool {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	selectsAny := false
	for _, pod := range cluster.List[corev1.Pod](r.cluster, service.Namespace) {
		if !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		selectsAny = true
		unready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status != corev1.ConditionTrue
		})
		if !unready && (pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == "") {
			return true
		}
	}
	if selectsAny || !r.cluster.HandWritten {
		return false
	}
	// Someone who writes a Deployment into a snapshot means that it runs.
	return slices.ContainsFunc(cluster.List[appsv1.Deployment](r.cluster, service.Namespace), func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas > 0 && selector.Matches(labels.Set(d.Spec.Template.Labels))
	})
}
