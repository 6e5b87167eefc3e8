package audit

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// namespaceSummary gathers one constraint's violations in one namespace.
type namespaceSummary struct {
	name       string
	violations int
	workloads  []*workloadSummary
}

// workloadSummary gathers those of one workload's objects, or of one object that has no owner.
type workloadSummary struct {
	finding.Object
	pods, violations int
	// example holds the violations of the first object.
	example []stored
}

// summarise groups the violations, the most affected namespace and workload first.
func (c *Constraint) summarise() (namespaces []*namespaceSummary) {
	var byOwner map[finding.Object]*workloadSummary
	for rest := c.violations; len(rest) > 0; {
		object, count := rest[0].object, 1
		for count < len(rest) && rest[count].object == object {
			count++
		}
		if len(namespaces) == 0 || namespaces[len(namespaces)-1].name != object.namespace {
			namespaces, byOwner = append(namespaces, &namespaceSummary{name: object.namespace}), map[finding.Object]*workloadSummary{}
		}
		namespace := namespaces[len(namespaces)-1]
		owner := finding.Object{Kind: cmp.Or(object.ownerKind, object.kind), Namespace: object.namespace, Name: cmp.Or(object.ownerName, object.name)}
		workload := byOwner[owner]
		if workload == nil {
			workload = &workloadSummary{Object: owner, example: rest[:count]}
			byOwner[owner], namespace.workloads = workload, append(namespace.workloads, workload)
		}
		if object.kind == podKind.Kind && object.ownerKind != "" {
			workload.pods++
		}
		workload.violations += count
		namespace.violations += count
		rest = rest[count:]
	}
	for _, namespace := range namespaces {
		slices.SortStableFunc(namespace.workloads, func(a, b *workloadSummary) int { return b.violations - a.violations })
	}
	slices.SortStableFunc(namespaces, func(a, b *namespaceSummary) int { return b.violations - a.violations })
	return namespaces
}

// reasons are the example's messages, for a person to read.
func (w *workloadSummary) reasons() []string {
	var reasons []string
	for _, s := range w.example {
		reasons = append(reasons, cmp.Or(s.text.explanation, s.text.message))
	}
	return slices.Compact(reasons)
}
