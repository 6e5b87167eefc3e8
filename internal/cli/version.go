package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// releasedAs is set by the linker for a release, which may be built where Go can see no version.
var releasedAs string

func ownVersion() string {
	if build, known := debug.ReadBuildInfo(); known && releasedAs == "" {
		return cmp.Or(build.Main.Version, "(devel)")
	}
	return cmp.Or(releasedAs, "(devel)")
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print willrun's version, and those of the projects whose code decides",
		Example: "  willrun version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			versions := map[string]string{}
			if build, known := debug.ReadBuildInfo(); known {
				for _, dependency := range build.Deps {
					versions[dependency.Path] = dependency.Version
				}
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "willrun %s\nKubernetes %s, Helm %s, Kustomize API %s, Gatekeeper %s\n", ownVersion(),
				versions["k8s.io/kubernetes"], versions["helm.sh/helm/v4"], versions["sigs.k8s.io/kustomize/api"],
				versions["github.com/open-policy-agent/gatekeeper/v3"])
			return err
		},
	}
}
