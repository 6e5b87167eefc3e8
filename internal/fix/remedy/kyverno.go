package remedy

import (
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

// kyvernoHardenings go by a word in the name of a policy, of its rule, or of a check of Pod Security that fails in it.
var kyvernoHardenings = []struct {
	words  []string
	harden func(*hardening)
}{
	{[]string{"escalation"}, (*hardening).noEscalation},
	{[]string{"dropall", "capabilitiesstrict", "capabilitiesrestricted"}, func(h *hardening) { h.drop("ALL") }},
	{[]string{"seccompstrict", "seccompprofilerestricted"}, func(h *hardening) { h.seccomp(true) }},
	{[]string{"runasnonroot"}, (*hardening).nonRoot},
	{[]string{"readonlyroot", "rorootfs"}, (*hardening).readOnlyRoot},
}

// kyvernoPolicies changes the pods where that satisfies a rule, and else writes an exception for what they need.
func (s Scene) kyvernoPolicies() (remedies []Remedy) {
	var causes [][]finding.Finding
	for _, found := range s.Findings {
		if found.Code != finding.KyvernoDenies {
			continue
		}
		at := slices.IndexFunc(causes, func(cause []finding.Finding) bool {
			return cause[0].Object == found.Object && cause[0].Constraint == found.Constraint && cause[0].PolicyRule == found.PolicyRule
		})
		if at < 0 {
			at, causes = len(causes), append(causes, nil)
		}
		causes[at] = append(causes[at], found)
	}
	for _, cause := range causes {
		remedy, known := s.kyvernoRule(cause)
		if !known {
			continue
		}
		// Several policies often ask for one setting.
		at := slices.IndexFunc(remedies, func(r Remedy) bool {
			return r.Rule == nil && r.Object == remedy.Object && reflect.DeepEqual(r.Ways, remedy.Ways)
		})
		if at < 0 {
			at, remedies = len(remedies), append(remedies, remedy)
		}
		remedies[at].Answers = append(remedies[at].Answers, cause...)
	}
	return remedies
}

func (s Scene) kyvernoRule(cause []finding.Finding) (Remedy, bool) {
	found := cause[0]
	need := kyverno.Need{Policy: found.Constraint, Rule: found.PolicyRule, Object: found.Object}
	need.Generated = found.CreatedBy != "" || strings.HasSuffix(found.Object.Name, "-")
	for _, each := range cause {
		need.Controls = append(need.Controls, each.Controls...)
	}
	need.Controls = slices.Compact(slices.Sorted(slices.Values(need.Controls)))
	if w := s.workload(found.Object); w != nil {
		names := found.Constraint.Name + " " + found.PolicyRule
		if len(need.Controls) > 0 {
			names = strings.Join(need.Controls, " ")
		}
		names = strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(names))
		meeting := w.hardened("policy "+found.Constraint.Name, func(h *hardening) {
			for _, known := range kyvernoHardenings {
				if slices.ContainsFunc(known.words, func(word string) bool { return strings.Contains(names, word) }) {
					known.harden(h)
				}
			}
		})
		if len(meeting) > 0 && !s.unchangeable(found.Object) {
			return meeting[0], true
		}
		need.Pod = &w.pod
		if label := slices.IndexFunc(namingLabels, func(key string) bool { return w.pod.Labels[key] != "" }); label >= 0 {
			need.Label = namingLabels[label]
		}
	}
	// The finding's advice says so where Kyverno would not honour an exception.
	exception, err := kyverno.Except(s.Cluster, need)
	if err != nil {
		return Remedy{}, false
	}
	rule := &Rule{Namespace: found.Object.Namespace, Allows: exception.Allows, Objects: []map[string]any{exception.Content}}
	return Remedy{Summary: "add a PolicyException that lets " + exception.Allows, Cost: exception.Cost, Rule: rule}, true
}
