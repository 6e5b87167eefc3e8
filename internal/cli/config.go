package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/profile"
)

// configFlags choose the configuration.
type configFlags struct {
	path string
	none bool
}

func addConfigFlags(cmd *cobra.Command) *configFlags {
	f := &configFlags{}
	cmd.Flags().StringVar(&f.path, "config", "", "the configuration `file` (default: "+config.FileName+" here, or above in the Git checkout)")
	cmd.Flags().BoolVar(&f.none, "no-config", false, "read no configuration")
	return f
}

// load returns an empty configuration where there is none, or where the command has no such flags.
func (f *configFlags) load(cmd *cobra.Command) (_ *config.Config, err error) {
	if f == nil || f.none && f.path == "" {
		return &config.Config{}, nil
	} else if f.none {
		return nil, usageError(cmd, "give --config or --no-config, not both")
	}
	path := f.path
	if path == "" {
		if path, err = config.Find(); err != nil || path == "" {
			return &config.Config{}, err
		}
	}
	return config.Load(path)
}

// loadFor is load with the configuration's profiles, and with a cluster's platforms unless the flag names some.
func (p *profileFlags) loadFor(settings *config.Config, m *member) (*profile.Set, error) {
	platforms := p.platforms
	if len(platforms) == 0 {
		platforms = m.Platforms
	}
	return profile.Load(slices.Concat(settings.Paths(settings.Profiles), p.paths), platforms)
}

func ignoresOf(cmd *cobra.Command, settings *config.Config) *fleet.Ignores {
	return fleet.NewIgnores(settings, cmd.Name(), time.Now())
}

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

// conclude finishes the results, and marks what is not new.
func (f *baselineFlag) conclude(results []*finding.Cluster) {
	for _, result := range results {
		if result.Finish(); f.baseline != nil {
			f.baseline.Mark(result)
		}
	}
}
