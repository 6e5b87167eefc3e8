package redact

import (
	"maps"
	"path"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// FieldsAt returns the fields, as a Read has them, that a path of keys leads to in one of Kubernetes' own kinds. A key may have a *.
func FieldsAt(kind schema.GroupKind, keys []string) []string {
	for _, api := range kube.BuiltInVersions(kind) {
		if empty, err := kube.Scheme.New(api.GroupVersionKind); err == nil {
			return fieldsAt(reflect.TypeOf(empty), "", keys)
		}
	}
	return nil
}

func fieldsAt(goType reflect.Type, name string, keys []string) (names []string) {
	switch goType = shapeOf(goType); {
	case goType != nil && goType.Kind() == reflect.Slice:
		return fieldsAt(goType.Elem(), name, keys)
	case goType == nil || len(keys) == 0:
		return []string{name}
	case goType.Kind() == reflect.Map:
		return fieldsAt(goType.Elem(), name+"["+keys[0]+"]", keys[1:])
	case goType.Kind() != reflect.Struct:
		return nil
	}
	fields := fieldsOf(goType)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if matched, _ := path.Match(keys[0], key); matched {
			names = append(names, fieldsAt(fields[key].goType, fields[key].name, keys[1:])...)
		}
	}
	return names
}
