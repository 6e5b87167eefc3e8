package admission

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// customSchema is one version of a CRD, compiled.
type customSchema struct {
	structural   *structuralschema.Structural
	keepsUnknown bool
	strategy     strategy
	// types say how its lists and maps merge in a server-side apply.
	types func() (managedfields.TypeConverter, error)
}

// schemaKey holds the CRD's pointer, which changes when the CRD does.
type schemaKey struct {
	definition *apiextensionsv1.CustomResourceDefinition
	version    string
}

// customSchema returns nil, and notes a gap, if the kind's schema is not known.
func (s *Server) customSchema(api kube.API, response *Response) *customSchema {
	key := schemaKey{s.cluster.Definition(api.GroupKind()), api.Version}
	why := "its schema is not in the snapshot"
	if key.definition != nil {
		if s.schemas[key] != nil {
			return s.schemas[key]
		}
		schema, err := compileSchema(key.definition, api)
		if err == nil {
			s.schemas[key] = schema
			return schema
		}
		why = "its CRD's schema cannot be used: " + err.Error()
	}
	gap := finding.Gap{
		Code: finding.SchemaUnknown, Subject: finding.ResourcesNamed(api.GroupKind().String()),
		What: "the fields of " + api.GroupKind().String(), Why: why, Blocking: key.definition != nil,
	}
	if key.definition == nil && !kube.IsBuiltInGroup(api.Group) {
		if unread := s.cluster.Unlisted(cluster.KindFor[apiextensionsv1.CustomResourceDefinition](), ""); unread != "" {
			gap.Why, gap.Blocking = "its schema is not known: "+unread, true
		}
	}
	response.Gaps = append(response.Gaps, gap)
	return nil
}

// compileSchema follows the CRD handler's getOrCreateServingInfoFor.
func compileSchema(definition *apiextensionsv1.CustomResourceDefinition, api kube.API) (*customSchema, error) {
	written, err := apihelpers.GetSchemaForVersion(definition, api.Version)
	if err != nil {
		return nil, err
	}
	properties := &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	if written != nil && written.OpenAPIV3Schema != nil {
		properties = &apiextensions.JSONSchemaProps{}
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(written.OpenAPIV3Schema, properties, nil)
		if err != nil {
			return nil, err
		}
	}
	structural, err := structuralschema.NewStructural(properties)
	if err != nil {
		return nil, err
	}
	structural = structural.DeepCopy()
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(properties)
	if err != nil {
		return nil, err
	}
	var subresources apiextensions.CustomResourceSubresources
	if versioned, _ := apihelpers.GetSubresourcesForVersion(definition, api.Version); versioned != nil {
		convert := apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources
		if err := convert(versioned, &subresources, nil); err != nil {
			return nil, err
		}
	}
	return &customSchema{
		structural:   structural,
		types:        sync.OnceValues(func() (managedfields.TypeConverter, error) { return customTypes(structural) }),
		keepsUnknown: definition.Spec.PreserveUnknownFields,
		strategy: customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), api.Namespaced, api.GroupVersionKind,
			validator, nil, structural, subresources.Status, subresources.Scale, nil),
	}, nil
}

// coerce follows the CRD handler's unstructuredSchemaCoercer, then applies the schema's defaults.
// The schema may be nil, which leaves only the metadata to check.
func (c *customSchema) coerce(object *unstructured.Unstructured) (unknownFields []string, err error) {
	metaOptions := objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true}
	metadata, found, unknownFields, err := objectmeta.GetObjectMetaWithOptions(object.Object, metaOptions)
	if err != nil {
		return nil, err
	}
	if c != nil {
		if !c.keepsUnknown {
			tracked := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
			unknownFields = append(unknownFields, pruning.PruneWithOptions(object.Object, c.structural, true, tracked)...)
			defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, c.structural)
		}
		coerceOptions := objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true}
		invalid, embedded := objectmeta.CoerceWithOptions(nil, object.Object, c.structural, false, coerceOptions)
		if invalid != nil {
			return nil, invalid
		}
		unknownFields = append(unknownFields, embedded...)
		defaulting.Default(object.Object, c.structural)
	}
	if found {
		err = objectmeta.SetObjectMeta(object.Object, metadata)
	}
	return unknownFields, err
}
