package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/explain"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/report"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [CODE]",
		Short:   "Explain the code of a finding or a gap, or list them all",
		Example: "  willrun explain taint-not-tolerated\n  willrun explain",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var codes []cobra.Completion
			for _, entry := range finding.Catalogue() {
				codes = append(codes, cobra.CompletionWithDesc(string(entry.Code), entry.Summary))
			}
			return codes, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			if len(args) == 0 {
				_, err := io.WriteString(out, report.Codes(finding.Catalogue()))
				return err
			}
			entry, found := finding.Lookup(finding.Code(args[0]))
			if !found {
				return unknownCode(args[0])
			}
			_, err := io.WriteString(out, report.Explanation(entry, explain.ExampleOf(entry.Code), styleOf(out)))
			return err
		},
	}
}

func unknownCode(code string) error {
	var similar []string
	for _, entry := range finding.Catalogue() {
		if strings.Contains(strings.ReplaceAll(string(entry.Code), "-", ""), strings.ReplaceAll(strings.ToLower(code), "-", "")) {
			similar = append(similar, string(entry.Code))
		}
	}
	if len(similar) > 0 {
		return fmt.Errorf("there is no finding or gap %q; did you mean %s?", code, strings.Join(similar, " or "))
	}
	return fmt.Errorf("there is no finding or gap %q; `willrun explain` lists them", code)
}
