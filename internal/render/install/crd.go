package install

import (
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

// CRDKind is the kind of a CustomResourceDefinition.
const CRDKind = "CustomResourceDefinition"

func IsCRD(object *manifest.Object) bool {
	return object.GVK.Kind == CRDKind && object.GVK.Group == "apiextensions.k8s.io"
}

func DefinedKind(crd *manifest.Object) schema.GroupKind {
	spec := gjson.GetBytes(crd.JSON, "spec")
	return schema.GroupKind{Group: spec.Get("group").Str, Kind: spec.Get("names.kind").Str}
}

// ConstraintKind returns the kind that Gatekeeper defines for a ConstraintTemplate. It is false for any other object.
func ConstraintKind(object *manifest.Object) (schema.GroupKind, bool) {
	if object.GVK.Kind != "ConstraintTemplate" || object.GVK.Group != "templates.gatekeeper.sh" {
		return schema.GroupKind{}, false
	}
	return schema.GroupKind{Group: "constraints.gatekeeper.sh", Kind: gjson.GetBytes(object.JSON, "spec.crd.spec.names.kind").Str}, true
}

// DefinedAPIVersions lists what the CRDs and ConstraintTemplates among the objects add to discovery.
func DefinedAPIVersions(objects []*manifest.Object) []string {
	var defined []string
	for _, object := range objects {
		if kind, isTemplate := ConstraintKind(object); isTemplate {
			defined = append(defined, kind.Group+"/v1beta1", kind.Group+"/v1beta1/"+kind.Kind)
		}
		if !IsCRD(object) {
			continue
		}
		spec := gjson.GetBytes(object.JSON, "spec")
		group, kind := spec.Get("group").Str, spec.Get("names.kind").Str
		for _, version := range spec.Get("versions").Array() {
			if version.Get("served").Bool() {
				groupVersion := group + "/" + version.Get("name").Str
				defined = append(defined, groupVersion, groupVersion+"/"+kind)
			}
		}
	}
	return defined
}
