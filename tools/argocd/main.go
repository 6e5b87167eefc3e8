// Command argocd is the three servers of Argo CD that a sync needs, and its render. The first argument names one.
// Upstream's own command also holds the API server and the CLI, which take minutes more to build.
package main

import (
	"os"

	application "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	applicationset "github.com/argoproj/argo-cd/v3/cmd/argocd-applicationset-controller/commands"
	repo "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "argocd"}
	root.AddCommand(application.NewCommand(), applicationset.NewCommand(), repo.NewCommand(), generateCommand())
	if root.Execute() != nil {
		os.Exit(1)
	}
}
