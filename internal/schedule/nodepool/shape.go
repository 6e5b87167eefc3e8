package nodepool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Shape is one choice of labels for a pool's new node.
type Shape struct {
	Labels map[string]string
	// Doubt says why the pool may have no such node on offer.
	Doubt string
	// required is what the pool and the pod together ask of the node.
	required requirements
}

// mostShapes bounds the combinations of labels that are tried for one term.
const mostShapes = 64

// another stands for a value that nothing names, such as a zone in which the cluster has no node yet.
const another = "another"

// Shapes returns the nodes that the pool could make and that a pod selects, the sure ones first, or else what conflicts.
// They differ in architecture and zone, and in the labels of varying, which may suggest values.
func (p *Pool) Shapes(spec *corev1.PodSpec, varying map[string][]string) (shapes []Shape, conflicts []string) {
	suggested := map[string][]string{corev1.LabelArchStable: nil, corev1.LabelTopologyZone: nil}
	for _, key := range slices.Sorted(maps.Keys(varying)) {
		suggested[canonical(key)] = append(suggested[canonical(key)], varying[key]...)
	}
	for _, term := range selectorTerms(spec) {
		if slices.ContainsFunc(term.MatchFields, func(r corev1.NodeSelectorRequirement) bool { return !allows(r, p.Title()) }) {
			conflicts = append(conflicts, "a node of a certain name")
			continue
		}
		more, unmet := p.shapesFor(term.MatchExpressions, suggested)
		shapes, conflicts = append(shapes, more...), append(conflicts, unmet...)
	}
	if len(shapes) > 0 {
		slices.SortStableFunc(shapes, func(a, b Shape) int { return cmp.Compare(min(len(a.Doubt), 1), min(len(b.Doubt), 1)) })
		return shapes, nil
	} else if len(conflicts) == 0 {
		return nil, []string{"an empty term, which matches no node"}
	}
	return nil, distinct(conflicts)
}

func (p *Pool) shapesFor(wanted requirements, varying map[string][]string) (shapes []Shape, conflicts []string) {
	own := slices.Concat(fromLabels(p.Labels), p.Requirements)
	keys := append(slices.Collect(maps.Keys(varying)), corev1.LabelOSStable, corev1.LabelTopologyRegion, capacityTypeLabel)
	for _, r := range slices.Concat(own, wanted) {
		keys = append(keys, canonical(r.Key))
	}
	slices.Sort(keys)
	shapes = []Shape{{Labels: map[string]string{}, Doubt: p.Doubt, required: slices.Concat(own, wanted)}}
	for _, key := range slices.Compact(keys) {
		needs := about(wanted, key)
		offered := p.offers(key, about(own, key), append(needs.examples(), varying[key]...))
		choices := slices.DeleteFunc(offered, func(o offer) bool { return !needs.allow(o.value) })
		if _, varies := varying[key]; len(choices) == 0 {
			conflicts = append(conflicts, conflict(needs, about(own, key)))
		} else if varies {
			shapes = multiply(shapes, key, choices)
		} else {
			shapes = multiply(shapes, key, choices[:1])
		}
	}
	if len(conflicts) == 0 {
		conflicts = typeConflicts(own, wanted)
	}
	if len(conflicts) > 0 {
		return nil, conflicts
	}
	return shapes, nil
}

func conflict(needs, own requirements) string {
	switch {
	case len(needs) == 0:
		return fmt.Sprintf("a node, and none can have %s", own)
	case len(own) == 0:
		return fmt.Sprintf("%s, which the pool does not give its nodes", needs)
	}
	return fmt.Sprintf("%s, and the pool has %s", needs, own)
}

func multiply(shapes []Shape, key string, choices []offer) (product []Shape) {
	for _, shape := range shapes {
		for _, choice := range choices {
			next := Shape{Labels: maps.Clone(shape.Labels), Doubt: cmp.Or(shape.Doubt, choice.doubt), required: shape.required}
			if choice.value != absent {
				next.Labels[key] = choice.value
			}
			product = append(product, next)
		}
	}
	return product[:min(len(product), mostShapes)]
}

// offer is a value that a label of the pool's nodes can have.
type offer struct{ value, doubt string }

// offers follows Karpenter's Requirements.Compatible: a label that the pool does not name is on no node, unless the cloud sets it.
func (p *Pool) offers(key string, own requirements, asked []string) (offers []offer) {
	if key == corev1.LabelHostname {
		return []offer{{value: p.Title()}}
	}
	sure, listed := own.listed()
	var unsure []string
	switch seen := p.ownLabels.of(key); {
	case listed:
	case key == corev1.LabelOSStable && len(seen) > 0:
		// The node class decides it, for all the pool's nodes alike.
		sure = seen
	case key == corev1.LabelOSStable && own.allow(string(corev1.Linux)):
		sure, unsure = []string{string(corev1.Linux)}, []string{string(corev1.Windows)}
	case key == corev1.LabelArchStable && p.Maker == Karpenter:
		sure = []string{"amd64", "arm64"}
	case key == capacityTypeLabel && p.Maker == Karpenter:
		sure, unsure = append(seen, "on-demand", "spot"), []string{"reserved"}
	case !setByCloud(key) && len(own) > 0:
		sure = slices.Concat(asked, own.examples(), []string{another, absent})
	case p.Maker != Karpenter && len(seen) > 0:
		sure = seen
	case p.Maker != Karpenter && !isTopology(key) && key != corev1.LabelArchStable || !setByCloud(key):
		sure = []string{absent}
	default:
		sure, unsure = p.cloudOffers(key, own, asked)
	}
	for _, value := range distinct(slices.Concat(sure, unsure)) {
		if !own.allow(value) {
			continue
		} else if slices.Contains(sure, value) {
			offers = append(offers, offer{value: value})
		} else if value == another {
			offers = append(offers, offer{value, fmt.Sprintf("nothing shows whether %s has nodes of another %s", p, key)})
		} else {
			offers = append(offers, offer{value, fmt.Sprintf("nothing shows whether %s has nodes with %s=%s", p, key, value)})
		}
	}
	return offers
}

// cloudOffers goes by the cluster's nodes for a label that the pool leaves to the cloud.
func (p *Pool) cloudOffers(key string, own requirements, asked []string) (sure, unsure []string) {
	if isTopology(key) || key == corev1.LabelArchStable {
		sure = p.allLabels.of(key)
	} else {
		sure = p.ownLabels.of(key)
	}
	switch {
	case len(own) > 0 && !own.allow(absent):
		// The pool's author has asked for such nodes.
		sure = slices.Concat(sure, own.examples(), []string{another})
	case len(sure) == 0 || !isTopology(key) && key != corev1.LabelArchStable:
		sure = append(sure, absent)
	case key == corev1.LabelTopologyRegion:
		return sure, nil
	}
	return sure, append(asked, another)
}

func isTopology(key string) bool {
	return key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion || key == "topology.k8s.aws/zone-id"
}

// cloudPrefixes start the labels that Karpenter's providers know: those for AWS, EKS Auto Mode, Azure and Google Cloud.
var cloudPrefixes = []string{
	"karpenter.k8s.aws/", "eks.amazonaws.com/instance-", "karpenter.azure.com/", "kubernetes.azure.com/", "karpenter.k8s.gcp/",
}

// setByCloud reports whether a label is among Karpenter's WellKnownLabels, whose values come with the instance type.
func setByCloud(key string) bool {
	known := []string{
		corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable, corev1.LabelWindowsBuild,
		"eks.amazonaws.com/compute-type",
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return isTopology(key) || slices.Contains(known, key) || slices.ContainsFunc(cloudPrefixes, hasPrefix)
}

func distinct(texts []string) (kept []string) {
	for _, text := range texts {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// Node returns a node of a shape that has started. It has no allocatable resources: its size is for Fit to judge.
func (p *Pool) Node(name string, shape Shape) *corev1.Node {
	labels := map[string]string{}
	maps.Copy(labels, shape.Labels)
	for alias, key := range aliases {
		if value, labelled := shape.Labels[key]; labelled {
			labels[alias] = value
		}
	}
	labels[corev1.LabelHostname] = name
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: corev1.NodeSpec{Taints: p.Taints}}
}
