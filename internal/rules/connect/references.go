package connect

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

// These rules are data: the profiles' references, controllers and rights, which package wiring evaluates once for each subject.
func init() {
	Rules.Add(rule{
		Code: finding.ReferenceMissing, Stage: finding.Connect, Check: referenceMissing,
		Reads: append(rules.MakerReads(),
			rules.Read{Kind: cluster.KindFor[corev1.Secret](), IfUnread: rules.NoGap},
			rules.Read{Kind: cluster.KindFor[corev1.ConfigMap](), IfUnread: rules.NoGap}),
	})
	for _, code := range []finding.Code{
		finding.ReferenceUnusable, finding.SelectorMatchesNothing, finding.SelectedPortMissing, finding.NotSelected,
		finding.ControllerMissing, finding.ControllerDuplicated, finding.AddonRightMissing,
	} {
		Rules.Add(rule{Code: code, Stage: finding.Connect, Check: func(v *rules.View, s *Subject) { addWired(v, s, code) }})
	}
}

func addWired(v *rules.View, s *Subject, code finding.Code) {
	for _, found := range v.Wiring().Check(s.Object).Findings {
		if found.Code == code {
			v.Add(found)
		}
	}
}

func referenceMissing(v *rules.View, s *Subject) {
	addWired(v, s, finding.ReferenceMissing)
	result := v.Wiring().Check(s.Object)
	for _, need := range result.Needs {
		if need.Gap == nil {
			v.AddUnlessMade(need.Finding, need.ID, s.ID, need.Keys...)
		} else if !v.IsMade(need.ID, s.ID, need.Keys...) {
			v.AddGap(*need.Gap)
		}
	}
	for _, gap := range result.Gaps {
		v.AddGap(gap)
	}
}
