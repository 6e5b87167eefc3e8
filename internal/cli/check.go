package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/scrub"
)

const noDryRunUsage = "only read a live cluster: send no server-side dry run, so its webhooks stay gaps"

type checkFlags struct {
	target   *targetFlags
	options  render.Options
	output   outputFlags
	engines  *engineFlags
	baseline *baselineFlag
	since    string
	noDryRun bool
}

func newCheck(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [INPUT...]",
		Short: "Say whether a chart or manifest will run on a cluster, and why not",
		Long: `Installs the input into a model of the cluster, and reports everything that would keep its pods
from being created, placed, started or connected.

INPUT is a YAML or JSON file, a folder, - for standard input, a kustomization, or a Helm chart
(a folder, an archive, REPO/NAME or oci://). Argo CD Applications and Flux resources among the
inputs are followed to what they deploy. addon:NAME stands for an add-on whose manifests you never see.

Name the clusters with --snapshot or --context. Otherwise willrun uses those of .willrun.yaml, or else the
current context. Without INPUT, it checks the inputs that .willrun.yaml lists. It never changes a live
cluster: it only reads, and sends server-side dry runs if you may create pods.`,
		Example: `  willrun check ./chart -n monitoring --context prod
  willrun check job.yaml --snapshot prod.yaml
  willrun check ./chart -f values.yaml --release agent -n monitoring --snapshot prod.yaml
  kustomize build overlays/prod | willrun check - --snapshot prod.yaml -o json
  willrun check clusters/production --snapshot prod.yaml
  willrun check app/ --snapshot prod.yaml --assume new-policy.yaml
  willrun check ./chart --all-contexts
  willrun check --since origin/main
  willrun check --only 'prod-*' --baseline main.json`,
	}
	f := &checkFlags{
		target: addTargetFlags(cmd).withFleet(cmd), engines: addEngineFlags(cmd, scrubber).withImages(cmd),
		output: addOutputFlags(cmd, scrubber), baseline: addBaselineFlag(cmd),
	}
	f.options.AddFlags(cmd.Flags())
	f.target.kubectl.withInstaller()
	addMeasureFlag(cmd, &f.target.measurePages)
	cmd.Flags().BoolVar(&f.noDryRun, "no-dry-run", false, noDryRunUsage)
	cmd.Flags().BoolVar(&f.output.all, "all", false, "list everything in the text report, and not just what fits one screen")
	cmd.Flags().StringVar(&f.since, "since", "", sinceUsage)
	cmd.RunE = f.run
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, arguments []string) error {
	earlier, err := f.openSince(cmd, arguments)
	if err != nil {
		return err
	}
	defer earlier.close()
	target, options := f.target, f.options
	if slices.Contains(arguments, "-") && target.readsStdin() {
		return usageError(cmd, "standard input can be the input or the cluster, not both")
	}
	if options.As, err = target.kubectl.installer(cmd); err != nil {
		return err
	}
	if err := cmp.Or(f.baseline.load(), target.choose(cmd, whatIsToInstall)); err != nil {
		return err
	}
	options.Stdin, options.Namespace = cmd.InOrStdin(), target.namespace
	target.dryRun, target.assume.azure.Offline = !f.noDryRun, options.Offline
	if len(target.members) > 1 {
		options.Shared = &render.Shared{}
	}
	deliveries, err := target.deliveries(cmd, arguments, options)
	if err != nil {
		return err
	}
	clusters := target.fleet(arguments, options)
	checkOn := func(ctx context.Context, run clusterRun, request engine.Request) (*engine.Check, error) {
		return run.engine.Check(ctx, run.target, request)
	}
	conclude := fleet.Review.Conclude
	if earlier != nil {
		if err := earlier.prepare(arguments, options); err != nil {
			return err
		}
		checkOn, conclude = earlier.check, earlier.conclude
	}
	results, err := target.runOnAll(cmd, f.engines, func(ctx context.Context, run clusterRun) (*finding.Cluster, error) {
		sent, own := deliveries[target.members[run.index]], clusters[run.index]
		request := engine.Request{Inputs: sent.inputs, Options: sent.options, Review: fix.Hint}
		request.Options.Namespace = run.options.Namespace
		request.Options.Place = func() install.Place { return clusters.Place(own) }
		check, err := checkOn(ctx, run, request)
		if err != nil {
			return nil, err
		}
		own.Routing = check.Plan.Routing
		return check.Result, nil
	})
	if err != nil {
		return err
	}
	review := fleet.Review{
		Clusters: clusters, Ignores: ignoresOf(cmd, target.config), Unused: f.severityOfUnused(arguments),
		Baseline: f.baseline.baseline, Scrubber: f.output.scrubber,
	}
	conclude(review, results)
	return f.output.deliver(cmd, results...)
}

// severityOfUnused is that of a setting which has matched nothing, or "" where this run cannot tell.
func (f *checkFlags) severityOfUnused(arguments []string) finding.Severity {
	switch {
	case len(f.target.assume.paths) > 0 || f.target.kubeVersion != "" || f.since != "":
		return ""
	case len(arguments) == 0:
		return finding.Warning
	case len(f.target.config.Inputs) == 0:
		// Nothing says that these are all the inputs.
		return finding.Info
	}
	return ""
}
