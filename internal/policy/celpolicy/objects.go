package celpolicy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/willrun/willrun/internal/kube"
)

// ObjectInterfaces lets admission code convert a request's object to the other versions of its kind.
func (e *Evaluator) ObjectInterfaces(request admission.Attributes) admission.ObjectInterfaces {
	kind := request.GetKind()
	equivalents := runtime.NewEquivalentResourceRegistry()
	addVersion := func(name string) {
		versioned := kind.GroupKind().WithVersion(name)
		equivalents.RegisterKindFor(versioned.GroupVersion().WithResource(request.GetResource().Resource), "", versioned)
	}
	if kube.IsTyped(kind) {
		for _, api := range kube.BuiltInVersions(kind.GroupKind()) {
			if api.ExistsIn(e.cluster.Version) && api.OnByDefault() && kube.IsTyped(api.GroupVersionKind) {
				addVersion(api.Version)
			}
		}
		return &admission.RuntimeObjectInterfaces{
			ObjectCreater: kube.Scheme, ObjectTyper: kube.Scheme, ObjectDefaulter: kube.Scheme, ObjectConvertor: kube.Scheme,
			EquivalentResourceMapper: equivalents,
		}
	}
	if definition := e.cluster.Definition(kind.GroupKind()); definition != nil {
		for _, version := range definition.Spec.Versions {
			addVersion(version.Name)
		}
	}
	return &admission.RuntimeObjectInterfaces{
		ObjectCreater: unstructuredscheme.NewUnstructuredCreator(), ObjectTyper: unstructuredscheme.NewUnstructuredObjectTyper(),
		ObjectDefaulter: unstructuredscheme.NewUnstructuredDefaulter(), ObjectConvertor: relabeller{kube.Scheme},
		EquivalentResourceMapper: equivalents,
	}
}

// relabeller converts a custom resource as a CRD with no conversion webhook does: only the apiVersion changes.
type relabeller struct{ runtime.ObjectConvertor }

func (relabeller) Convert(in, out, _ any) error {
	from, fromCustom := in.(*unstructured.Unstructured)
	to, toCustom := out.(*unstructured.Unstructured)
	if !fromCustom || !toCustom {
		return fmt.Errorf("cannot convert %T to %T", in, out)
	}
	kind := to.GroupVersionKind()
	to.Object = from.DeepCopy().Object
	if !kind.Empty() {
		to.SetGroupVersionKind(kind)
	}
	return nil
}
