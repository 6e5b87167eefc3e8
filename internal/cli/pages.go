package cli

import (
	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/report"
)

func addMeasureFlag(cmd *cobra.Command, measure *bool) {
	cmd.Flags().BoolVar(measure, "measure-pages", false,
		"read every object of a live cluster, keep only sizes, and estimate the memory of Gatekeeper's audit")
}

// printEstimates says on standard error what the profiles make of the sizes that a snapshot has taken.
func printEstimates(cmd *cobra.Command, client *live.Client, pages *surroundings.PageSizes, profiles *profile.Set) error {
	c := client.Source(cmd.Context()).Cluster()
	for _, instance := range profiles.Measured(profile.NewView(c, pages)) {
		for _, found := range instance.Check(profile.ForCheck) {
			cmd.PrintErrln(report.Plain(string(found.Severity) + ": " + found.Object.String() + ": " + found.Message + ". " + found.Advice))
		}
		for _, gap := range instance.Gaps {
			cmd.PrintErrln(report.Plain("Not checked: " + gap.What + ": " + gap.Why))
		}
	}
	return c.Err()
}
