package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// followProgramName makes willrun a kubectl plugin if it was started under one of the two names that kubectl looks for.
func followProgramName(root *cobra.Command, arguments []string) {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(arguments[0])), ".exe") {
	case "kubectl_complete-willrun":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, arguments[1:]...))
	case "kubectl-willrun":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl willrun"}
		renameInExamples(root, regexp.MustCompile(`(?m)(^ *|[|&;] )willrun `))
	default:
		addCompletionCommand(root)
		return
	}
	// A plugin is completed by kubectl's own script.
	root.CompletionOptions.DisableDefaultCmd = true
}

func renameInExamples(cmd *cobra.Command, invocation *regexp.Regexp) {
	cmd.Example = invocation.ReplaceAllString(cmd.Example, "${1}kubectl willrun ")
	for _, child := range cmd.Commands() {
		renameInExamples(child, invocation)
	}
}
