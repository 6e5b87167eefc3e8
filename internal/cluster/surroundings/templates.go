package surroundings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// NodeTemplate describes the nodes that a pool can add, whether or not it has one today.
type NodeTemplate struct {
	Name string `json:"name"`
	// Labels are on each of its nodes.
	Labels map[string]string `json:"labels,omitempty"`
	// Requirements are the labels that differ between its nodes, such as the zone, with the values to choose from.
	Requirements []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
	// Taints are those that stay once a node has started.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// Allocatable is the room of one node. Without it, the size of a node is not known.
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
	// MaxNodes bounds the pool, with the nodes that it has today: those that have all its labels.
	MaxNodes *int `json:"maxNodes,omitempty"`
}

// Validate says what keeps a template from describing a node.
func (t NodeTemplate) Validate() error {
	var faults []error
	if t.Name == "" {
		faults = append(faults, errors.New("name is missing"))
	}
	if len(t.Labels) == 0 {
		faults = append(faults, errors.New("labels is empty: a pool needs one to tell its nodes by"))
	}
	faults = append(faults, metavalidation.ValidateLabels(t.Labels, field.NewPath("labels")).ToAggregate())
	if len(t.Requirements) > 0 {
		selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: t.Requirements}}}
		if _, err := nodeaffinity.NewNodeSelector(selector); err != nil {
			faults = append(faults, errors.New(strings.ReplaceAll(err.Error(), "nodeSelectorTerms[0].matchExpressions", "requirements")))
		}
	}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range t.Taints {
		if len(validation.IsQualifiedName(taint.Key)) > 0 {
			faults = append(faults, fmt.Errorf("taints[%d].key: %q is not a valid key", i, taint.Key))
		}
		if !slices.Contains(effects, taint.Effect) {
			faults = append(faults, fmt.Errorf("taints[%d].effect: %q is not one of %v", i, taint.Effect, effects))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Allocatable)) {
		if amount := t.Allocatable[name]; amount.Sign() < 0 {
			faults = append(faults, fmt.Errorf("allocatable.%s is negative", name))
		}
	}
	if t.MaxNodes != nil && *t.MaxNodes < 0 {
		faults = append(faults, errors.New("maxNodes is negative"))
	}
	return errors.Join(faults...)
}
