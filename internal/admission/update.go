package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/kube"
)

// AdmitLocally is Admit with no dry run, for a request that the installer may not make.
func (s *Server) AdmitLocally(ctx context.Context, request Request) (Response, error) {
	return s.admitDoubting(ctx, request)
}

// Patch returns what a patch makes of an object. It is a strategic one, or with no meta a JSON merge patch.
func (s *Server) Patch(api kube.API, live kube.Object, patch []byte, meta strategicpatch.LookupPatchMeta) (kube.Object, error) {
	data, err := json.Marshal(live)
	if err == nil && meta != nil {
		data, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(data, patch, meta)
	} else if err == nil {
		data, err = jsonpatch.MergePatch(data, patch)
	}
	if err != nil {
		return nil, err
	}
	object, _, err := kube.Decode(api.GroupVersionKind, data)
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom && err == nil {
		_, err = s.customSchema(api, &Response{}).coerce(custom)
	}
	return object, err
}

// KeepAllocations does to an update of a Service what its registry does first: patchAllocatedValues, normalizeClusterIPs
// and initIPFamilies. What was allocated stays, though the update leaves it out.
func KeepAllocations(updated, held kube.Object) {
	service, isService := updated.(*corev1.Service)
	if !isService || service.Spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	wanted, old := &service.Spec, held.(*corev1.Service).Spec
	if len(old.ClusterIPs) == 0 && old.ClusterIP != "" {
		old.ClusterIPs = []string{old.ClusterIP}
	}
	if wanted.ClusterIP = cmp.Or(wanted.ClusterIP, old.ClusterIP); wanted.ClusterIP == old.ClusterIP && len(wanted.ClusterIPs) == 0 {
		wanted.ClusterIPs = old.ClusterIPs
	} else if wanted.ClusterIP != old.ClusterIP && slices.Equal(wanted.ClusterIPs, old.ClusterIPs) {
		wanted.ClusterIPs = []string{wanted.ClusterIP}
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
