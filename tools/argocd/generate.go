package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/reposerver/repository"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/git"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
)

// generateCommand is the repo server's render, on files that are at hand. Like the server, it may edit them.
func generateCommand() *cobra.Command {
	request := &apiclient.ManifestRequest{AppLabelKey: common.LabelKeyAppInstance}
	command := &cobra.Command{
		Use: "generate REPOSITORY", Short: "Print the objects of the Application that is given as JSON on standard input",
		Args: cobra.ExactArgs(1), SilenceUsage: true,
		RunE: func(command *cobra.Command, args []string) error {
			var app v1alpha1.Application
			if err := json.NewDecoder(command.InOrStdin()).Decode(&app); err != nil {
				return err
			}
			source := argo.NormalizeApplicationSpec(&app.Spec).GetSource()
			request.AppName, request.Namespace, request.ProjectName = app.Name, app.Spec.Destination.Namespace, app.Spec.Project
			request.ApplicationSource, request.Repo = &source, &v1alpha1.Repository{Repo: source.RepoURL}
			response, err := repository.GenerateManifests(command.Context(), filepath.Join(args[0], source.Path), args[0], "",
				request, true, git.NoopCredsStore{}, resource.Quantity{}, nil)
			if err != nil {
				return err
			}
			for _, manifest := range response.Manifests {
				// The application controller decodes each one.
				if _, err := v1alpha1.UnmarshalToUnstructured(manifest); err != nil {
					return err
				}
				fmt.Println(manifest)
			}
			return nil
		},
	}
	command.Flags().StringVar(&request.KubeVersion, "kube-version", "", "the cluster's version")
	command.Flags().StringSliceVar(&request.ApiVersions, "api-versions", nil, "what the cluster serves")
	return command
}
