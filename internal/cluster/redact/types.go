package redact

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// apiField is a field of one of Kubernetes' types.
type apiField struct {
	// name is as a Read has it.
	name   string
	goType reflect.Type
}

var knownFields sync.Map

// fieldsOf returns a struct's fields by their names in JSON, with those that it inlines.
func fieldsOf(goType reflect.Type) map[string]apiField {
	if known, found := knownFields.Load(goType); found {
		return known.(map[string]apiField)
	}
	fields := map[string]apiField{}
	for field := range goType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = apiField{goType.Name() + "." + name, field.Type}
		}
	}
	knownFields.Store(goType, fields)
	return fields
}

// shapeOf returns the type whose JSON a value of a type has, or nil if that can be anything.
func shapeOf(goType reflect.Type) reflect.Type {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch goType {
	case reflect.TypeFor[runtime.RawExtension](), reflect.TypeFor[apiextensionsv1.JSON]():
		return nil
	case reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrArray](), reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrBool](),
		reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrStringArray]():
		return reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()
	}
	return goType
}
