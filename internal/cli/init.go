package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/fleet/draft"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

type initFlags struct {
	kubectl              *kubectlFlags
	snapshots            []string
	force, print, schema bool
}

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [SNAPSHOT...]",
		Short: "Draft " + config.FileName + " from this repository and the snapshots of its clusters",
		Long: `Looks through the current folder for what Flux or Argo CD start from, or else for charts, kustomizations and
manifests, and pairs them with the clusters by name. It says where it had to guess. It connects to nothing.

The clusters are the snapshots and contexts that you name, or else the snapshots in the folder.`,
		Example: `  willrun snapshot --all-contexts snapshots && willrun init
  willrun init ../snapshots/*.yaml.gz
  willrun init --context prod --context staging --print
  willrun init --schema > willrun.schema.json`,
	}
	f := &initFlags{kubectl: addKubectlFlags(cmd).withSeveral(cmd)}
	flags := cmd.Flags()
	flags.Lookup("as").Hidden, flags.Lookup("request-timeout").Hidden = true, true
	flags.Lookup("context").Usage = "a cluster, by its context's `name` in the kubeconfig (repeatable)"
	flags.StringArrayVar(&f.snapshots, "snapshot", nil, "a cluster, as another way to give SNAPSHOT (repeatable)")
	flags.BoolVar(&f.force, "force", false, "replace the file that is there")
	flags.BoolVar(&f.print, "print", false, "print the draft, and write no file")
	flags.BoolVar(&f.schema, "schema", false, "print the JSON schema of the configuration")
	flags.Bool("offline", false, "changes nothing, since init never connects")
	flags.Lookup("offline").Hidden = true
	cmd.RunE = f.run
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, arguments []string) (err error) {
	if f.schema {
		_, err := cmd.OutOrStdout().Write(config.Schema())
		return err
	}
	snapshots := slices.Concat(arguments, f.snapshots)
	if slices.Contains(snapshots, "-") {
		return usageError(cmd, "a configuration names its snapshots by path, so none can be standard input")
	}
	if !f.print {
		if err := f.checkRoom(); err != nil {
			return err
		}
	}
	var contexts []string
	if len(f.kubectl.contexts) > 0 || f.kubectl.allContexts {
		if contexts, err = f.kubectl.chosenContexts(cmd); err != nil {
			return err
		}
	}
	drafted, err := draft.Make(snapshots, contexts)
	if err != nil {
		return err
	}
	if f.print {
		_, err = fmt.Fprint(cmd.OutOrStdout(), drafted.Text())
	} else if err = replaceFile(config.FileName, drafted.Text()); err == nil {
		cmd.PrintErrf("Wrote %s, with %s and %s. Read it, then run `willrun check`.\n",
			config.FileName, prose.Count(len(drafted.Clusters), "cluster"), prose.Count(drafted.Inputs(), "input"))
	}
	if err != nil {
		return err
	}
	for _, doubt := range drafted.Doubts {
		cmd.PrintErrln(report.Plain("  - " + doubt))
	}
	return nil
}

func (f *initFlags) checkRoom() error {
	if _, err := os.Lstat(config.OtherFileName); err == nil {
		return fmt.Errorf("%s is there already; remove it, or see a new draft with --print", config.OtherFileName)
	}
	if _, err := os.Lstat(config.FileName); !errors.Is(err, fs.ErrNotExist) && !f.force {
		return fmt.Errorf("%s is there already; see a new draft with --print, or replace it with --force", config.FileName)
	}
	return nil
}

// replaceFile writes a file whole or not at all.
func replaceFile(path, text string) error {
	if err := atomicfile.Write(path, []byte(text), atomicfile.Shared); err != nil {
		return fmt.Errorf("%s: %w", path, atomicfile.Cause(err))
	}
	return nil
}
