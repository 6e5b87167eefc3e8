package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

// addKyvernoFlag gives the commands that evaluate policies one kyverno command, which they find in their context.
func addKyvernoFlag(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		addKyvernoFlag(cmd)
		if !slices.Contains([]string{"audit", "check", "fix", "wait", "why"}, cmd.Name()) && root.Name() != "cis" {
			continue
		}
		named := cmd.Flags().String("kyverno-cli", "", "the kyverno command that evaluates Kyverno's policies (default: $WILLRUN_KYVERNO_CLI, or else the one on PATH)")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			command, err := kyverno.Find(cmp.Or(*named, os.Getenv("WILLRUN_KYVERNO_CLI")))
			if err != nil {
				return usageError(cmd, "the kyverno command that --kyverno-cli or WILLRUN_KYVERNO_CLI names cannot be run: %s", err)
			}
			cmd.SetContext(kyverno.WithCommand(cmd.Context(), command))
			return run(cmd, args)
		}
	}
}

// kyvernoNeeds is what a snapshot must hold for Kyverno's policies to be evaluated on it.
func kyvernoNeeds(c *cluster.Cluster) (needs snapshot.PolicyNeeds) {
	background := kyverno.BackgroundOf(c)
	for _, key := range kyverno.SettingKeys {
		needs.ConfigMapKeys = append(needs.ConfigMapKeys, background.Home+"/*/"+key)
	}
	for _, name := range background.ConfigMaps {
		needs.ConfigMapKeys = append(needs.ConfigMapKeys, name.String()+"/*")
	}
	for _, api := range c.Discovered {
		if background.Names(api.GroupKind(), api.Resource) {
			needs.Kinds = append(needs.Kinds, api.GroupKind().String())
		}
	}
	return needs
}
