package propose

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

// setPodMetadata gives the pod the labels and annotations that the finding's profile names.
func setPodMetadata(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
	wanted := found.PodMetadata
	if wanted == nil {
		return nil
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		pod.Labels = labels.Merge(pod.Labels, wanted.Labels)
		pod.Annotations = labels.Merge(pod.Annotations, wanted.Annotations)
	})
	return w.Propose(wanted.Summary+", so that it finishes", wanted.Cost, goals)
}
