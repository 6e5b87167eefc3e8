package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/cis"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/scrub"
)

type cisPlanFlags struct {
	*cisFlags
	options  cis.PlanOptions
	scrubber *scrub.Scrubber
	out      string
	noDryRun bool
}

func newCISPlan(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Print a kube-bench Job for each node, checked against the cluster",
		Long: `Prints manifests for kubectl apply: one Job for each Linux node, pinned to it, with that node's tolerations,
targets, benchmark and read-only host paths. Standard error says what checking them has shown, which nodes
cannot be scanned, and the narrow exception to any policy that would refuse the pods.

It exits 0 if every Job will run, 1 if one will not, and 3 if something that could refuse them was not checked.`,
		Example: `  willrun cis plan | kubectl apply -f -
  willrun cis plan --snapshot prod.yaml --one-per-pool > jobs.yaml
  willrun cis plan -l pool=edge --image registry.example/kube-bench:v0.15.6 --out exception`,
		Args: cobra.NoArgs,
	}
	f := &cisPlanFlags{cisFlags: addCISFlags(cmd, scrubber), scrubber: scrubber}
	f.engines.withImages(cmd)
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "the Jobs' namespace (default: " + cis.OwnNamespace + ", which the plan brings)"
	flags.StringVar(&f.options.Image, "image", cis.DefaultImage, "kube-bench's `image`")
	flags.StringArrayVar(&f.options.PullSecrets, "image-pull-secret", nil,
		"a `Secret` in the Jobs' namespace to pull the image with (repeatable)")
	flags.StringVar(&f.options.Benchmark, "benchmark", "", "the `benchmark` for all nodes, such as cis-1.12 (default: each node's own)")
	flags.StringVar(&f.options.PriorityClass, "priority-class", "",
		"a priority `class` that makes room on a full node, by evicting other pods")
	flags.DurationVar(&f.options.Deadline, "deadline", 15*time.Minute, "how long a Job may take, from its creation")
	flags.DurationVar(&f.options.TTL, "ttl", 24*time.Hour, "how long a Job that has ended is kept, and with it its result")
	flags.StringVar(&f.out, "out", "", "write the files of an exception under this `folder`")
	flags.BoolVar(&f.noDryRun, "no-dry-run", false, noDryRunUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return cmd
}

var benchmarkName = regexp.MustCompile(`^([a-zA-Z0-9][\w.-]*)?$`)

func (f *cisPlanFlags) validate(cmd *cobra.Command) error {
	options, namespace := f.options, f.target.namespace
	switch {
	case options.Image == "" || strings.ContainsFunc(options.Image, unicode.IsSpace):
		return usageError(cmd, "--image %q is not the name of an image", options.Image)
	case !benchmarkName.MatchString(options.Benchmark):
		return usageError(cmd, "--benchmark %q is not a name such as cis-1.12", options.Benchmark)
	case namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0:
		return usageError(cmd, "%q is not the name of a namespace", namespace)
	case options.Deadline < time.Second:
		return usageError(cmd, "--deadline must be a second or more")
	case options.TTL < time.Minute || options.TTL > math.MaxInt32*time.Second:
		return usageError(cmd, "--ttl must be between a minute and 68 years: a result goes with its Job")
	}
	return nil
}

func (f *cisPlanFlags) run(cmd *cobra.Command) (err error) {
	options, target := f.options, f.target
	if options.Scope, err = f.scope(cmd); err != nil {
		return err
	} else if err := f.validate(cmd); err != nil {
		return err
	}
	options.Namespace, options.Out = target.namespace, cmp.Or(f.out, "willrun-fix")
	options.Context, _ = cmd.Flags().GetString("context") // kubectl's flags define it.
	target.dryRun = !f.noDryRun
	var plan *cis.Plan
	err = target.runOnOne(cmd, f.engines, func(ctx context.Context, run clusterRun) (err error) {
		options.Engine = run.engine
		plan, err = cis.NewPlan(ctx, run.target, options)
		return err
	})
	if err != nil {
		return err
	}
	return f.deliver(cmd, plan)
}

func (f *cisPlanFlags) deliver(cmd *cobra.Command, plan *cis.Plan) error {
	if plan.Exception != nil && f.out != "" {
		if err := plan.Exception.Write(); err != nil {
			return err
		}
	}
	if err := plan.WriteManifests(cmd.OutOrStdout()); err != nil {
		return fmt.Errorf("writing the manifests: %w", err)
	}
	shown := scrub.Value(f.scrubber, plan)
	if err := shown.WriteSummary(cmd.ErrOrStderr(), styleOf(cmd.ErrOrStderr()), f.all); err != nil {
		return fmt.Errorf("writing the summary: %w", err)
	}
	switch plan.Verdict() {
	case finding.Runs:
		return nil
	case finding.Unknown:
		return exitCode(exitUnchecked)
	default:
		return exitCode(exitFails)
	}
}
