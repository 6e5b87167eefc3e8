package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/simulate"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check INPUT...",
		Short: "Say whether a chart or manifest will run on a cluster, and why not",
		Long: `Installs the input into a model of the cluster, and reports everything that would keep its pods
from being created, placed or started.

INPUT is a YAML or JSON file, a folder, - for standard input, a kustomization, or a Helm chart
(a folder, an archive, REPO/NAME or oci://). Argo CD Applications and Flux resources among the
inputs are followed to what they deploy. addon:NAME stands for an add-on whose manifests you never see.

The cluster is the current context's, or the one that --snapshot names. A live cluster is never changed:
willrun reads it, and where you may create pods, sends each as a server-side dry run.`,
		Example: `  willrun check ./chart -n monitoring --context prod
  willrun check job.yaml --snapshot prod.yaml
  willrun check ./chart -f values.yaml --release agent -n monitoring --snapshot prod.yaml
  kustomize build overlays/prod | willrun check - --snapshot prod.yaml -o json
  willrun check clusters/production --snapshot prod.yaml
  willrun check app/ --snapshot prod.yaml --assume new-policy.yaml`,
	}
	target := addTargetFlags(cmd)
	var options render.Options
	options.AddFlags(cmd.Flags())
	output := addOutputFlags(cmd)
	addMeasureFlag(cmd, &target.measures)
	imageFlags := addImageFlags(cmd)
	profileFlags := addProfileFlags(cmd).withPlatforms(cmd)
	noDryRun := cmd.Flags().Bool("no-dry-run", false, "only read a live cluster: send no server-side dry run, so its webhooks stay gaps")
	cmd.RunE = func(cmd *cobra.Command, inputs []string) error {
		if len(inputs) == 0 {
			return usageError(cmd, "name a file, folder or chart to check")
		}
		if slices.Contains(inputs, "-") && target.readsStdin() {
			return usageError(cmd, "standard input can be the input or the cluster, not both")
		}
		profiles, err := profileFlags.load()
		if err != nil {
			return err
		}
		images, err := imageFlags.reader(options.Offline)
		if err != nil {
			return err
		}
		options.Stdin, target.dryRuns = cmd.InOrStdin(), !*noDryRun
		target.assume.azure.Offline = options.Offline
		results, err := target.each(cmd, func(c *cluster.Cluster) (*finding.Cluster, error) {
			options.Namespace, c.Images = target.namespace, images
			return check(cmd.Context(), c, inputs, options, profiles)
		})
		if err != nil {
			return err
		}
		return output.deliver(cmd, results...)
	}
	return cmd
}

func check(ctx context.Context, c *cluster.Cluster, inputs []string, options render.Options, profiles *profile.Set) (*finding.Cluster, error) {
	plan, err := simulate.Plan(ctx, c, inputs, options, profiles)
	if err != nil {
		return nil, err
	}
	result, _, err := judge(ctx, c, plan, profiles)
	if err == nil {
		fix.Hint(c, plan, result)
	}
	return result, err
}

func judge(ctx context.Context, c *cluster.Cluster, plan *render.Plan, profiles *profile.Set) (*finding.Cluster, []simulate.Predicted, error) {
	result, predicted, err := simulate.CheckWith(ctx, c, plan, profiles)
	if err != nil {
		return nil, nil, err
	}
	plan.TraceValues(result)
	plan.Conceal(result)
	return result, predicted, nil
}
