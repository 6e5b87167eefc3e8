package cli

import (
	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/scrub"
)

// baselineFlag names an earlier report.
type baselineFlag struct {
	path     string
	baseline *fleet.Baseline
}

func addBaselineFlag(cmd *cobra.Command) *baselineFlag {
	f := &baselineFlag{}
	cmd.Flags().StringVar(&f.path, "baseline", "", "fail only on what this earlier JSON `report` does not have")
	return f
}

func (f *baselineFlag) load() (err error) {
	if f.path != "" {
		f.baseline, err = fleet.LoadBaseline(f.path)
	}
	return err
}

// conclude finishes the results, and marks what is not new. It comes after the ignores: those go by the real names, and a
// baseline has the hidden ones.
func (f *baselineFlag) conclude(scrubber *scrub.Scrubber, results []*finding.Cluster) {
	for _, result := range results {
		result.Finish()
	}
	if f.baseline == nil {
		return
	}
	baseline := f.baseline.Scrubbed(scrubber)
	for i, result := range results {
		results[i] = scrub.Value(scrubber, result)
		results[i].Finish()
		baseline.Mark(results[i])
	}
}
