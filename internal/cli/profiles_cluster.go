package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/compare"
	"github.com/willrun/willrun/internal/profile/draft"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

const lookInUsage = "the namespace to look in (default: all)"

func newProfilesDraft(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "draft KIND",
		Short: "Draft a profile from the pods that an operator has made",
		Long: `Reads the custom resources of a kind and the workloads that they own, finds which fields the operator has copied,
and prints a profile. It only reads the cluster. The draft has no command, argument, variable or Secret.

The draft is best with two resources: one that sets nothing, and one that sets every field about pods.`,
		Example: `  willrun profiles draft RabbitmqCluster > rabbitmq.yaml
  willrun profiles draft Cluster.postgresql.cnpg.io -n shop --snapshot dump.yaml`,
		Args: cobra.ExactArgs(1),
	}
	target, engines := addTargetFlags(cmd), &engineFlags{profiles: &profileFlags{}, shared: engine.Engine{Scrubber: scrubber}}
	cmd.Flags().Lookup("namespace").Usage, cmd.Flags().Lookup("snapshot").Usage = lookInUsage, oneSnapshotUsage
	image := cmd.Flags().String("image", "", "the operator's image (default: that of the workload that may write the resources' status)")
	cmd.RunE = func(cmd *cobra.Command, kinds []string) error {
		return target.runOnOne(cmd, engines, func(ctx context.Context, run clusterRun) error {
			c := run.target.Cluster
			text, err := draft.Profile(ctx, c, draft.Request{Kind: kinds[0], Namespace: target.namespace, Image: *image})
			if err := cmp.Or(c.Err(), err); err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), scrubber.Text(text))
			return err
		})
	}
	return cmd
}

func newProfilesCompare(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare NAME",
		Short: "Compare a profile with the pods that its operator has made",
		Long: `Predicts the workloads of the resources in the cluster, and compares them with the real ones in every field
that admission and scheduling read. It only reads the cluster.

The exit code is 0 if they agree, 1 if they differ, and 3 if something could not be compared.`,
		Example: `  willrun profiles compare prometheus-operator
  willrun profiles compare my-operator --profiles my-operator.yaml -n shop`,
		Args: cobra.ExactArgs(1),
	}
	target := addTargetFlags(cmd).withConfig(cmd)
	engines := &engineFlags{profiles: addProfileFlags(cmd), shared: engine.Engine{Scrubber: scrubber}}
	cmd.Flags().Lookup("namespace").Usage, cmd.Flags().Lookup("snapshot").Usage = lookInUsage, oneSnapshotUsage
	cmd.ValidArgsFunction = offer(func(*cobra.Command, string) []string { return engines.profiles.profileNames(profile.OperatorKind) })
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		var result compare.Report
		err := target.runOnOne(cmd, engines, func(_ context.Context, run clusterRun) (err error) {
			operator, isOperator := run.engine.Profiles.Lookup(names[0]).(*profile.Operator)
			if !isOperator {
				return fmt.Errorf("there is no profile of an operator %s; `willrun profiles` lists them, and --profiles adds your own",
					names[0])
			}
			result, err = compare.Cluster(run.target.Cluster, run.engine.Profiles, operator, target.namespace)
			result.Gaps = append(result.Gaps, run.target.Cluster.UnreadGaps()...)
			return err
		})
		if err != nil {
			return err
		}
		lines, code := comparisonLines(names[0], result)
		for i, line := range lines {
			lines[i] = report.Plain(scrubber.Text(line))
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n")); err != nil || code == exitRuns {
			return err
		}
		return exitCode(code)
	}
	return cmd
}

func comparisonLines(name string, result compare.Report) (lines []string, code int) {
	same, different := 0, 0
	for _, one := range result.Results {
		lines = append(lines, fmt.Sprintf("%-14s %s", one.Outcome, one.Workload))
		for _, d := range one.Differences {
			lines = append(lines, "    "+d.Field,
				"        predicted: "+cmp.Or(d.Predicted, "not set"), "        made:      "+cmp.Or(d.Made, "not set"))
		}
		if one.Outcome == compare.Same {
			same++
		} else if !one.Agrees() {
			different++
		}
	}
	for _, gap := range result.Gaps {
		lines = append(lines, fmt.Sprintf("%-14s %s: %s", "not compared", gap.What, gap.Why))
	}
	switch {
	case different > 0:
		all := prose.Count(same+different, "workload")
		return append(lines, fmt.Sprintf("The profile %s is wrong about %d of %s.", name, different, all)),
			exitFails
	case len(result.Operators) == 0:
		return append(lines, "Nothing was compared: no workload of the cluster fits the detect of "+name+"."), exitUnchecked
	case same == 0:
		return append(lines, "Nothing was compared: the cluster has no workload that "+name+" predicts."), exitUnchecked
	case len(result.Gaps) > 0:
		code = exitUnchecked
	}
	return append(lines, fmt.Sprintf("The profile %s agrees with %s.", name, prose.Count(same, "workload"))), code
}
