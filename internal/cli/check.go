package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/scrub"
	"github.com/willrun/willrun/internal/simulate"
)

type checkFlags struct {
	target   *targetFlags
	options  render.Options
	output   outputFlags
	profiles *profileFlags
	images   *imageFlags
	baseline *baselineFlag
	noDryRun bool
}

func newCheck(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [INPUT...]",
		Short: "Say whether a chart or manifest will run on a cluster, and why not",
		Long: `Installs the input into a model of the cluster, and reports everything that would keep its pods
from being created, placed or started.

INPUT is a YAML or JSON file, a folder, - for standard input, a kustomization, or a Helm chart
(a folder, an archive, REPO/NAME or oci://). Argo CD Applications and Flux resources among the
inputs are followed to what they deploy. addon:NAME stands for an add-on whose manifests you never see.

The clusters are those that --snapshot or --context name, else those of .willrun.yaml, else the current
context's. Without INPUT, each gets the inputs that .willrun.yaml sends it. A live cluster is never changed:
willrun reads it, and where you may create pods, sends each as a server-side dry run.`,
		Example: `  willrun check ./chart -n monitoring --context prod
  willrun check job.yaml --snapshot prod.yaml
  willrun check ./chart -f values.yaml --release agent -n monitoring --snapshot prod.yaml
  kustomize build overlays/prod | willrun check - --snapshot prod.yaml -o json
  willrun check clusters/production --snapshot prod.yaml
  willrun check app/ --snapshot prod.yaml --assume new-policy.yaml
  willrun check ./chart --all-contexts
  willrun check --only 'prod-*' --baseline main.json`,
	}
	f := &checkFlags{target: addTargetFlags(cmd, scrubber).withFleet(cmd), output: addOutputFlags(cmd, scrubber), baseline: addBaselineFlag(cmd)}
	f.options.AddFlags(cmd.Flags())
	addMeasureFlag(cmd, &f.target.measures)
	f.profiles, f.images = addProfileFlags(cmd).withPlatforms(cmd), addImageFlags(cmd)
	cmd.Flags().BoolVar(&f.noDryRun, "no-dry-run", false, "only read a live cluster: send no server-side dry run, so its webhooks stay gaps")
	cmd.RunE = f.run
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, arguments []string) error {
	target, options := f.target, f.options
	if slices.Contains(arguments, "-") && target.readsStdin() {
		return usageError(cmd, "standard input can be the input or the cluster, not both")
	}
	if err := cmp.Or(f.baseline.load(), target.choose(cmd, whatIsToInstall)); err != nil {
		return err
	}
	options.Stdin, options.Namespace, target.dryRuns = cmd.InOrStdin(), target.namespace, !f.noDryRun
	target.assume.azure.Offline = options.Offline
	if len(target.members) > 1 {
		options.Shared = &render.Shared{}
	}
	deliveries, err := target.deliveries(cmd, arguments, options)
	if err != nil {
		return err
	}
	images, err := f.images.reader(options.Offline)
	if err != nil {
		return err
	}
	stops := target.stops(arguments, options)
	results, err := target.visitAll(cmd, func(v *visit) (*finding.Cluster, error) {
		v.cluster.Images = images
		sent, stop := deliveries[v.member], stops[v.index]
		sent.options.Namespace, sent.options.Place = v.namespace, func() install.Place { return stops.Place(stop) }
		profiles, err := f.profiles.loadFor(target.config, v.member)
		if err != nil {
			return nil, err
		}
		plan, err := simulate.Plan(cmd.Context(), v.cluster, sent.inputs, sent.options, profiles)
		if err != nil {
			return nil, err
		}
		result, _, err := judge(cmd.Context(), v.cluster, plan, profiles)
		if err == nil {
			fix.Hint(v.cluster, plan, result)
			stop.Routing = plan.Routing
		}
		return result, err
	})
	if err != nil {
		return err
	}
	f.conclude(cmd, results, stops, len(arguments) == 0)
	f.baseline.conclude(target.scrubber, results)
	return f.output.deliver(cmd, results...)
}

// conclude adds what shows only once every cluster has its result. Bare means that no input was named.
func (f *checkFlags) conclude(cmd *cobra.Command, results []*finding.Cluster, stops fleet.Stops, bare bool) {
	var omitted []string
	for i, stop := range stops {
		if i < len(results) && results[i].Error == "" {
			stop.Result = results[i]
		} else if stop.Omitted = stop.Omitted || i < len(results); stop.Omitted {
			omitted = append(omitted, stop.Name)
		}
	}
	stops.ReportStranded()
	ignores := ignoresOf(cmd, f.target.config)
	for _, result := range results {
		ignores.Mark(result)
	}
	switch supposing := len(f.target.assume.paths) > 0 || f.target.kubeVersion != ""; {
	case supposing:
	case bare:
		ignores.ReportUnused(results, omitted, finding.Warning)
	case len(f.target.config.Inputs) == 0:
		// Nothing says that these are all the inputs.
		ignores.ReportUnused(results, omitted, finding.Info)
	}
}
