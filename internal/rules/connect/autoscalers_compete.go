package connect

import (
	"fmt"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

// AutoscalersCompete is the code of this file's rule.
var AutoscalersCompete = finding.Define(finding.Entry{
	Code:        "autoscalers-compete",
	Summary:     "Two HorizontalPodAutoscalers scale the same workload.",
	Explanation: `Both then report AmbiguousSelector, and neither scales on its metrics. KEDA makes an autoscaler for each ScaledObject.`,
	Advice:      "Keep one autoscaler, and give it the metrics of both.",
})

func init() {
	Rules.Add(rule{
		Code: AutoscalersCompete, Stage: finding.Connect, For: kinds(autoscalerKind), Check: autoscalersCompete,
		Reads: []rules.Read{{Kind: autoscalerKind, IfUnread: rules.NoGap}},
	})
}

type autoscalersByTarget map[cluster.ID][]cluster.ID

func autoscalersCompete(v *rules.View, s *Subject) {
	own := autoscalerOf(s.Object)
	if own == nil {
		return
	}
	byTarget := rules.Memo(v, s.ID.Namespace, func() autoscalersByTarget {
		index := autoscalersByTarget{}
		all, _ := v.List(autoscalerKind, s.ID.Namespace)
		for _, object := range all {
			if autoscaler := autoscalerOf(object); autoscaler != nil {
				index[ScaleTarget(autoscaler)] = append(index[ScaleTarget(autoscaler)], cluster.IDOf(object))
			}
		}
		return index
	})
	for _, other := range byTarget[ScaleTarget(own)] {
		if other == s.ID {
			continue
		}
		found := finding.Finding{
			Severity: finding.Error, Field: "spec.scaleTargetRef",
			Message: fmt.Sprintf("%s also scales %s, so neither will work", other, ScaleTarget(own)),
		}
		if s.Sent != nil && s.Brought[other] == nil {
			found.Severity, found.Advice = finding.Warning, fmt.Sprintf("Delete %s, or leave this one out.", other)
		}
		v.Add(found)
	}
}
