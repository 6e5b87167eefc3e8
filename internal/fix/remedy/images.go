package remedy

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// selectPlatform keeps the pods on the nodes that an image is built for, where one value of a label names those.
func selectPlatform(w *workload, found finding.Finding) []Remedy {
	var systems, architectures words
	for _, platform := range found.Fitting {
		systems.add(platform.OS)
		architectures.add(platform.Architecture)
	}
	selector := map[string]string{}
	for _, platform := range found.Lacking {
		if len(systems) == 1 && cmp.Or(platform.OS, string(corev1.Linux)) != systems[0] {
			selector[corev1.LabelOSStable] = systems[0]
		} else if len(architectures) == 1 {
			selector[corev1.LabelArchStable] = architectures[0]
		}
	}
	var selected words
	goals := w.changed(func(pod *corev1.PodTemplateSpec) {
		for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable} {
			if value, needed := selector[key]; needed {
				selected.add(key + "=" + value)
				selectLabel(pod, key, value)
			}
		}
	})
	remedies := w.remedy("select "+selected.String(), "", goals)
	for i := range remedies {
		remedies[i].Leaves = found.Nodes
	}
	return remedies
}

func selectLabel(pod *corev1.PodTemplateSpec, key, value string) {
	if pod.Spec.NodeSelector == nil {
		pod.Spec.NodeSelector = map[string]string{}
	}
	pod.Spec.NodeSelector[key] = value
}
