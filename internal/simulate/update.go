package simulate

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// updateOf returns what an apply makes of an object that exists, and the old one in the same version.
//
// A real apply removes the fields that the installer set before and no longer sets, and keeps everyone
// else's. A snapshot does not say who set what. So the input replaces the object, and what the API server
// and other parties are known to set is carried over.
func updateOf(written *manifest.Object, wanted, held kube.Object) (updated, old kube.Object, err error) {
	if kube.IsTyped(written.GVK) {
		if old, err = kube.ToVersion(held, written.GVK.GroupVersion()); err != nil {
			return nil, nil, err
		}
	} else {
		old = held.DeepCopyObject().(kube.Object)
		old.GetObjectKind().SetGroupVersionKind(written.GVK)
	}
	if _, isPod := old.(*corev1.Pod); isPod {
		// What cannot be merged, such as a container without a name, is left for validation to explain.
		if updated, err := patched(written, old); err == nil {
			return updated, old, nil
		}
	}
	wanted.SetLabels(kube.Merged(old.GetLabels(), wanted.GetLabels()))
	wanted.SetAnnotations(kube.Merged(old.GetAnnotations(), wanted.GetAnnotations()))
	if len(wanted.GetFinalizers()) == 0 {
		wanted.SetFinalizers(old.GetFinalizers())
	}
	carryOver(wanted, old, func(path string) bool { return gjson.GetBytes(written.JSON, path).Type == gjson.Null })
	return wanted, old, nil
}

// patched lays the input over a pod, to which admission has added too much to list.
func patched(written *manifest.Object, old kube.Object) (kube.Object, error) {
	data, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	if data, err = strategicpatch.StrategicMergePatch(data, written.JSON, old); err != nil {
		return nil, err
	}
	updated, _, err := kube.Decode(written.GVK, data)
	if err != nil {
		return nil, err
	}
	updated.SetNamespace(old.GetNamespace())
	return updated, nil
}

func carryOver(wanted, held kube.Object, omits func(path string) bool) {
	switch wanted := wanted.(type) {
	case *appsv1.Deployment:
		old := held.(*appsv1.Deployment)
		carryRestart(&wanted.Spec.Template, old.Spec.Template)
		if omits("spec.replicas") { // An autoscaler's count stays.
			wanted.Spec.Replicas = old.Spec.Replicas
		}
	case *appsv1.StatefulSet:
		old := held.(*appsv1.StatefulSet)
		carryRestart(&wanted.Spec.Template, old.Spec.Template)
		if omits("spec.replicas") {
			wanted.Spec.Replicas = old.Spec.Replicas
		}
	case *appsv1.DaemonSet:
		carryRestart(&wanted.Spec.Template, held.(*appsv1.DaemonSet).Spec.Template)
	case *batchv1.Job:
		old := held.(*batchv1.Job)
		if old.Spec.Selector == nil { // It was written by hand.
			old.Spec.Template.Labels = kube.Merged(workload.GeneratedJobLabels(old), old.Spec.Template.Labels)
			old.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(old.UID)}}
		}
		wanted.Spec.Selector = cmp.Or(wanted.Spec.Selector, old.Spec.Selector)
		wanted.Spec.Template.Labels = kube.Merged(old.Spec.Template.Labels, wanted.Spec.Template.Labels)
	case *corev1.Service:
		carryAllocations(&wanted.Spec, held.(*corev1.Service).Spec)
	case *corev1.PersistentVolumeClaim:
		old := held.(*corev1.PersistentVolumeClaim)
		wanted.Spec.VolumeName = cmp.Or(wanted.Spec.VolumeName, old.Spec.VolumeName)
		wanted.Spec.StorageClassName = cmp.Or(wanted.Spec.StorageClassName, old.Spec.StorageClassName)
	case *corev1.PersistentVolume:
		wanted.Spec.ClaimRef = cmp.Or(held.(*corev1.PersistentVolume).Spec.ClaimRef, wanted.Spec.ClaimRef)
	case *corev1.Secret: // A chart often ships it empty, for its operator to fill.
		if old := held.(*corev1.Secret); len(wanted.Data)+len(wanted.StringData) == 0 && !ptr.Deref(old.Immutable, false) {
			wanted.Data = old.Data
		}
	case *corev1.ConfigMap:
		if old := held.(*corev1.ConfigMap); len(wanted.Data) == 0 && !ptr.Deref(old.Immutable, false) {
			wanted.Data = old.Data
		}
	}
}

// carryRestart keeps the mark of `kubectl rollout restart`, whose loss would look like a new template.
func carryRestart(wanted *corev1.PodTemplateSpec, old corev1.PodTemplateSpec) {
	const restartedAt = "kubectl.kubernetes.io/restartedAt"
	if at, restarted := old.Annotations[restartedAt]; restarted {
		wanted.Annotations = kube.Merged(map[string]string{restartedAt: at}, wanted.Annotations)
	}
}

// carryAllocations follows the Service registry's patchAllocatedValues.
func carryAllocations(wanted *corev1.ServiceSpec, old corev1.ServiceSpec) {
	if wanted.Type == corev1.ServiceTypeExternalName {
		return
	}
	if len(old.ClusterIPs) == 0 && old.ClusterIP != "" {
		old.ClusterIPs = []string{old.ClusterIP}
	}
	if wanted.ClusterIP = cmp.Or(wanted.ClusterIP, old.ClusterIP); wanted.ClusterIP == old.ClusterIP && len(wanted.ClusterIPs) == 0 {
		wanted.ClusterIPs = old.ClusterIPs
	}
	if len(wanted.IPFamilies) == 0 {
		wanted.IPFamilies = old.IPFamilies
	}
	wanted.IPFamilyPolicy = cmp.Or(wanted.IPFamilyPolicy, old.IPFamilyPolicy)
	if wanted.Type == corev1.ServiceTypeClusterIP {
		return
	}
	if wanted.Type == old.Type && wanted.ExternalTrafficPolicy == old.ExternalTrafficPolicy {
		wanted.HealthCheckNodePort = cmp.Or(wanted.HealthCheckNodePort, old.HealthCheckNodePort)
		wanted.LoadBalancerClass = cmp.Or(wanted.LoadBalancerClass, old.LoadBalancerClass)
	}
	allocated := map[string]int32{}
	for _, port := range old.Ports {
		if !slices.ContainsFunc(wanted.Ports, func(other corev1.ServicePort) bool { return other.NodePort == port.NodePort }) {
			allocated[port.Name] = port.NodePort
		}
	}
	for i, port := range wanted.Ports {
		wanted.Ports[i].NodePort = cmp.Or(port.NodePort, allocated[port.Name])
	}
}
