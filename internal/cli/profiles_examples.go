package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/engine/profiletest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// runExamples prints what each example of the user's profiles gives.
func runExamples(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("--test needs the file or folder of a profile")
	}
	profiles, err := profile.Load(paths, nil)
	if err != nil {
		return err
	}
	runner, passed, failed := profiletest.NewRunner(profiles), 0, 0
	for _, p := range profiles.Own() {
		file := profile.ExamplesOf(p.About().File)
		outcomes, err := runner.Run(cmd.Context(), p, file)
		if err != nil {
			return err
		}
		for _, outcome := range outcomes {
			line := fmt.Sprintf("ok    %s/%s: %s", p.About().Name, outcome.Name, outcome.Said)
			if outcome.Err == nil {
				passed++
			} else if failed++; outcome.Line == 0 {
				line = fmt.Sprintf("FAIL  %s/%s: %s in %s", p.About().Name, outcome.Name, outcome.Err, file)
			} else {
				line = fmt.Sprintf("FAIL  %s/%s: %s:%d: %s", p.About().Name, outcome.Name, file, outcome.Line, outcome.Err)
			}
			_, _ = fmt.Fprintln(cmd.OutOrStdout(), report.Plain(line))
		}
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s passed, and %d failed.\n", prose.Count(passed, "example"), failed)
	if err != nil || failed == 0 {
		return err
	}
	return exitCode(exitFails)
}
