package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cis"
	"github.com/willrun/willrun/internal/scrub"
)

func newCIS(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cis",
		Short: "Get a CIS benchmark result from every node",
		Long: `Plans a kube-bench Job for each node, the tainted ones included, and gathers the results.
willrun itself creates nothing, and runs no benchmark.`,
		Example: "  willrun cis plan | kubectl apply -f -\n  willrun cis report --wait",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return usageError(cmd, "name a command: plan or report") },
	}
	cmd.AddCommand(newCISPlan(scrubber), newCISReport(scrubber))
	return cmd
}

// cisFlags are those that plan and report share.
type cisFlags struct {
	target          *targetFlags
	engines         *engineFlags
	selector        string
	onePerPool, all bool
}

func addCISFlags(cmd *cobra.Command, scrubber *scrub.Scrubber) *cisFlags {
	f := &cisFlags{target: addTargetFlags(cmd), engines: addEngineFlags(cmd, scrubber)}
	flags := cmd.Flags()
	flags.StringVarP(&f.selector, "selector", "l", "", "only the nodes that match this label `selector`")
	flags.BoolVar(&f.onePerPool, "one-per-pool", false, "let one node stand for those that share its pool, role and benchmark")
	flags.BoolVar(&f.all, "all", false, "list everything, and not just what fits one screen")
	f.target.assume.withOffline(cmd)
	flags.Lookup("snapshot").Usage = oneSnapshotUsage
	return f
}

func (f *cisFlags) scope(cmd *cobra.Command) (cis.Scope, error) {
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return cis.Scope{}, usageError(cmd, "--selector %s: %s", f.selector, err)
	} else if len(f.target.snapshots) > 1 {
		return cis.Scope{}, usageError(cmd, "name one cluster")
	}
	return cis.Scope{Selector: selector, OnePerPool: f.onePerPool}, nil
}
