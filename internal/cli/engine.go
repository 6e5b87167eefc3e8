package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/images"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/scrub"
)

// engineFlags set up the engines of a run. Each cluster has one, since its platforms decide its profiles.
type engineFlags struct {
	profiles    *profileFlags
	checkImages bool
	mirrors     []string
	// shared is what the engines have in common, so that no registry or kyverno command is asked anything twice.
	shared engine.Engine
}

func addEngineFlags(cmd *cobra.Command, scrubber *scrub.Scrubber) *engineFlags {
	f := &engineFlags{profiles: addProfileFlags(cmd).withPlatforms(cmd), shared: engine.Engine{Scrubber: scrubber}}
	addKyvernoFlag(cmd, &f.shared.Kyverno)
	return f
}

// addKyvernoFlag has the kyverno command found before cmd runs.
func addKyvernoFlag(cmd *cobra.Command, command **kyverno.Command) {
	named := cmd.Flags().String("kyverno-cli", "",
		"the kyverno command that evaluates Kyverno's policies (default: $WILLRUN_KYVERNO_CLI, or else the one on PATH)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *command, err = kyverno.Find(cmp.Or(*named, os.Getenv("WILLRUN_KYVERNO_CLI"))); err != nil {
			return usageError(cmd, "the kyverno command that --kyverno-cli or WILLRUN_KYVERNO_CLI names cannot be run: %s", err)
		}
		return nil
	}
}

// withImages adds the flags of the commands that can ask registries.
func (f *engineFlags) withImages(cmd *cobra.Command) *engineFlags {
	flags := cmd.Flags()
	flags.BoolVar(&f.checkImages, "images", false,
		"ask the registries, with your Docker logins, whether each image exists and fits the nodes")
	flags.StringArrayVar(&f.mirrors, "image-mirror", nil, "with --images, look images up as the nodes do, by `FROM=TO` (repeatable)")
	return f
}

// setUpImages gives the engines a reader, if images are to be checked.
func (f *engineFlags) setUpImages(offline bool) (err error) {
	if !f.checkImages && len(f.mirrors) > 0 {
		return errors.New("--image-mirror has no effect without --images")
	} else if !f.checkImages {
		return nil
	}
	options := images.Options{Offline: offline}
	for _, text := range f.mirrors {
		mirror, err := images.ParseMirror(text)
		if err != nil {
			return fmt.Errorf("--image-mirror: %w", err)
		}
		options.Mirrors = append(options.Mirrors, mirror)
	}
	f.shared.Images, err = images.NewReader(options)
	return err
}

func (f *engineFlags) engineFor(settings *config.Config, m *member) (_ *engine.Engine, err error) {
	own := f.shared
	own.Profiles, err = f.profiles.loadFor(settings, m)
	return &own, err
}
