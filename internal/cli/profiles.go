package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

// profileFlags choose the profiles of operators and platforms.
type profileFlags struct {
	paths     []string
	platforms []string
}

func addProfileFlags(cmd *cobra.Command) *profileFlags {
	p := &profileFlags{}
	cmd.Flags().StringArrayVar(&p.paths, "profiles", nil,
		"a file or `folder` with your own profiles of operators and platforms (repeatable)")
	return p
}

// withPlatforms adds the flag of the commands that apply a platform's rules.
func (p *profileFlags) withPlatforms(cmd *cobra.Command) *profileFlags {
	cmd.Flags().StringSliceVar(&p.platforms, "platform", nil,
		"the `platform` whose rules apply, such as talos or gke-autopilot, or none (default: what the nodes show)")
	completeFlag(cmd, "platform", func(*cobra.Command, string) []string { return append(p.profileNames("Platform"), "none") })
	return p
}

func (p *profileFlags) load() (*profile.Set, error) { return profile.Load(p.paths, p.platforms) }

func newProfiles(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profiles [NAME]",
		Short: "List what willrun knows of operators and platforms",
		Long: `Lists the profiles, or prints one with the source of each fact. With --profiles it also verifies your own.
A printed profile is a good start for one of your own. With --test it runs the examples of your profiles,
which stand in a folder testdata beside them.`,
		Example: `  willrun profiles
  willrun profiles trivy-operator
  willrun profiles --profiles ./my-profiles
  willrun profiles --test ./my-profiles
  willrun profiles --schema > profile.schema.json`,
	}
	cmd.AddCommand(newProfilesDraft(scrubber), newProfilesCompare(scrubber))
	flags := addProfileFlags(cmd)
	cmd.ValidArgsFunction = offer(func(*cobra.Command, string) []string { return flags.profileNames("") })
	schema := cmd.Flags().Bool("schema", false, "print the JSON schema of a profile")
	test := cmd.Flags().Bool("test", false, "run the examples of the profiles in the files or folders that are named")
	cmd.MarkFlagsMutuallyExclusive("schema", "test")
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		if *test {
			return nil
		}
		return cobra.MaximumNArgs(1)(cmd, names)
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *test {
			return runExamples(cmd, slices.Concat(flags.paths, names))
		}
		profiles, err := flags.load()
		switch {
		case err != nil:
		case *schema:
			_, err = cmd.OutOrStdout().Write(profile.Schema())
		case len(names) == 0:
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, p := range profiles.All() {
				about, proved := p.About(), ""
				if operator, isOperator := p.(*profile.Operator); isOperator && operator.Proved != "" {
					proved = " (proved at " + operator.Proved + ")"
				}
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", about.Name, strings.ToLower(about.Kind), report.Plain(about.Summary+proved))
			}
			err = table.Flush()
		case profiles.Lookup(names[0]) == nil:
			err = fmt.Errorf("there is no profile %s; `willrun profiles` lists them", names[0])
		default:
			_, err = cmd.OutOrStdout().Write(profiles.Lookup(names[0]).About().Text)
		}
		return err
	}
	return cmd
}

// loadFor is load with the configuration's profiles, and with a cluster's platforms unless the flag names some.
func (p *profileFlags) loadFor(settings *config.Config, m *member) (*profile.Set, error) {
	platforms := p.platforms
	if len(platforms) == 0 {
		platforms = m.Platforms
	}
	return profile.Load(slices.Concat(settings.Paths(settings.Profiles), p.paths), platforms)
}
