// Package kube sets up Kubernetes' own libraries, and knows which built-in kinds each version serves.
package kube

import (
	"fmt"

	apiextensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	apiregistrationinstall "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/capabilities"

	// Each of these adds a group's types, defaults and conversions to the scheme.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/certificates/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	_ "k8s.io/kubernetes/pkg/apis/extensions/install"
	_ "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	_ "k8s.io/kubernetes/pkg/apis/storagemigration/install"
)

// Embedded is the Kubernetes release whose code is linked in. A test keeps it equal to go.mod's.
var Embedded = version.MajorMinor(1, 36)

// Scheme has every built-in kind, with its defaults and conversions.
var Scheme = legacyscheme.Scheme

func init() {
	apiextensionsinstall.Install(Scheme)
	apiregistrationinstall.Install(Scheme)
	// Without this, validation refuses every privileged container.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
}

// Object is a Kubernetes object: of its Go type if its kind is built in, and else unstructured.
type Object interface {
	runtime.Object
	metav1.Object
}

// KindOf returns the group and kind that an object carries, or else those of its Go type.
func KindOf(object runtime.Object) schema.GroupKind {
	if kind := object.GetObjectKind().GroupVersionKind(); kind.Kind != "" {
		return kind.GroupKind()
	}
	if kinds, _, err := Scheme.ObjectKinds(object); err == nil {
		return kinds[0].GroupKind()
	}
	return schema.GroupKind{}
}

// ToInternal converts a built-in object to the unversioned form that admission and validation work on.
func ToInternal(object runtime.Object) (Object, error) {
	return convert(object, runtime.InternalGroupVersioner)
}

// ToVersion converts a built-in object, versioned or internal, to a copy of the given version.
func ToVersion(object runtime.Object, target schema.GroupVersion) (Object, error) {
	if from := object.GetObjectKind().GroupVersionKind(); from.Version != "" && from.GroupVersion() != target {
		internal, err := ToInternal(object)
		if err != nil {
			return nil, err
		}
		object = internal
	}
	return convert(object, target)
}

func convert(object runtime.Object, target runtime.GroupVersioner) (Object, error) {
	converted, err := Scheme.ConvertToVersion(object, target)
	if err != nil {
		return nil, err
	}
	result, ok := converted.(Object)
	if !ok {
		return nil, fmt.Errorf("%T has no metadata", converted)
	}
	return result, nil
}
