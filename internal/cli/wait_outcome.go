package cli

import (
	"context"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
)

// outcomeOf is the test of --for=outcome. What can never be seen ends the wait with a blocking gap, and not in success.
func outcomeOf(profiles *profile.Set) func(context.Context, *cluster.Cluster, *diagnose.Selection, *finding.Cluster) (bool, error) {
	return func(ctx context.Context, c *cluster.Cluster, selection *diagnose.Selection, result *finding.Cluster) (bool, error) {
		before := result.Count(finding.Error)
		if err := diagnose.AddOutcomes(ctx, c, selection, profiles, result); err != nil {
			return false, err
		}
		done := result.Count(finding.Error) == before
		unseen := func(subject finding.Object, what, why string) {
			gap := finding.Gap{Code: finding.ResultUnknown, Subject: subject, What: what, Why: why, Blocking: true}
			result.Gaps, selection.Gaps = append(result.Gaps, gap), append(selection.Gaps, gap)
		}
		if len(result.Outcomes) == 0 {
			unseen(finding.Object{Kind: finding.ClusterKind}, "the outcome",
				"no profile names one for these workloads, as they are configured")
		}
		for _, outcome := range result.Outcomes {
			if outcome.Unknown != "" {
				unseen(outcome.Object, "the outcome of "+outcome.Object.String(), outcome.Unknown)
			} else if len(outcome.Missing) > 0 {
				done = false
			}
		}
		return done, nil
	}
}
