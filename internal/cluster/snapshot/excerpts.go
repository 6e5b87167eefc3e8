package snapshot

import (
	"maps"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// excerpts returns the annotations that keep what is needed of a ConfigMap's documents. It takes the object before redaction.
func (w *wanted) excerpts(object *unstructured.Unstructured) map[string]string {
	given := w.annotations[finding.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}]
	if object.GetKind() != "ConfigMap" || object.GetAPIVersion() != "v1" {
		return given
	}
	data, _ := object.Object["data"].(map[string]any)
	annotations := map[string]string{}
	maps.Copy(annotations, given)
	for key, value := range data {
		var paths []string
		for pattern, wanted := range w.Excerpts {
			if matched, _ := path.Match(pattern, object.GetName()+"/"+key); matched {
				paths = append(paths, wanted...)
			}
		}
		if text, isText := value.(string); isText && paths != nil {
			if excerpt := redact.Excerpt(text, paths); excerpt != "" {
				annotations[redact.ExcerptAnnotation+key] = excerpt
			}
		}
	}
	return annotations
}

func annotate(object *unstructured.Unstructured, added map[string]string) {
	if len(added) > 0 {
		all := map[string]string{}
		maps.Copy(all, object.GetAnnotations())
		maps.Copy(all, added)
		object.SetAnnotations(all)
	}
}
