package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

// choice is a flag that takes one of some words. The first is its default.
type choice struct {
	value   string
	allowed []string
}

func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	flag := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return flag
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func addFormat(cmd *cobra.Command) *choice {
	return addChoice(cmd, "output", "o", "the report's format", "text", "json")
}

// outputFlags are those of every command that ends in a finding.Report.
type outputFlags struct {
	format   *choice
	failOn   *choice
	files    *reportFiles
	scrubber *scrub.Scrubber
	// all keeps a text report from being shortened.
	all bool
}

// addOutputFlags offers every format of the report package, and any that are the command's own.
func addOutputFlags(cmd *cobra.Command, scrubber *scrub.Scrubber, ownFormats ...string) outputFlags {
	formats := slices.Concat(report.Formats, ownFormats)
	return outputFlags{
		scrubber: scrubber,
		format:   addChoice(cmd, "output", "o", "the report's format", formats...),
		files:    addReportFiles(cmd, formats),
		failOn:   addChoice(cmd, "fail-on", "", "the least severe finding that makes the exit code 1", "error", "warning", "never"),
	}
}

// deliver writes the report, and returns its exit code as an error unless that is 0.
func (o outputFlags) deliver(cmd *cobra.Command, clusters ...*finding.Cluster) error {
	result := finding.Report{Clusters: clusters}
	if err := writeReport(cmd, o, result, report.Write); err != nil {
		return err
	}
	fails := func(c *finding.Cluster) bool {
		return c.Count(finding.Error) > 0 || o.failOn.value == "warning" && c.Count(finding.Warning) > 0
	}
	switch {
	case slices.ContainsFunc(clusters, func(c *finding.Cluster) bool { return c.Error != "" }):
		return exitCode(exitTrouble)
	case o.failOn.value == "never":
		return nil
	case slices.ContainsFunc(clusters, fails):
		return exitCode(exitFails)
	case slices.ContainsFunc(clusters, (*finding.Cluster).InDoubt):
		return exitCode(exitUnchecked)
	default:
		return nil
	}
}

// writeReport has a result written to standard output, and to each file of --report.
func writeReport[T any](cmd *cobra.Command, o outputFlags, result T, write func(io.Writer, string, T, report.Options) error) error {
	shown := scrub.Value(o.scrubber, result)
	options := report.Options{
		Command: strings.TrimPrefix(cmd.CommandPath(), cmd.Root().CommandPath()+" "), Version: ownVersion(),
		WarningsFail: o.failOn.value == "warning", Path: repositoryPaths(),
	}
	options.Style.All = o.all
	var failures []error
	for _, file := range o.files.files {
		failures = append(failures, file.write(func(w io.Writer) error { return write(w, file.format, shown, options) }))
	}
	options.Style = styleOf(cmd.OutOrStdout())
	options.Style.All = o.all
	if err := errors.Join(append(failures, write(cmd.OutOrStdout(), o.format.value, shown, options))...); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// styleOf gives colour and a width to a terminal alone.
func styleOf(w io.Writer) report.Style {
	file, isFile := unscrubbed(w).(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return report.Style{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	// A pipeline may give its jobs a terminal, and keeps all that they write to it.
	return report.Style{Width: width, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Private: !inPipeline()}
}
