package cluster

import (
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/kube"
)

// isImmutable reports whether the API server refuses a change to the free text at a path of a built-in object.
func isImmutable(object kube.Object, path []string) bool {
	switch object := object.(type) {
	case *corev1.Secret:
		return ptr.Deref(object.Immutable, false) && path[0] != "metadata"
	case *corev1.ConfigMap:
		return ptr.Deref(object.Immutable, false) && path[0] != "metadata"
	case *corev1.Pod, *batchv1.Job, *corev1.PersistentVolume, *storagev1.StorageClass, *storagev1.VolumeAttributesClass:
		return path[0] != "metadata" && !slices.Contains(path, "mountOptions")
	}
	return slices.Contains(path, "volumeClaimTemplates") && kube.KindOf(object).Kind == "StatefulSet"
}

var wholeOldSelf = regexp.MustCompile(`oldSelf($|[^.])|oldSelf\.\w+\(`)

var onlyEquality = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)

// comparedOnUpdate returns whether a rule of a custom resource's schema needs the old value at a path.
// A rule that only forbids a change of a text needs no more than to know that it differs.
func (c *Cluster) comparedOnUpdate(object kube.Object) func(path []string, differs bool) bool {
	kind := object.GetObjectKind().GroupVersionKind()
	return func(path []string, differs bool) bool {
		if kube.IsTyped(kind) {
			return false
		}
		definition := c.Definition(kind.GroupKind())
		if definition == nil {
			return false
		}
		return slices.ContainsFunc(definition.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return version.Name == kind.Version && version.Schema != nil && comparesWithOld(version.Schema.OpenAPIV3Schema, path, differs)
		})
	}
}

func comparesWithOld(schema *apiextensionsv1.JSONSchemaProps, path []string, differs bool) bool {
	if schema == nil {
		return false
	}
	for _, validation := range schema.XValidations {
		rule := validation.Rule
		if differs && schema.Type == "string" && onlyEquality.MatchString(rule) {
			continue
		}
		if strings.Contains(rule, "oldSelf") && (len(path) == 0 || wholeOldSelf.MatchString(rule) || strings.Contains(rule, path[0])) {
			return true
		}
	}
	switch {
	case schema.Items != nil:
		return comparesWithOld(schema.Items.Schema, path, differs)
	case len(path) == 0:
		return false
	case schema.AdditionalProperties != nil:
		return comparesWithOld(schema.AdditionalProperties.Schema, path[1:], differs)
	}
	property := schema.Properties[path[0]]
	return comparesWithOld(&property, path[1:], differs)
}
