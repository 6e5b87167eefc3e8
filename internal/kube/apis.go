package kube

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	kubeversion "k8s.io/apimachinery/pkg/version"
)

// API is one version of one kind, as discovery lists it.
type API struct {
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
}

// GroupVersionResource returns the API's resource with its group and version.
func (a API) GroupVersionResource() schema.GroupVersionResource {
	return a.GroupVersion().WithResource(a.Resource)
}

// BuiltIn is an API of Kubernetes itself, with the minor releases that have it.
type BuiltIn struct {
	API
	Introduced uint
	// Removed is the first release without it, or 0.
	Removed uint
}

// ExistsIn reports whether a release has the API, switched on or not.
func (b BuiltIn) ExistsIn(release *version.Version) bool {
	return release.Minor() >= b.Introduced && (b.Removed == 0 || release.Minor() < b.Removed)
}

// OnByDefault is false for alpha APIs, and for beta APIs that were new in 1.24 or later.
func (b BuiltIn) OnByDefault() bool {
	if strings.Contains(b.Version, "beta") {
		// The API server's own flow control could not do without its last beta.
		return b.Introduced < 24 || b.Group == "flowcontrol.apiserver.k8s.io"
	}
	return !strings.Contains(b.Version, "alpha")
}

var clusterScoped = sets.New(
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule",
	"FlowSchema", "IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
	"PriorityLevelConfiguration", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass", "ServiceCIDR",
	"StorageClass", "StorageVersionMigration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
)

// deletedTypes were served by releases that willrun supports, but their Go types are gone.
var deletedTypes = []BuiltIn{
	builtIn(schema.GroupVersionKind{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}, 10, 25),
	builtIn(schema.GroupVersionKind{Group: "extensions", Version: "v1beta1", Kind: "PodSecurityPolicy"}, 3, 16),
	builtIn(schema.GroupVersionKind{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}, 8, 25),
	builtIn(schema.GroupVersionKind{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}, 12, 26),
}

func builtIn(kind schema.GroupVersionKind, introduced, removed int) BuiltIn {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	api := API{GroupVersionKind: kind, Resource: plural.Resource, Namespaced: !clusterScoped.Has(kind.Kind)}
	return BuiltIn{API: api, Introduced: uint(introduced), Removed: uint(removed)}
}

// builtIns holds the versions of each kind, the preferred first.
var builtIns = sync.OnceValue(func() map[schema.GroupKind][]BuiltIn {
	all := slices.Clone(deletedTypes)
	for kind, goType := range Scheme.AllKnownTypes() {
		object, hasMetadata := reflect.New(goType).Interface().(Object)
		hasList := Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if !hasMetadata || !hasList || kind.Version == runtime.APIVersionInternal {
			continue
		}
		var introduced, removed int
		if lifecycle, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, introduced = lifecycle.APILifecycleIntroduced()
		}
		if lifecycle, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, removed = lifecycle.APILifecycleRemoved()
		}
		all = append(all, builtIn(kind, introduced, removed))
	}
	slices.SortFunc(all, func(a, b BuiltIn) int { return kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	byKind := map[schema.GroupKind][]BuiltIn{}
	for _, api := range all {
		byKind[api.GroupKind()] = append(byKind[api.GroupKind()], api)
	}
	return byKind
})

// BuiltInVersions returns every version that a built-in kind has had, the preferred first.
func BuiltInVersions(kind schema.GroupKind) []BuiltIn { return builtIns()[kind] }

// LookupBuiltIn returns one version of a built-in kind.
func LookupBuiltIn(kind schema.GroupVersionKind) (BuiltIn, bool) {
	for _, api := range BuiltInVersions(kind.GroupKind()) {
		if api.Version == kind.Version {
			return api, true
		}
	}
	return BuiltIn{}, false
}

// IsTyped reports whether a kind is built in and still has a Go type.
func IsTyped(kind schema.GroupVersionKind) bool {
	_, found := LookupBuiltIn(kind)
	return found && Scheme.Recognizes(kind)
}

// IsBuiltInGroup reports whether only Kubernetes itself can serve kinds of the group.
func IsBuiltInGroup(group string) bool { return Scheme.IsGroupRegistered(group) }

// DefaultAPIs returns what an API server of a release serves when nothing is switched on or off.
func DefaultAPIs(release *version.Version) []API {
	var served []API
	for _, versions := range builtIns() {
		for _, api := range versions {
			if api.ExistsIn(release) && api.OnByDefault() {
				served = append(served, api.API)
			}
		}
	}
	return served
}

// ToPreferred converts a built-in object to the newest version of its kind. Any other is returned as it is.
func ToPreferred(object Object) (Object, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	if !IsTyped(kind) {
		return object, nil
	}
	preferred := BuiltInVersions(kind.GroupKind())[0].GroupVersion()
	if kind.GroupVersion() == preferred {
		return object, nil
	}
	return ToVersion(object, preferred)
}
