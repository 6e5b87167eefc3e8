package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/scrub"
)

type whyFlags struct {
	target        *targetFlags
	engines       *engineFlags
	everywhere    bool
	noLogs        bool
	noNextRestart bool
}

func newWhy(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why [KIND/NAME...]",
		Short: "Say why something that is installed does not work",
		Long: `Reads the status and the events of workloads, pods and claims, and works out what the events leave out.
It tells each root cause once, and lists its effects below it. It also
warns of pods that run today and would not come back from their next restart.

KIND is any kind, such as deployment, pvc, ingress or certificate, or release for a Helm release. For an
object that makes no pods, it reads the status and checks the connections.
Without an argument it examines the context's namespace, or all of a snapshot.`,
		Example: `  willrun why deployment/web -n shop
  willrun why release/gatekeeper -n gatekeeper-system
  willrun why -A --snapshot prod.yaml.gz -o json
  willrun why -A --assume tainted-node.yaml --fail-on warning`,
	}
	flags := &whyFlags{target: addTargetFlags(cmd).withFleet(cmd), engines: addEngineFlags(cmd, scrubber)}
	cmd.ValidArgsFunction = offer(flags.target.workloadNames)
	addMeasureFlag(cmd, &flags.target.measurePages)
	output, baseline := addOutputFlags(cmd, scrubber), addBaselineFlag(cmd)
	cmd.Flags().Lookup("namespace").Usage = "the namespace to look in"
	cmd.Flags().BoolVarP(&flags.everywhere, "all-namespaces", "A", false, "look in all namespaces")
	cmd.Flags().BoolVar(&flags.noLogs, "no-logs", false, "read no container's log")
	cmd.Flags().BoolVar(&flags.noNextRestart, "no-next-restart", false,
		"leave out what would happen at the next restart of the pods that run")
	flags.target.assume.withOffline(cmd)
	noDryRun := cmd.Flags().Bool("no-dry-run", false, "only read a live cluster: send no server-side dry run of the next pod")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		if _, err := diagnose.ParseSubjects(arguments, ""); err != nil {
			return usageError(cmd, "%s", err)
		}
		if slices.Contains(flags.target.snapshots, "-") && slices.Contains(flags.target.assume.paths, "-") {
			return usageError(cmd, "standard input can be the cluster or an assumption, not both")
		}
		flags.target.dryRun = !*noDryRun
		if err := cmp.Or(baseline.load(), flags.target.choose(cmd, whatIsInstalled)); err != nil {
			return err
		}
		results, err := flags.target.runOnAll(cmd, flags.engines, func(ctx context.Context, run clusterRun) (*finding.Cluster, error) {
			return flags.why(ctx, run, arguments)
		})
		if err != nil {
			return err
		}
		review := fleet.Review{Ignores: ignoresOf(cmd, flags.target.config), Baseline: baseline.baseline, Scrubber: scrubber}
		review.Conclude(results)
		return output.deliver(cmd, results...)
	}
	return cmd
}

func (f *whyFlags) why(ctx context.Context, run clusterRun, arguments []string) (*finding.Cluster, error) {
	namespace := run.options.Namespace
	if f.everywhere {
		namespace = ""
	}
	subjects, err := diagnose.ParseSubjects(arguments, namespace)
	if err != nil {
		return nil, err
	}
	options := diagnose.Options{Engine: run.engine, SkipNextRestart: f.noNextRestart, NoLogs: f.noLogs}
	if client := run.options.Client; client != nil {
		if options.Logs, err = diagnose.LiveLogs(client.Config()); err != nil {
			return nil, err
		}
	}
	result, err := diagnose.Why(ctx, run.target, subjects, options)
	if err != nil {
		return nil, err
	}
	fix.HintInstalled(run.target, run.engine.Profiles, result)
	return result, nil
}
