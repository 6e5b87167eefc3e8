package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/fleet"
)

// configFlags choose the configuration.
type configFlags struct {
	path string
	none bool
}

func addConfigFlags(cmd *cobra.Command) *configFlags {
	f := &configFlags{}
	cmd.Flags().StringVar(&f.path, "config", "",
		"the configuration `file` (default: "+config.FileName+" here, or above in the Git checkout)")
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

func ignoresOf(cmd *cobra.Command, settings *config.Config) *fleet.Ignores {
	return fleet.NewIgnores(settings, cmd.Name(), time.Now())
}
