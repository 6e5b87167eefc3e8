package snapshot

import (
	"maps"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// excerpts returns the annotations that keep what is needed of a ConfigMap's documents. It takes the object before redaction.
func (n Needs) excerpts(object *unstructured.Unstructured) map[string]string {
	if object.GetKind() != "ConfigMap" || object.GetAPIVersion() != "v1" {
		return nil
	}
	data, _ := object.Object["data"].(map[string]any)
	annotations := map[string]string{}
	for key, value := range data {
		var paths []string
		for pattern, wanted := range n.Excerpts {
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
