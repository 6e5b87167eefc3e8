// Package cli is the command line: flags, output and exit codes.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cli/heap"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

// The exit codes are a contract.
const (
	exitRuns      = 0
	exitFails     = 1
	exitTrouble   = 2
	exitUnchecked = 3
)

// exitCode is the error by which a command that has said everything sets the exit code.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Main runs the process's command line and returns its exit code.
func Main() int {
	setUpProcess()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scrubber := newScrubber(os.Args[1:])
	root := newRoot(scrubber)
	root.SetErr(scrub.Writer{Scrubber: scrubber, To: os.Stderr}) // Only the libraries write through the filter.
	defer filterStderr()()
	followProgramName(root, os.Args)
	err := untilCancelled(ctx, func() error { return execute(ctx, root) })
	err = cmp.Or(limit.Runaway(err), err)
	var code exitCode
	switch {
	case err == nil:
		return exitRuns
	case errors.As(err, &code):
		return int(code)
	case ctx.Err() != nil:
		root.PrintErrln("willrun: interrupted")
	default:
		lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
		for i, line := range lines {
			lines[i] = report.Plain(line)
		}
		root.PrintErrln("willrun: " + strings.Join(lines, "\n"))
	}
	return exitTrouble
}

// tidyTime is how long an interrupted command has to remove its temporary files.
const tidyTime = 500 * time.Millisecond

// untilCancelled does not wait for work that cannot be cancelled, such as reading standard input or a template's loop.
func untilCancelled(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(tidyTime):
		return ctx.Err()
	}
}

// execute turns a panic into a message.
func execute(ctx context.Context, root *cobra.Command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fleet.InternalError(cause)
		}
	}()
	if err := limit.CheckEnvironment(); err != nil {
		return err
	}
	return root.ExecuteContext(ctx)
}

func newRoot(scrubber *scrub.Scrubber) *cobra.Command {
	root := &cobra.Command{
		Use:   "willrun",
		Short: "Will this add-on run on this cluster, on which nodes, and if not, why?",
		Long: `willrun says whether a chart, a kustomization or plain YAML will really run on a Kubernetes
cluster, on which nodes, and if not, why. It changes no cluster.

Exit codes: 0 it runs; 1 an error was found; 2 willrun could not do its job;
3 no error, but something that could refuse the install was not checked.`,
		Example: `  willrun demo
  willrun check ./chart -f values.yaml -n monitoring
  willrun fix ./chart -f values.yaml -n monitoring
  willrun why deployment/agent -n monitoring
  willrun snapshot --all-contexts snapshots && willrun init && willrun check`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: paceCollector,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%s", err) })
	root.AddCommand(
		newAudit(scrubber),
		newCheck(scrubber),
		newCIS(scrubber),
		newDemo(),
		newExplain(),
		newFix(scrubber),
		newInit(),
		newProfiles(scrubber),
		newSnapshot(),
		newVersion(),
		newWait(scrubber),
		newWhy(scrubber),
	)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  willrun help check\n  willrun help cis plan"
	return root
}

func paceCollector(cmd *cobra.Command, _ []string) {
	if cmd.Name() == "audit" {
		heap.Pace(heap.SaveMemory)
	} else {
		heap.Pace(heap.SaveTime)
	}
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}
