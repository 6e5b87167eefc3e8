package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print willrun's version, and those of the projects whose code decides",
		Example: "  willrun version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			versions := map[string]string{}
			own := "(devel)"
			if build, known := debug.ReadBuildInfo(); known {
				own = build.Main.Version
				for _, dependency := range build.Deps {
					versions[dependency.Path] = dependency.Version
				}
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "willrun %s\nKubernetes %s, Helm %s, Kustomize API %s, Gatekeeper %s\n", own,
				versions["k8s.io/kubernetes"], versions["helm.sh/helm/v4"], versions["sigs.k8s.io/kustomize/api"],
				versions["github.com/open-policy-agent/gatekeeper/v3"])
			return err
		},
	}
}
