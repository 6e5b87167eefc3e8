package cli

import (
	"cmp"
	"runtime"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/fleet"
)

// limitFlags bound the clusters that are worked on at one time.
type limitFlags struct {
	parallel int
	memory   string
}

func addParallelFlag(cmd *cobra.Command) *limitFlags {
	f := &limitFlags{memory: "2Gi"}
	cmd.Flags().IntVar(&f.parallel, "parallel", 0, "how many clusters to work on at once (default: the number of CPUs, from 4 to 16)")
	return f
}

func addLimitFlags(cmd *cobra.Command) *limitFlags {
	f := addParallelFlag(cmd)
	cmd.Flags().StringVar(&f.memory, "max-memory", f.memory, "work on fewer clusters at once where they would need more than this `size`")
	return f
}

// limits gives a command without these flags one cluster at a time.
func (f *limitFlags) limits(cmd *cobra.Command) (fleet.Limits, error) {
	if f == nil {
		return fleet.Limits{Parallel: 1, Memory: 1}, nil
	}
	memory, err := resource.ParseQuantity(f.memory)
	if err != nil || memory.Value() < 1<<20 {
		return fleet.Limits{}, usageError(cmd, "--max-memory %s is not a size such as 512Mi or 4Gi", f.memory)
	} else if f.parallel < 0 || f.parallel == 0 && cmd.Flags().Changed("parallel") {
		return fleet.Limits{}, usageError(cmd, "--parallel must be at least 1")
	}
	// A live cluster is mostly waited for, so even a small machine takes several.
	return fleet.Limits{Parallel: cmp.Or(f.parallel, min(max(runtime.GOMAXPROCS(0), 4), 16)), Memory: memory.Value()}, nil
}
