package kube

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type jsonSchema = apiextensionsv1.JSONSchemaProps

// schemaHolders are the types by which nearly all of a CRD's schemas are reached.
var schemaHolders = []reflect.Type{
	reflect.TypeFor[*apiextensionsv1.CustomResourceValidation](), reflect.TypeFor[*jsonSchema](), reflect.TypeFor[map[string]jsonSchema](),
	reflect.TypeFor[*apiextensionsv1.JSONSchemaPropsOrArray](), reflect.TypeFor[*apiextensionsv1.JSONSchemaPropsOrBool](),
}

// schemaIn decodes an object into one of the schemaHolders.
func (s *scan) schemaIn(target reflect.Value) bool {
	if s.schemas == nil {
		s.schemas = newPlace(reflect.TypeFor[jsonSchema]())
		s.validations = newPlace(reflect.TypeFor[apiextensionsv1.CustomResourceValidation]())
	}
	var schema *jsonSchema
	switch holder := target.Addr().Interface().(type) {
	case **apiextensionsv1.CustomResourceValidation:
		*holder = &apiextensionsv1.CustomResourceValidation{}
		return s.fields(s.validations, reflect.ValueOf(*holder).Elem())
	case *map[string]jsonSchema:
		*holder = map[string]jsonSchema{}
		return s.properties(*holder)
	case **jsonSchema:
		schema = &jsonSchema{}
		*holder = schema
	case **apiextensionsv1.JSONSchemaPropsOrArray:
		schema = &jsonSchema{}
		*holder = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: schema}
	case **apiextensionsv1.JSONSchemaPropsOrBool:
		schema = &jsonSchema{}
		*holder = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: schema}
	}
	return s.fields(s.schemas, reflect.ValueOf(schema).Elem())
}

func (s *scan) properties(into map[string]jsonSchema) bool {
	var schema jsonSchema
	for s.at++; s.next() != '}'; {
		text, plain := s.plainString()
		if !plain {
			return false
		}
		name := s.intern(text)
		if schema = (jsonSchema{}); !s.value(s.schemas, reflect.ValueOf(&schema).Elem()) {
			return false
		}
		into[name] = schema
	}
	s.at++
	return true
}
