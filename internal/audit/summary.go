package audit

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// workloadSummary gathers one constraint's violations by one workload's objects, or by an object with no owner.
type workloadSummary struct {
	finding.Object
	pods, violations int
	// reasons are those of the first object.
	reasons []string
}

// namespaces returns those with violations, the most affected first.
func (c *Constraint) namespaces() []string {
	return slices.SortedFunc(maps.Keys(c.byNamespace), func(a, b string) int {
		return cmp.Or(c.byNamespace[b].count-c.byNamespace[a].count, cmp.Compare(a, b))
	})
}

// workloads groups a violationList's entries, the most affected workload first.
func (l *violationList) workloads() (workloads []*workloadSummary) {
	byOwner, firstObject, previous := map[finding.Object]*workloadSummary{}, -1, -1
	for _, e := range l.entries() {
		owner := finding.Object{Kind: cmp.Or(e.ownerKind, e.kind), Name: cmp.Or(e.ownerName, e.name)}
		workload := byOwner[owner]
		if workload == nil {
			workload, firstObject = &workloadSummary{Object: owner}, e.sequence
			byOwner[owner], workloads = workload, append(workloads, workload)
		}
		if e.sequence == firstObject {
			workload.reasons = slices.Compact(append(workload.reasons, cmp.Or(e.explanation, e.message)))
		}
		if e.sequence != previous && e.kind == podKind.Kind && e.ownerKind != "" {
			workload.pods++
		}
		workload.violations++
		previous = e.sequence
	}
	slices.SortStableFunc(workloads, func(a, b *workloadSummary) int { return b.violations - a.violations })
	return workloads
}

// doubt says why a constraint may have violations that the audit did not see, or "".
func (r *Report) doubt(c *Constraint) string {
	for _, gap := range r.Gaps {
		if gap.Subject.Kind == c.Kind && path.Join(gap.Subject.Namespace, gap.Subject.Name) == c.Name {
			return gap.Why
		}
	}
	if r.partial {
		return "some of the cluster's objects could not be read"
	}
	return ""
}

// summary is the audit in one line.
func (r *Report) summary() string {
	total, denied, violated := 0, 0, 0
	for _, c := range r.Constraints {
		total, denied, violated = total+c.Total(), denied+c.denied, violated+min(c.Total(), 1)
	}
	text := "no violation"
	if total > 0 {
		text = fmt.Sprintf("%s of %s, %d denying", prose.Count(total, "violation"), prose.Count(violated, "constraint"), denied)
	}
	if len(r.Gaps) > 0 {
		text += "; " + prose.Count(len(r.Gaps), "gap")
	}
	return text
}
