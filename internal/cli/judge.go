package cli

import (
	"context"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/simulate"
)

// judge installs a plan, and says of each finding whose it is and which value fills its field.
func judge(ctx context.Context, c *cluster.Cluster, plan *render.Plan, profiles *profile.Set) (*finding.Cluster, []simulate.Predicted, error) {
	result, predicted, err := simulate.Check(ctx, c, plan, profiles)
	if err != nil {
		return nil, nil, err
	}
	owners := map[finding.Object][]finding.Object{}
	for _, workload := range predicted {
		owners[workload.Summary.Object] = []finding.Object{workload.Owner, workload.Instance.Object}
	}
	plan.TraceValues(result)
	plan.Attribute(result, owners)
	return result, predicted, nil
}

// finish adds what could not be read.
func finish(c *cluster.Cluster, result *finding.Cluster) {
	result.Gaps = append(result.Gaps, c.UnreadGaps()...)
	result.Finish()
}

// proveAsCheck gives a job the functions of check.
func proveAsCheck(job *fix.Job, profiles *profile.Set) {
	job.Render = func(ctx context.Context, c *cluster.Cluster, inputs []string, options render.Options) (*render.Plan, error) {
		return simulate.Plan(ctx, c, inputs, options, profiles)
	}
	job.Judge = func(ctx context.Context, c *cluster.Cluster, plan *render.Plan) (*finding.Cluster, []simulate.Predicted, error) {
		result, predicted, err := judge(ctx, c, plan, profiles)
		if err == nil {
			finish(c, result)
		}
		return result, predicted, err
	}
	job.Assume = func(ctx context.Context, c *cluster.Cluster, objects []*manifest.Object, documents []manifest.Document) error {
		more := assumptions{objects: objects, azure: job.Azure}
		if len(documents) > 0 {
			more.azureDocuments = slices.Concat(job.AzureDocuments, documents)
		}
		_, err := more.layOver(ctx, c)
		return err
	}
}
