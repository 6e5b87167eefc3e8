package kube

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"
)

// Decode reads an object as the API server does: into its Go type with its defaults if the kind is
// built in, and else unstructured. It also returns the paths of the fields that the type does not have.
func Decode(kind schema.GroupVersionKind, data []byte) (object Object, unknownFields []string, err error) {
	if !IsTyped(kind) {
		custom := &unstructured.Unstructured{}
		return custom, nil, strictjson.UnmarshalCaseSensitivePreserveInts(data, &custom.Object)
	}
	empty, err := Scheme.New(kind)
	if err != nil {
		return nil, nil, err
	}
	strictErrors, err := strictjson.UnmarshalStrict(data, empty, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, explainDecoding(kind, data, err)
	}
	for _, strictError := range strictErrors {
		if unknown := strictjson.FieldError(nil); errors.As(strictError, &unknown) {
			unknownFields = append(unknownFields, unknown.FieldPath())
		}
	}
	Scheme.Default(empty)
	object, ok := empty.(Object)
	if !ok {
		return nil, nil, fmt.Errorf("%s has no metadata", kind.Kind)
	}
	return object, unknownFields, nil
}

// ToUnstructured returns a copy of a versioned object as the API server would serve it.
func ToUnstructured(object Object) (*unstructured.Unstructured, error) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return custom.DeepCopy(), nil
	}
	// Kubernetes' converter gives the same, but is slow at first: it copies its cache of fields for each new one.
	converted := &unstructured.Unstructured{}
	return converted, ConvertJSON(object, &converted.Object)
}

// ConvertJSON copies a value into another type by way of JSON. Whole numbers become int64, and errors name the field at fault.
func ConvertJSON(from, to any) error {
	data, err := utiljson.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, to)
}
