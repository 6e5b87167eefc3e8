package audit

import (
	"iter"
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// Report is the result of an audit. WriteJSON gives its JSON form.
type Report struct {
	Cluster string
	// Objects counts those of the kinds that some policy matches.
	Objects int
	// Constraints has the clean ones too.
	Constraints []*Constraint
	// Findings are about the assumed policies themselves.
	Findings []finding.Finding
	Gaps     []finding.Gap
	Notes    []string

	// partial means that some objects could not be read, and any constraint may have violations among them.
	partial bool
}

// Constraint is a Gatekeeper constraint, a Kyverno policy, one binding of a ValidatingAdmissionPolicy, or a Pod Security level.
type Constraint struct {
	Kind    string
	Name    string
	Binding string
	Action  string
	Azure   *gatekeeper.AzureOrigin

	// byNamespace hold the violations by namespace. The collector has scrubbed each, while it had the object.
	byNamespace map[string]*violationList `scrub:"-"`
	// total counts them, and denied those that would refuse their object.
	total, denied int
}

func (c *Constraint) String() string {
	if c.Binding != "" && c.Binding != c.Name {
		return c.Kind + "/" + c.Name + " (binding " + c.Binding + ")"
	}
	return c.Kind + "/" + c.Name
}

// Violation is one message about one object.
type Violation struct {
	finding.Object
	Message string
	// Explanation is what the template's Rego says, where its CEL gave no reason.
	Explanation string
	// Action is set where it is not the constraint's, as an ExpansionTemplate can make it.
	Action string
	// Owner is the workload that the object belongs to.
	Owner finding.Object
}

// Total counts the constraint's violations.
func (c *Constraint) Total() int { return c.total }

// Violations yields them by namespace, kind and name.
func (c *Constraint) Violations() iter.Seq[Violation] {
	return func(yield func(Violation) bool) {
		for _, namespace := range slices.Sorted(maps.Keys(c.byNamespace)) {
			for _, e := range c.byNamespace[namespace].entries() {
				v := Violation{
					Object:  finding.Object{Kind: e.kind, Namespace: namespace, Name: e.name},
					Message: e.message, Explanation: e.explanation,
					Owner: finding.Object{Kind: e.ownerKind, Name: e.ownerName},
				}
				if e.action != c.Action {
					v.Action = e.action
				}
				if !yield(v) {
					return
				}
			}
		}
	}
}

func (c *Constraint) add(namespace string, e entry) {
	if c.byNamespace == nil {
		c.byNamespace = map[string]*violationList{}
	}
	if c.byNamespace[namespace] == nil {
		c.byNamespace[namespace] = &violationList{}
	}
	c.byNamespace[namespace].add(e)
	if c.total++; e.action == gatekeeper.Deny {
		c.denied++
	}
}

// drop removes the violations of the objects with these sequences.
func (c *Constraint) drop(sequences map[int]bool) {
	byNamespace := c.byNamespace
	c.byNamespace, c.total, c.denied = nil, 0, 0
	for namespace, l := range byNamespace {
		for _, e := range l.entries() {
			if !sequences[e.sequence] {
				c.add(namespace, e)
			}
		}
	}
}

// Verdict is Blocked if a denying constraint is violated, and else Unknown if one could not be audited.
func (r *Report) Verdict() finding.Verdict {
	if slices.ContainsFunc(r.Constraints, func(c *Constraint) bool { return c.denied > 0 }) {
		return finding.Blocked
	}
	rest := finding.Cluster{Findings: slices.Clone(r.Findings), Gaps: slices.Clone(r.Gaps)}
	rest.Finish()
	return rest.Verdict
}
