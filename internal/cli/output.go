package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/report"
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
	format *choice
	failOn *choice
}

func addOutputFlags(cmd *cobra.Command) outputFlags {
	return outputFlags{
		format: addFormat(cmd),
		failOn: addChoice(cmd, "fail-on", "", "the least severe finding that makes the exit code 1", "error", "warning", "never"),
	}
}

// deliver writes the report, and returns its exit code as an error unless that is 0.
func (o outputFlags) deliver(cmd *cobra.Command, clusters ...*finding.Cluster) error {
	result := finding.Report{SchemaVersion: finding.SchemaVersion, Clusters: clusters}
	var err error
	if out := cmd.OutOrStdout(); o.format.value == "json" {
		err = report.JSON(out, result)
	} else {
		err = report.Text(out, result, styleOf(out))
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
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

// styleOf gives colour and a width to a terminal alone.
func styleOf(w io.Writer) report.Style {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return report.Style{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return report.Style{Width: width, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}
