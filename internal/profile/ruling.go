package profile

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// hearing has a trial for each instance that may act on one object.
type hearing []*trial

// rule returns the findings about the object. With onlyNew, it leaves out those that held before the input.
// Any instance may act on a resource of the add-on's own, so there a finding must hold for all. Elsewhere one is enough.
func (h hearing) rule(rule *AddonRule, onlyNew bool) (rulings []Ruling) {
	for n, whole := range h {
		var own []Ruling
		for _, t := range whole.items() {
			holds, nodes, candidates := t.holds()
			if holds == unknown {
				t.addGapOf(rule)
			}
			if holds != yes {
				continue
			}
			held := t.heldBefore()
			if onlyNew && held {
				continue
			}
			if ruling, isWorded := t.ruling(rule); isWorded {
				ruling.Nodes = nodes
				one := []finding.Finding{ruling.Finding}
				Soften(one, t.uncertainty(held, len(nodes) < candidates))
				ruling.Finding = one[0]
				own = append(own, ruling)
			}
		}
		if whole.about.each != nil {
			whole.addGapOf(rule)
		}
		if isOwn := whole.operator.owns(kube.KindOf(whole.object)); len(own) == 0 && isOwn || len(own) > 0 && !isOwn {
			return own
		} else if n == 0 {
			rulings = own
		}
	}
	return rulings
}

// heldBefore is true where there is no input.
func (t *trial) heldBefore() bool {
	before := t.earlier()
	if before == nil {
		return true
	}
	isNew := before.object == nil || t.item != nil && before.item == nil ||
		t.instance != nil && before.instance == nil && t.about.versions != nil
	if isNew || !isFor(t.about.versions, before.version()) {
		return false
	}
	holds, _, _ := before.holds()
	return holds == yes
}

// addGapOf gives none for the redacted values of a sensitive rule, since no new snapshot would have them.
func (t *trial) addGapOf(rule *AddonRule) {
	if !rule.Sensitive || !slices.Contains(t.doubts, notKept) && !slices.Contains(t.doubts, inSecret) {
		t.addGap()
	}
}

// addGap gives one gap for each profile and cause.
func (t *trial) addGap() {
	why := t.undecided()
	if why == nil {
		return
	}
	gap := finding.Gap{
		Code: why.code, Subject: finding.ProfileNamed(t.operator.Name), What: "some rules of " + t.operator.Name, Why: why.why,
	}
	if !slices.Contains(t.Gaps, gap) {
		t.Gaps = append(t.Gaps, gap)
	}
}

func (t *trial) ruling(rule *AddonRule) (ruling Ruling, isWorded bool) {
	t.quotes = true
	r := reading{scope: t.scope()}
	ruling.Finding = finding.Finding{
		Code: finding.AddonMisconfigured, Severity: cmp.Or(finding.Severity(rule.Severity), finding.Error), Stage: finding.Run,
		Object: cluster.ObjectOf(t.object), Rule: t.operator.Name + "/" + rule.Name, Value: rule.Helm,
		Message: r.text(rule.Message), Advice: r.text(rule.Advice),
	}
	if t.quotes = false; r.err != nil {
		t.doubts = []*cause{{finding.ProfileUndecided, brief(r.err)}}
		t.addGap()
		return ruling, false
	}
	t.place(&ruling)
	ruling.Edit = t.edit(rule.Fix)
	return ruling, true
}

// place finds the field or the Helm value at fault.
func (t *trial) place(ruling *Ruling) {
	var at value
	if t.item != nil {
		at = *t.item
	}
	if conditions := t.atFault(); conditions != nil {
		c := conditions[0]
		if hits := t.hits[c]; len(hits) > 0 {
			at = hits[0]
		} else if s := c.subject.core(); s.word == "field" && len(t.fields().values) > 0 && !slices.ContainsFunc(s.keys, isSelector) {
			at = t.fields().values[0]
			at.At = at.At.To(anys(s.keys)...)
		}
		if c.subject.word == "helm" {
			ruling.Value, ruling.IsValue = cmp.Or(ruling.Value, at.At.String()), true
			return
		}
	}
	if ruling.Holder, ruling.HolderField = at.holder, at.At.String(); at.file != "" {
		ruling.HolderField = Place{"data", at.file}.String()
	}
	if ruling.Holder == ruling.Object {
		ruling.Field = ruling.HolderField
	}
}

func anys(keys []string) (steps []any) {
	for _, key := range keys {
		steps = append(steps, key)
	}
	return steps
}

// uncertainty says why an error may not come true, or is "".
func (t *trial) uncertainty(heldBefore, onSomeNodes bool) string {
	switch {
	case t.instance != nil && t.instance.Doubt() != "":
		return t.instance.Doubt()
	case t.about.versions != nil && t.version() == "":
		return "the rule is for " + t.operator.Name + " " + t.about.Versions + ", and the version is not known"
	case onSomeNodes && cluster.ObjectOf(t.object).Kind != "DaemonSet":
		return "it may land on another node"
	case t.counted && t.mayGrow():
		return "the cluster may add nodes"
	case heldBefore && t.isReady():
		return "it is installed in this way, and is ready"
	}
	return ""
}

func (t *trial) mayGrow() bool {
	return t.view.Grows() || slices.ContainsFunc(t.sites(), func(site *Site) bool { return site.AddsNodes != "" }) ||
		len(t.running(func(image string) bool { return image == "cluster-autoscaler" }, "")) > 0
}

// isReady asks the installed object's status.
func (t *trial) isReady() bool {
	content := t.view.content(t.earlierView().asItWas(t.object))
	number := func(path Path) (count float64) {
		for _, match := range path.In(content) {
			count, _ = quantity(match.Text())
		}
		return count
	}
	ready := number("status.readyReplicas") + number("status.numberReady")
	return ready > 0 && ready >= number("status.replicas")+number("status.desiredNumberScheduled") ||
		slices.ContainsFunc(Path("status.conditions[type=Ready].status").In(content), func(m Match) bool { return m.Text() == "True" })
}

func (t *trial) earlierView() *View { return t.Judge.earlier().view }
