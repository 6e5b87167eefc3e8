package nodepool

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// restrictedDomains are Karpenter's RestrictedLabelDomains, with that of its provider for AWS.
// Each has the starts of the names that are well known all the same.
var restrictedDomains = map[string][]string{
	"karpenter.sh":      {"nodepool", "provisioner-name", "capacity-type"},
	"karpenter.k8s.aws": {"instance-", "capacity-reservation-", "placement-group-"},
}

var capacityTypes = []string{"on-demand", "spot", "reserved"}

// KarpenterIgnores says why Karpenter makes no node for a pod whatever its pools are, or "".
// It follows the provisioner's Validate, for which one bad term spoils the others.
func KarpenterIgnores(spec *corev1.PodSpec) string {
	const opening = "Karpenter adds no node for a pod that "
	for _, term := range selectorTerms(spec) {
		if len(term.MatchFields) > 0 {
			return opening + "selects nodes by name"
		}
		for _, requirement := range term.MatchExpressions {
			if fault := faultOf(requirement); fault != "" {
				return opening + fault
			}
		}
	}
	if prefersOtherNodes(spec) {
		return opening + "prefers nodes without the label " + poolLabel
	}
	return ""
}

// faultOf follows ValidateRequirement, as far as the API server has not checked the same.
func faultOf(r corev1.NodeSelectorRequirement) string {
	isCapacityType := func(value string) bool { return slices.Contains(capacityTypes, value) }
	switch {
	case r.Key == corev1.LabelHostname:
		return "selects nodes by name"
	case isRestricted(r.Key):
		return "selects on its restricted label " + r.Key
	case r.Key == capacityTypeLabel && r.Operator == corev1.NodeSelectorOpIn && !slices.ContainsFunc(r.Values, isCapacityType):
		return "asks for a " + capacityTypeLabel + " that is none of " + strings.Join(capacityTypes, ", ")
	case (r.Operator == corev1.NodeSelectorOpGt || r.Operator == corev1.NodeSelectorOpLt) && len(r.Values) == 1:
		if bound, err := strconv.Atoi(r.Values[0]); err != nil || bound < 0 {
			return "compares " + r.Key + " with " + r.Values[0]
		}
	}
	return ""
}

func isRestricted(key string) bool {
	domain, name, _ := strings.Cut(key, "/")
	for restricted, wellKnown := range restrictedDomains {
		if domain == restricted {
			return !slices.ContainsFunc(wellKnown, func(start string) bool { return strings.HasPrefix(name, start) })
		} else if strings.HasSuffix(domain, "."+restricted) {
			return true
		}
	}
	return false
}

// prefersOtherNodes follows validateKarpenterManagedLabelCanExist, which takes the heaviest preference for a requirement.
func prefersOtherNodes(spec *corev1.PodSpec) bool {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return false
	}
	preferred := spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	if len(preferred) == 0 {
		return false
	}
	heaviest := slices.MaxFunc(preferred, func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(a.Weight, b.Weight) })
	return slices.ContainsFunc(heaviest.Preference.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == poolLabel && r.Operator == corev1.NodeSelectorOpDoesNotExist
	})
}
