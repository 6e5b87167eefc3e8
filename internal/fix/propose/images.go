package propose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
)

// selectPlatform keeps the pods on the nodes that an image is built for, where one value of a label names those.
func selectPlatform(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
	if len(found.Fitting) == 0 {
		return nil
	}
	fit := found.Fitting[0]
	oneOS := !slices.ContainsFunc(found.Fitting, func(p finding.Platform) bool { return p.OS != fit.OS })
	oneArchitecture := !slices.ContainsFunc(found.Fitting, func(p finding.Platform) bool { return p.Architecture != fit.Architecture })
	selector := labels.Set{}
	for _, lacking := range found.Lacking {
		if oneOS && fit.OS != "" && cmp.Or(lacking.OS, string(corev1.Linux)) != fit.OS {
			selector[corev1.LabelOSStable] = fit.OS
		} else if oneArchitecture && fit.Architecture != "" {
			selector[corev1.LabelArchStable] = fit.Architecture
		}
	}
	var selected []string
	for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable} {
		if selector.Has(key) {
			selected = append(selected, key+"="+selector[key])
		}
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, selector)
	})
	return remedy.Leaving(found.Nodes, w.Propose("select "+prose.And(selected), "", goals))
}
