package admission

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
)

// backend says why nothing answers for a webhook, or "" if something may. A backend is coming if the
// input has brought its Service by now.
func (r *review) backend(h hook) (absent string, coming bool) {
	reference := h.GetClientConfig().Service
	if reference == nil {
		return "", false
	}
	name := reference.Namespace + "/" + reference.Name
	services := cluster.KindFor[corev1.Service]()
	service := cluster.Get[corev1.Service](r.cluster, reference.Namespace, reference.Name)
	switch {
	case service == nil && r.cluster.Unlisted(services, reference.Namespace) != "":
		return "", false
	case service == nil:
		return fmt.Sprintf("Service %s does not exist", name), false
	case r.Installing(services, reference.Namespace, reference.Name):
		return "", true
	case service.Spec.Type == corev1.ServiceTypeExternalName || r.mayHaveEndpoints(service):
		return "", false
	default:
		return fmt.Sprintf("Service %s has no ready endpoint", name), false
	}
}

// mayHaveEndpoints takes the most direct evidence that the cluster holds.
func (r *review) mayHaveEndpoints(service *corev1.Service) bool {
	sliced := false
	for _, slice := range cluster.List[discoveryv1.EndpointSlice](r.cluster, service.Namespace) {
		if slice.Labels[discoveryv1.LabelServiceName] != service.Name {
			continue
		}
		sliced = true
		if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready }) {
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
	// Someone who writes a Deployment into a snapshot means that it runs.
	return !selectsAny && r.cluster.HandWritten && slices.ContainsFunc(cluster.List[appsv1.Deployment](r.cluster, service.Namespace), func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas > 0 && selector.Matches(labels.Set(d.Spec.Template.Labels))
	})
}
