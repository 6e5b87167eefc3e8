package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/report"
)

// choose settles the one cluster that a fix is proved on, and what goes to it.
func (f *fixFlags) choose(cmd *cobra.Command, arguments []string, installed bool) (sent delivery, err error) {
	target, about := f.target, whatIsToInstall
	if installed {
		about = whatIsInstalled
	}
	if err := target.choose(cmd, about); err != nil {
		return sent, err
	}
	sent = delivery{arguments, f.job.Options}
	sent.options.OfferedSources = target.config.SourceFlags()
	if !installed {
		if len(arguments) == 0 && len(target.config.Inputs) == 0 {
			return sent, usageError(cmd, "name a file, folder or chart, an installed KIND/NAME, or a namespace with -n")
		}
		deliveries, err := target.deliveries(cmd, arguments, f.job.Options)
		if err != nil {
			return sent, err
		}
		sent = deliveries[target.members[0]]
	}
	if len(target.members) > 1 {
		return sent, usageError(cmd,
			"a fix is proved on one cluster: choose one of %s with --only; afterwards, check it against all of them",
			namesOf(target.members))
	}
	sent, possible := sent.asFlags()
	if !possible {
		return sent, usageError(cmd, "%s gives these inputs different releases or namespaces, so name one and fix it", target.config.File)
	}
	return sent, nil
}

// followConfig routes a job's Applications as check does, and leaves alone what is ignored.
func (f *fixFlags) followConfig(cmd *cobra.Command, job *fix.Job, arguments []string) {
	clusters := f.target.fleet(arguments, job.Options)
	review := fleet.Review{Clusters: clusters, Ignores: ignoresOf(cmd, f.target.config)}
	job.Options.Place = func() install.Place { return clusters.Place(clusters[0]) }
	printed := map[string]bool{}
	job.Review = func(_ context.Context, check *engine.Check) error {
		for _, note := range review.Drop(check.Result, check.Plan.Routing) {
			if !printed[note] {
				printed[note] = true
				cmd.PrintErrln("willrun: " + report.Plain(note))
			}
		}
		return nil
	}
}
