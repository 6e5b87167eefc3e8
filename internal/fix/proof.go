package fix

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// sameCause goes by a Gatekeeper constraint's kind, since a split changes names.
func sameCause(a, b finding.Finding) bool {
	return a.Object == b.Object && a.Code == b.Code && a.Constraint.Kind == b.Constraint.Kind &&
		(a.Code != finding.KyvernoDenies || a.Constraint == b.Constraint && a.PolicyRule == b.PolicyRule)
}

// sameFault also tells apart the findings of one cause in an object.
func sameFault(a, b finding.Finding) bool {
	return sameCause(a, b) && a.Severity == b.Severity && a.Field == b.Field && a.Constraint == b.Constraint && a.Rule == b.Rule &&
		a.Missing == b.Missing
}

// harm is something that a draft makes worse.
type harm struct {
	object finding.Object
	why    string
}

// objections returns the remedies to take back: those that made something worse or, if none did, those that did not help.
func (f *fixer) objections(d *draft, after *checked) (objections []refusal) {
	if len(d.applied) == 0 {
		return nil
	}
	harms := f.harms(d, after.result)
	for _, h := range harms {
		for _, a := range slices.Backward(d.applied) {
			if slices.Contains(a.Objects, h.object) {
				objections = append(objections, refusal{a, h.why})
				break
			}
		}
	}
	if len(harms) > 0 && len(objections) == 0 {
		// Nothing points at one remedy. A value that is put right may change anything, so those are suspected first.
		suspect := len(d.applied) - 1
		for i, a := range d.applied {
			if len(a.answers) == 0 {
				suspect = i
			}
		}
		return []refusal{{d.applied[suspect], harms[0].why}}
	}
	for _, a := range d.applied {
		isHelped := func(found finding.Finding) bool { return helped(found, a.proposedAfter, after.result) }
		if len(harms) == 0 && len(a.answers) > 0 && !slices.ContainsFunc(a.answers, isHelped) {
			objections = append(objections, refusal{a, "that is not enough"})
		}
	}
	return objections
}

// helped reports whether a finding is gone, or holds for fewer pods or nodes.
func helped(answered finding.Finding, before, after *finding.Cluster) bool {
	was, _ := before.Workload(answered.Object)
	is, _ := after.Workload(answered.Object)
	remains := func(found finding.Finding) bool {
		if found.IsError() {
			return sameCause(found, answered)
		}
		return sameFault(found, answered) && len(found.Nodes) >= len(answered.Nodes)
	}
	return is.Placed+is.AwaitingNodes > was.Placed+was.AwaitingNodes || !slices.ContainsFunc(after.Findings, remains)
}

func (f *fixer) harms(d *draft, after *finding.Cluster) (harms []harm) {
	before := f.before.result
	for _, found := range after.Findings {
		isIt := func(old finding.Finding) bool { return old.IsError() && sameCause(old, found) }
		if found.IsError() && !slices.ContainsFunc(before.Findings, isIt) {
			why := fmt.Sprintf("then %s would fail with %s: %s", found.Object, found.Code, found.Message)
			harms = append(harms, harm{found.Object, why})
		}
	}
	for _, gap := range after.Gaps {
		isIt := func(old finding.Gap) bool { return old.Blocking && old.Identity() == gap.Identity() }
		if gap.Blocking && !slices.ContainsFunc(before.Gaps, isIt) {
			harms = append(harms, harm{why: fmt.Sprintf("then %s could not be checked: %s", gap.What, gap.Why)})
		}
	}
	for _, was := range before.Workloads {
		is, kept := after.Workload(was.Object)
		var left []string
		for _, a := range d.applied {
			if slices.Contains(a.Objects, was.Object) {
				left = appendNew(left, a.leaves...)
			}
		}
		perNode := was.Kind == "DaemonSet" || len(was.MissedNodes) > 0
		lost := slices.DeleteFunc(slices.Clone(was.Nodes), func(node string) bool {
			return !perNode || slices.Contains(is.Nodes, node) || slices.Contains(left, node)
		})
		switch {
		case !kept:
			harms = append(harms, harm{was.Object, fmt.Sprintf("then %s would be gone", was.Object)})
		case len(lost) > 0:
			harms = append(harms, harm{was.Object, fmt.Sprintf("then %s would leave node %s", was.Object, lost[0])})
		case (!perNode || len(left) == 0) && (is.Wanted < was.Wanted || is.Placed+is.AwaitingNodes < was.Placed+was.AwaitingNodes):
			harms = append(harms, harm{was.Object, fmt.Sprintf("then %s would have fewer pods", was.Object)})
		}
	}
	return harms
}
