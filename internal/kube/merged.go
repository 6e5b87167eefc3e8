package kube

import "maps"

// Merged lays one map over another, and changes neither.
func Merged[V any](under, over map[string]V) map[string]V {
	if len(under) == 0 {
		return over
	}
	result := maps.Clone(under)
	maps.Copy(result, over)
	return result
}
