package profile

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// document returns the YAML or JSON map at a key of a ConfigMap, without its nulls, or else an empty map.
// Where a snapshot hides the text, it returns the excerpt that the snapshot kept.
func (v *View) document(namespace, name, key string) (map[string]any, error) {
	configMap := cluster.Get[corev1.ConfigMap](v.cluster, namespace, name)
	if configMap == nil {
		return map[string]any{}, nil
	}
	text, where := configMap.Data[key], fmt.Sprintf("%s in ConfigMap %s/%s", key, namespace, name)
	if redact.Is(text) {
		if text = configMap.Annotations[redact.ExcerptAnnotation+key]; text == "" {
			return nil, fmt.Errorf("the snapshot hides %s", where)
		}
	}
	if parsed, known := v.documents[text]; known {
		return parsed, nil
	}
	value, err := fromYAML(text)
	parsed, isMap := value.(map[string]any)
	if err != nil || !isMap && value != nil {
		// The parser's error may quote the text.
		return nil, fmt.Errorf("%s is not a YAML map", where)
	}
	v.documents[text] = withoutNulls(parsed)
	return v.documents[text], nil
}

func withoutNulls(entries map[string]any) map[string]any {
	kept := map[string]any{}
	maps.Copy(kept, entries)
	for key, value := range entries {
		if inner, isMap := value.(map[string]any); isMap {
			kept[key] = withoutNulls(inner)
		} else if value == nil {
			delete(kept, key)
		}
	}
	return kept
}

// selectsLabels takes a label selector as the API has it.
func selectsLabels(selector, set map[string]any) (bool, error) {
	var typed metav1.LabelSelector
	var have labels.Set
	if err := kube.ConvertJSON(selector, &typed); err != nil {
		return false, err
	}
	if err := kube.ConvertJSON(set, &have); err != nil {
		return false, err
	}
	compiled, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && compiled.Matches(have), err
}
