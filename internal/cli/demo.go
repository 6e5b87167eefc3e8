package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/examples"
	"github.com/willrun/willrun/internal/demo"
	"github.com/willrun/willrun/internal/report"
)

const allStories = "all"

func newDemo() *cobra.Command {
	var names []string
	for _, story := range demo.Stories {
		names = append(names, story.Name)
	}
	cmd := &cobra.Command{
		Use:   "demo [STORY|all]",
		Short: "See willrun at work on built-in examples, with no cluster",
		Long: "Tells the story of a failed install, and runs willrun on its built-in files.\n" +
			"The stories are: " + strings.Join(names, ", ") + ".",
		Example:   "  willrun demo\n  willrun demo all\n  willrun demo --files examples",
		ValidArgs: append(names, allStories),
		Args:      cobra.OnlyValidArgs,
	}
	folder := cmd.Flags().String("files", "", "write the manual's examples into this new folder, to try the commands yourself")
	cmd.RunE = func(cmd *cobra.Command, chosen []string) error {
		switch {
		case *folder != "" && len(chosen) > 0:
			return usageError(cmd, "--files writes the manual's examples, and takes no story")
		case *folder != "":
			return writeExamples(*folder)
		case len(chosen) > 0:
			return tellStories(cmd, chosen)
		}
		if err := tellStories(cmd, names[:1]); err != nil {
			return err
		}
		list := "More stories (`willrun demo all` tells every one):\n"
		for _, story := range demo.Stories[1:] {
			list += fmt.Sprintf("  willrun demo %-15s %s\n", story.Name, story.Title)
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), list)
		return err
	}
	return cmd
}

func tellStories(cmd *cobra.Command, chosen []string) error {
	for _, story := range demo.Stories {
		if !slices.Contains(chosen, story.Name) && !slices.Contains(chosen, allStories) {
			continue
		}
		if err := inCopyOf(story, func() error { return runStory(cmd, story) }); err != nil {
			return fmt.Errorf("demo %s: %w", story.Name, err)
		}
	}
	return nil
}

func writeExamples(folder string) error {
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		return fmt.Errorf("%s exists already; name a new folder", folder)
	}
	return os.CopyFS(folder, examples.Files)
}

// inCopyOf works in a temporary folder that holds a story's files, so that its commands run as a user's would.
func inCopyOf(story demo.Story, work func() error) (err error) {
	folder, err := os.MkdirTemp("", "willrun-demo-")
	if err != nil {
		return err
	}
	previous, _ := os.Getwd()
	defer func() {
		if previous != "" {
			err = errors.Join(err, os.Chdir(previous))
		}
		err = errors.Join(err, os.RemoveAll(folder))
	}()
	files, err := story.Files()
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(folder, files), os.Chdir(folder)); err != nil {
		return err
	}
	return work()
}

func runStory(cmd *cobra.Command, story demo.Story) error {
	out := cmd.OutOrStdout()
	style := styleOf(out)
	text := style.Painted(report.Bold, "━━ "+story.Title) + "\n"
	for _, scene := range story.Scenes {
		text += "\n" + strings.Join(style.Wrap(scene.Narration, 0), "\n") + "\n\n"
		text += style.Painted(report.Bold, "$ willrun "+scene.Command) + "\n"
		if _, err := fmt.Fprint(out, text); err != nil {
			return err
		}
		text = ""
		command, _, redirected := strings.Cut(scene.Command, " > ")
		inner := newRoot(newScrubber(nil))
		inner.SetArgs(strings.Fields(command))
		inner.SetOut(out)
		inner.SetErr(cmd.ErrOrStderr())
		if redirected {
			// As in a terminal, what is left to see is standard error.
			inner.SetOut(io.Discard)
			inner.SetErr(out)
		}
		var code exitCode
		if err := inner.ExecuteContext(cmd.Context()); err != nil && !errors.As(err, &code) {
			return err
		}
		if int(code) != scene.Exit {
			return fmt.Errorf("`willrun %s` exited with %d, and the story expects %d", scene.Command, int(code), scene.Exit)
		}
	}
	_, err := fmt.Fprintln(out)
	return err
}
