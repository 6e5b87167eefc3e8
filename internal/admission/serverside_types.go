package admission

import (
	"fmt"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/willrun/willrun/internal/kube"
)

// builtInTypes say how each list and map of a kind merges.
func builtInTypes(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	if kind.Group == "apiextensions.k8s.io" || kind.Group == "apiregistration.k8s.io" {
		// client-go does not know these two. Outside their status every list is replaced whole, as with no schema.
		return schemalessTypes()
	}
	return applyconfigurations.NewTypeConverter(kube.Scheme), nil
}

var schemalessTypes = sync.OnceValues(func() (managedfields.TypeConverter, error) { return customTypes(&structuralschema.Structural{}) })

// customTypes follows the CRD handler's buildOpenAPIModelsForApply. It checks no names and no types, which validation does.
func customTypes(structural *structuralschema.Structural) (managedfields.TypeConverter, error) {
	root := structural.ToKubeOpenAPI()
	root.Type = spec.StringOrArray{"object"}
	root.SetProperty("metadata", metadataSchema())
	converted, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{"object": root}, true)
	if err != nil {
		return nil, err
	}
	parser := &typed.Parser{Schema: mergeschema.Schema{Types: converted.Types}}
	for i := range parser.Schema.Types {
		if definition := &parser.Schema.Types[i]; definition.Name == "object" {
			allowText(&definition.Atom)
		}
	}
	return oneType{parser.Type("object")}, nil
}

// metadataSchema has the two lists of ObjectMeta that merge.
func metadataSchema() spec.Schema {
	finalizers := spec.ArrayProperty(spec.StringProperty())
	finalizers.AddExtension("x-kubernetes-list-type", "set")
	owner := new(spec.Schema).Typed("object", "").SetProperty("uid", *spec.StringProperty())
	owner.AddExtension("x-kubernetes-map-type", "atomic")
	owners := spec.ArrayProperty(owner)
	owners.AddExtension("x-kubernetes-list-type", "map")
	owners.AddExtension("x-kubernetes-list-map-keys", []any{"uid"})
	return *new(spec.Schema).Typed("object", "").SetProperty("finalizers", *finalizers).SetProperty("ownerReferences", *owners)
}

// allowText lets any value be a text, since a snapshot puts one in the place of a number or a map that it does not keep.
func allowText(atom *mergeschema.Atom) {
	atom.Scalar = new(mergeschema.Untyped)
	var below []*mergeschema.TypeRef
	if atom.List != nil {
		below = append(below, &atom.List.ElementType)
	}
	if atom.Map != nil {
		below = append(below, &atom.Map.ElementType)
		for i := range atom.Fields {
			below = append(below, &atom.Fields[i].Type)
		}
	}
	for _, reference := range below {
		if reference.Inlined != (mergeschema.Atom{}) {
			allowText(&reference.Inlined)
		}
	}
}

// oneType takes every version of a kind to have one schema.
type oneType struct{ typed.ParseableType }

func (t oneType) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		return t.FromUnstructured(custom.Object, options...)
	}
	return t.FromStructured(object, options...)
}

func (oneType) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	return managedfields.NewDeducedTypeConverter().TypedToObject(value)
}

// customObjects makes and converts custom resources, as a CRD with no conversion webhook does.
type customObjects struct{ runtime.ObjectConvertor }

func (customObjects) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func (customObjects) Default(runtime.Object) {}

func (customObjects) ConvertToVersion(object runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := object.GetObjectKind().GroupVersionKind()
	to, converts := target.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if !converts {
		return nil, fmt.Errorf("%s cannot be converted to %s", from, target.Identifier())
	} else if to != from {
		object = object.DeepCopyObject()
		object.GetObjectKind().SetGroupVersionKind(to)
	}
	return object, nil
}
