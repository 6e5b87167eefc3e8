package cli

import (
	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/fleet"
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
