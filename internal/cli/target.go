package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/config"
)

const oneSnapshotUsage = "the cluster, as a file or folder of its objects (default: the live cluster of the current context)"

// targetFlags say which clusters a command is about.
type targetFlags struct {
	snapshots   []string
	namespace   string
	kubeVersion string
	// measurePages has the sizes of a live cluster's pages taken.
	measurePages bool
	assume       *assumeFlags
	kubectl      *kubectlFlags
	// dryRun lets a live cluster's API server judge the pods too.
	dryRun bool
	// configFlags, limitFlags and only are those of the commands that have them.
	configFlags *configFlags
	limitFlags  *limitFlags
	only        []string

	// config and members are set by choose.
	config  *config.Config
	members []*member
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	target := &targetFlags{assume: addAssumeFlags(cmd), kubectl: addKubectlFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&target.snapshots, "snapshot", nil,
		"the cluster, as a file or folder of its objects (repeat for several clusters; "+
			"default: the live cluster of the current context)")
	flags.StringVarP(&target.namespace, "namespace", "n", "", "the namespace of objects that name none")
	flags.StringVar(&target.kubeVersion, "kube-version", "", "the cluster's Kubernetes version, such as 1.34 (default: its own)")
	completeFlag(cmd, "namespace", target.namespaceNames)
	return target
}

// withConfig adds the flags of the commands that follow the configuration.
func (t *targetFlags) withConfig(cmd *cobra.Command) *targetFlags {
	t.configFlags = addConfigFlags(cmd)
	cmd.Flags().StringSliceVar(&t.only, "only", nil, "only the clusters with this `name`, in which * stands for any text (repeatable)")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("only", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		if settings, err := t.configFlags.load(cmd); err == nil {
			return settings.Named("*"), cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveError
	})
	return t
}

// withFleet adds the flags of the commands that take several clusters.
func (t *targetFlags) withFleet(cmd *cobra.Command) *targetFlags {
	t.limitFlags = addLimitFlags(cmd)
	t.kubectl.withSeveral(cmd)
	return t.withConfig(cmd)
}

func (t *targetFlags) readsStdin() bool {
	return slices.Contains(t.snapshots, "-") || slices.Contains(t.assume.paths, "-")
}

// isLive reports whether the target is the kubeconfig's cluster, and fails if the flags name both sorts.
func (t *targetFlags) isLive(cmd *cobra.Command) (bool, error) {
	if flag := t.kubectl.chosenCluster(); flag != "" && len(t.snapshots) > 0 {
		return false, usageError(cmd, "name the cluster with --snapshot or with %s, not both", flag)
	}
	if len(only(t.snapshots, func(path string) bool { return path == "-" })) > 1 {
		return false, usageError(cmd, "standard input can be only one of the clusters")
	} else if slices.Contains(t.snapshots, "") {
		return false, usageError(cmd, "--snapshot needs a path")
	}
	return len(t.snapshots) == 0, nil
}

func parseKubeVersion(text string) (*version.Version, error) {
	if text == "" {
		return nil, nil
	}
	release, err := version.ParseGeneric(text)
	if err != nil || release.Major() != 1 {
		return nil, fmt.Errorf("--kube-version %s is not a Kubernetes version such as 1.34 or v1.34.3", text)
	}
	return release, nil
}
