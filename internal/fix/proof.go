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

func workloadIn(result *finding.Cluster, name finding.Object) (finding.Workload, bool) {
	if index := slices.IndexFunc(result.Workloads, func(w finding.Workload) bool { return w.Object == name }); index >= 0 {
		return result.Workloads[index], true
	}
	return finding.Workload{}, false
}

// harm is something that a draft makes worse.
type harm struct {
	object finding.Object
	why    string
}

// objections returns the remedies to take back: those that made something worse or, if none did, those that did not help.
func (f *fixer) objections(d *draft, after *outcome) (objections []refusal) {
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
		if len(harms) == 0 && len(a.answers) > 0 && !slices.ContainsFunc(a.answers, func(found finding.Finding) bool { return helped(found, a.seen, after.result) }) {
			objections = append(objections, refusal{a, "that is not enough"})
		}
	}
	return objections
}

// helped reports whether a finding is gone, or holds for fewer pods.
func helped(answered finding.Finding, before, after *finding.Cluster) bool {
	was, _ := workloadIn(before, answered.Object)
	is, _ := workloadIn(after, answered.Object)
	return is.Placed+is.AwaitingNodes > was.Placed+was.AwaitingNodes || !slices.ContainsFunc(after.Findings, func(found finding.Finding) bool {
		return sameCause(found, answered) && (found.IsError() || found.Message == answered.Message)
	})
}

func (f *fixer) harms(d *draft, after *finding.Cluster) (harms []harm) {
	before := f.before.result
	for _, found := range after.Findings {
		if found.IsError() && !slices.ContainsFunc(before.Findings, func(old finding.Finding) bool { return old.IsError() && sameCause(old, found) }) {
			harms = append(harms, harm{found.Object, fmt.Sprintf("then %s would fail with %s: %s", found.Object, found.Code, found.Message)})
		}
	}
	for _, gap := range after.Gaps {
		if gap.Blocking && !slices.ContainsFunc(before.Gaps, func(old finding.Gap) bool { return old.Blocking && old.What == gap.What }) {
			harms = append(harms, harm{why: fmt.Sprintf("then %s could not be checked: %s", gap.What, gap.Why)})
		}
	}
	for _, was := range before.Workloads {
		is, kept := workloadIn(after, was.Object)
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
