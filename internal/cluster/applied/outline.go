package applied

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/kube"
)

// PatchMeta says how the lists of a built-in kind merge. It is nil for any other kind, whose lists are replaced whole.
func PatchMeta(kind schema.GroupVersionKind) strategicpatch.LookupPatchMeta {
	empty, err := kube.Scheme.New(kind)
	if err != nil {
		return nil
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(empty)
	if err != nil {
		return nil
	}
	return meta
}

// Outline returns all that a three-way patch reads of what was applied last: its keys, and what identifies the items of lists that merge.
func Outline(kind schema.GroupVersionKind, content map[string]any) map[string]any {
	outline := outlineOf(content, PatchMeta(kind))
	outline["apiVersion"], outline["kind"] = kind.ToAPIVersionAndKind()
	return outline
}

func outlineOf(content map[string]any, meta strategicpatch.LookupPatchMeta) map[string]any {
	outline := map[string]any{}
	for key, value := range content {
		switch value := value.(type) {
		case nil:
			outline[key] = nil
		case map[string]any:
			var below strategicpatch.LookupPatchMeta
			if meta != nil {
				var unknown error
				if below, _, unknown = meta.LookupPatchMetadataForStruct(key); unknown != nil {
					below, value = nil, nil
				}
			}
			outline[key] = outlineOf(value, below)
		case []any:
			outline[key] = outlineOfList(key, value, meta)
		default:
			outline[key] = ""
		}
	}
	return outline
}

func outlineOfList(key string, items []any, meta strategicpatch.LookupPatchMeta) []any {
	outline := []any{}
	if meta == nil {
		return outline
	}
	below, list, err := meta.LookupPatchMetadataForSlice(key)
	if err != nil || !slices.Contains(list.GetPatchStrategies(), "merge") {
		return outline
	}
	for _, item := range items {
		if fields, isMap := item.(map[string]any); isMap {
			kept := outlineOf(fields, below)
			switch value := fields[list.GetPatchMergeKey()].(type) {
			case string, int64, float64:
				kept[list.GetPatchMergeKey()] = value
			}
			item = kept
		}
		outline = append(outline, item)
	}
	return outline
}

// SaveLast returns the entry of managedFields in which a snapshot keeps the redacted Outline of the last-applied annotation.
func SaveLast(outline map[string]any) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{FieldsType: lastApplied, FieldsV1: fieldsV1(outline)}
}

// Last returns what `kubectl apply` sent last, or nil. From a snapshot it is an Outline, and whole is false.
func Last(object kube.Object) (content map[string]any, whole bool) {
	text := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if text != "" && utiljson.Unmarshal([]byte(text), &content) == nil {
		return content, true
	}
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsType == lastApplied && utiljson.Unmarshal(entry.FieldsV1.GetRawBytes(), &content) == nil {
			return content, false
		}
	}
	return nil, false
}
