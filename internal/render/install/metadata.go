package install

import (
	"encoding/json"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
)

// Metadata is the labels and annotations that an installer gives to objects.
type Metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// WithMetadata returns the objects with labels and annotations laid over their own.
func WithMetadata(objects []*manifest.Object, labels, annotations map[string]string) ([]*manifest.Object, error) {
	if len(labels)+len(annotations) == 0 {
		return objects, nil
	}
	changed := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		content, err := object.Unstructured()
		if err != nil {
			return nil, err
		}
		if metadata, ok := content.Object["metadata"].(map[string]any); ok {
			mergeStrings(metadata, "labels", labels)
			mergeStrings(metadata, "annotations", annotations)
		}
		if changed[i], err = object.WithContent(content.Object); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// mergeStrings leaves entries of the wrong type as they are, for the API server's validation to name.
func mergeStrings(parent map[string]any, field string, entries map[string]string) {
	if len(entries) == 0 {
		return
	}
	if parent[field] == nil {
		parent[field] = map[string]any{}
	}
	if existing, ok := parent[field].(map[string]any); ok {
		for key, value := range entries {
			existing[key] = value
		}
	}
}

// AsYAML cannot fail, since an object's JSON is valid.
func AsYAML(object *manifest.Object) []byte {
	text, _ := yaml.JSONToYAML(object.JSON)
	return text
}

// JSONOf is for values that always have a JSON form.
func JSONOf(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// MergedStrings lays one map over another, in a new one.
func MergedStrings(lower, upper map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, lower)
	maps.Copy(merged, upper)
	return merged
}

// NewNamespace is a Namespace that an installer makes, because of the setting at the given place.
func NewNamespace(name string, labels, annotations map[string]string, at manifest.Source) (*manifest.Object, error) {
	metadata := map[string]any{"name": name}
	mergeStrings(metadata, "labels", labels)
	mergeStrings(metadata, "annotations", annotations)
	return manifest.FromContent(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, at)
}
