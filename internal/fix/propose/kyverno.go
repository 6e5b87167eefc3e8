package propose

import (
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/remedy"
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
func (in Input) kyvernoPolicies() (remedies []remedy.Remedy) {
	var causes [][]finding.Finding
	for _, found := range in.Findings {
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
		proposed, known := in.kyvernoRule(cause)
		if !known {
			continue
		}
		// Several policies often ask for one setting.
		at := slices.IndexFunc(remedies, func(r remedy.Remedy) bool {
			return r.Exception == nil && r.Object == proposed.Object && reflect.DeepEqual(r.Ways, proposed.Ways)
		})
		if at < 0 {
			at, remedies = len(remedies), append(remedies, proposed)
		}
		remedies[at].Answers = append(remedies[at].Answers, cause...)
	}
	return remedies
}

func (in Input) kyvernoRule(cause []finding.Finding) (remedy.Remedy, bool) {
	found := cause[0]
	need := kyverno.Need{Policy: found.Constraint, Rule: found.PolicyRule, Object: found.Object}
	need.Generated = found.CreatedBy != "" || strings.HasSuffix(found.Object.Name, "-")
	for _, each := range cause {
		need.Controls = append(need.Controls, each.Controls...)
	}
	need.Controls = slices.Compact(slices.Sorted(slices.Values(need.Controls)))
	if w := in.workload(found.Object); w != nil {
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
		if len(meeting) > 0 && in.canHarden(found.Object) {
			return meeting[0], true
		}
		need.Pod = &w.Pod
		if label := slices.IndexFunc(namingLabels, func(key string) bool { return w.Pod.Labels[key] != "" }); label >= 0 {
			need.Label = namingLabels[label]
		}
	}
	// The finding's advice says so where Kyverno would not honour an exception.
	exception, err := kyverno.Except(in.Cluster, need)
	if err != nil {
		return remedy.Remedy{}, false
	}
	rule := &remedy.Exception{Namespace: found.Object.Namespace, Allows: exception.Allows, Objects: []map[string]any{exception.Content}}
	return remedy.Remedy{Summary: "add a PolicyException that lets " + exception.Allows, Cost: exception.Cost, Exception: rule}, true
}
