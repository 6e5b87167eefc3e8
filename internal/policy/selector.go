package policy

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SelectsByNameAlone reports whether a namespace's name is enough to know if a selector, which may be nil, matches it.
func SelectsByNameAlone(selector *metav1.LabelSelector) bool {
	if selector == nil {
		return true
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, requirement := range selector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return key != corev1.LabelMetadataName })
}
