// Package remedy says what a remedy is: the least change to an object, or to the cluster's policies, that should remove a finding.
// It neither knows where an object is written nor proves anything.
package remedy

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/yamledit"
)

// Func proposes the remedies for a finding about a workload, from that finding's facts.
type Func func(*Workload, finding.Finding) []Remedy

// Remedy is one change, to an object or to a policy of the cluster.
type Remedy struct {
	// Summary is an instruction in a line.
	Summary string
	// Cost is what the change may break that no check can see.
	Cost string
	// Answers are the findings that it is for. A Func leaves them to its caller.
	Answers []finding.Finding

	// Ways are alternative changes to Object, the smallest first.
	Object finding.Object
	Ways   [][]Goal
	// Leaves are the nodes that it takes the workload off, since it could never run there.
	Leaves []string
	// HasOutcome means that only the work that its pods do will show that it has helped.
	HasOutcome bool

	// Exception is set in place of those.
	Exception *Exception
}

// Goal is a field with all that it should hold, as plain content.
type Goal struct {
	Field yamledit.Path
	Want  any
}

// Exception is a change to the cluster's policies, in one namespace.
type Exception struct {
	Namespace string
	// Allows says what is admitted that was not before.
	Allows string
	// Objects are new objects for the cluster, in the order in which to apply them.
	Objects []map[string]any
	// Relabelled is the namespace with another level of Pod Security.
	Relabelled *corev1.Namespace
	// Constraint is to hold in the namespace with these Parameters, and not for pods that fail the requirements of Only.
	Constraint *unstructured.Unstructured
	Parameters map[string]any
	Only       []metav1.LabelSelectorRequirement
}

// Leaving notes in each remedy the nodes that it takes the workload off.
func Leaving(nodes []string, remedies []Remedy) []Remedy {
	for i := range remedies {
		remedies[i].Leaves = nodes
	}
	return remedies
}
