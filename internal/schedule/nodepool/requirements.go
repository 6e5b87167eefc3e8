package nodepool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/kube"
)

type requirements []corev1.NodeSelectorRequirement

// absent stands for no label, among a label's values. No value has a space.
const absent = "no label"

// Karpenter's own operators.
const (
	atLeast corev1.NodeSelectorOperator = "Gte"
	atMost  corev1.NodeSelectorOperator = "Lte"
)

// aliases are labels that always have the value of another: Karpenter's NormalizedLabels, with its providers' additions.
var aliases = map[string]string{
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	"topology.ebs.csi.aws.com/zone":     corev1.LabelTopologyZone,
	"topology.disk.csi.azure.com/zone":  corev1.LabelTopologyZone,
	"topology.gke.io/zone":              corev1.LabelTopologyZone,
}

func canonical(key string) string { return cmp.Or(aliases[key], key) }

// about returns the requirements on one label.
func about(all requirements, key string) requirements {
	return slices.DeleteFunc(slices.Clone(all), func(r corev1.NodeSelectorRequirement) bool { return canonical(r.Key) != key })
}

func fromLabels(labels map[string]string) (all requirements) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{labels[key]}})
	}
	return all
}

// selectorTerms returns the alternatives by which a pod selects nodes, each with the node selector in it.
func selectorTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	selector := fromLabels(spec.NodeSelector)
	required := kube.RequiredNodeTerms(spec)
	if len(required) == 0 { // The API server refuses an affinity without terms.
		return []corev1.NodeSelectorTerm{{MatchExpressions: selector}}
	}
	var terms []corev1.NodeSelectorTerm
	for _, term := range required {
		// An empty term matches no node.
		if len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			term.MatchExpressions = slices.Concat(selector, term.MatchExpressions)
			terms = append(terms, term)
		}
	}
	return terms
}

// allow reports whether a value, or absent, meets all the requirements.
func (all requirements) allow(value string) bool {
	return !slices.ContainsFunc(all, func(r corev1.NodeSelectorRequirement) bool { return !allows(r, value) })
}

func allows(r corev1.NodeSelectorRequirement, value string) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return value != absent
	case corev1.NodeSelectorOpDoesNotExist:
		return value == absent
	}
	number, err := strconv.ParseInt(value, 10, 64)
	edge, bounded := edgeOf(r)
	if r.Operator == corev1.NodeSelectorOpGt || r.Operator == atLeast {
		return err == nil && bounded && number >= edge
	}
	return err == nil && bounded && number <= edge
}

// edgeOf returns the number that only just meets a comparison.
func edgeOf(r corev1.NodeSelectorRequirement) (int64, bool) {
	steps := map[corev1.NodeSelectorOperator]int64{corev1.NodeSelectorOpGt: 1, corev1.NodeSelectorOpLt: -1, atLeast: 0, atMost: 0}
	step, compares := steps[r.Operator]
	if !compares || len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	return bound + step, err == nil
}

// listed returns the values that the requirements allow, and whether they list them at all.
func (all requirements) listed() ([]string, bool) {
	for _, r := range all {
		if r.Operator == corev1.NodeSelectorOpIn {
			return slices.DeleteFunc(slices.Clone(r.Values), func(value string) bool { return !all.allow(value) }), true
		}
	}
	return nil, false
}

// examples returns values that are worth trying against the requirements.
func (all requirements) examples() (values []string) {
	for _, r := range all {
		if edge, bounded := edgeOf(r); bounded {
			values = append(values, strconv.FormatInt(edge, 10))
		} else if r.Operator == corev1.NodeSelectorOpIn {
			values = append(values, r.Values...)
		} else {
			// A comparison's edge may be among the excluded values.
			for _, value := range r.Values {
				if number, err := strconv.ParseInt(value, 10, 32); err == nil {
					values = append(values, strconv.FormatInt(number+1, 10), strconv.FormatInt(number-1, 10))
				}
			}
		}
	}
	return values
}

func (all requirements) String() string {
	var texts []string
	for _, r := range all {
		switch {
		case r.Operator == corev1.NodeSelectorOpExists:
			texts = append(texts, "the label "+r.Key)
		case r.Operator == corev1.NodeSelectorOpDoesNotExist:
			texts = append(texts, "no label "+r.Key)
		case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
			texts = append(texts, r.Key+"="+r.Values[0])
		default:
			texts = append(texts, fmt.Sprintf("%s %s (%s)", r.Key, r.Operator, strings.Join(r.Values, ", ")))
		}
	}
	return strings.Join(slices.Compact(texts), " and ")
}
