package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/render/source"
)

// assumeFlags name what is laid over a cluster.
type assumeFlags struct {
	paths []string
	azure azure.Options
}

func addAssumeFlags(cmd *cobra.Command) *assumeFlags {
	assume := &assumeFlags{}
	cmd.Flags().StringArrayVar(&assume.paths, "assume", nil,
		"what if: a file or folder of objects, or of Azure Policy assignments, laid over the cluster (repeatable)")
	assume.azure.AddFlags(cmd.Flags())
	assume.azure.CacheDir = source.CacheFolder()
	return assume
}

// read gives the namespace, if there is one, to built-in objects that need one and name none.
func (a *assumeFlags) read(stdin io.Reader, namespace string) (target.Assumptions, error) {
	assumed := target.Assumptions{Azure: a.azure}
	err := assumed.Read(a.paths, stdin, namespace)
	return assumed, err
}

// withOffline is for the commands that render nothing. The others have --offline among the flags of a render.
func (a *assumeFlags) withOffline(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.azure.Offline, "offline", false, "fetch no template for --assume; one that is neither local nor cached is a gap")
}
