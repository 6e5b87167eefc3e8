package wait

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// lacksOutcome reports whether an add-on is seen to have work left.
func lacksOutcome(result *finding.Cluster) bool {
	return slices.ContainsFunc(result.Outcomes, func(o finding.Outcome) bool { return o.Unknown == "" && len(o.Missing) > 0 })
}

// addUnknownOutcomes makes an outcome that can never be seen end the wait with a blocking gap, and not in success.
func (o *observation) addUnknownOutcomes() {
	add := func(subject finding.Object, what, why string) {
		gap := finding.Gap{Code: finding.ResultUnknown, Subject: subject, What: what, Why: why, Blocking: true}
		o.result.Gaps = append(o.result.Gaps, gap)
		o.selection.Gaps = append(o.selection.Gaps, gap)
	}
	if len(o.result.Outcomes) == 0 && !o.hasConnections {
		add(finding.Object{Kind: finding.ClusterKind}, "the outcome", "no profile names one for these workloads, as they are configured")
	}
	for _, outcome := range o.result.Outcomes {
		if outcome.Unknown != "" {
			add(outcome.Object, "the outcome of "+outcome.Object.String(), outcome.Unknown)
		}
	}
}
