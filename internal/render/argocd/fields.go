package argocd

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

const (
	specFields   = "destination ignoreDifferences info project revisionHistoryLimit source sourceHydrator sources syncPolicy"
	sourceFields = "chart directory helm kustomize name path plugin ref repoURL tagPrefix targetRevision"
	// warnOfUnknownKeys reports the other keys under helm.
	helmFields      = "* fileParameters parameters releaseName skipCrds valueFiles values valuesObject"
	directoryFields = "exclude include jsonnet recurse"
)

var applicationFields = install.FieldsByLevel{
	"spec":                         specFields,
	"spec.destination":             "name namespace server",
	"spec.syncPolicy":              "automated managedNamespaceMetadata retry syncOptions",
	"spec.source":                  sourceFields,
	"spec.source.directory":        directoryFields,
	"spec.source.helm":             helmFields,
	"spec.source.helm.parameters":  "forceString name value",
	"spec.sources":                 sourceFields,
	"spec.sources.directory":       directoryFields,
	"spec.sources.helm":            helmFields,
	"spec.sources.helm.parameters": "forceString name value",
}

// readSyncOptions are those that change what willrun predicts.
var readSyncOptions = []string{"CreateNamespace=true", "Force=true", "Replace=true", "ServerSideApply=true"}

func (app *application) warnOfStrayOptions() {
	for i, option := range app.spec.SyncPolicy.SyncOptions {
		for _, known := range readSyncOptions {
			if option != known && values.Resembles(option, known) {
				at := app.Locate(install.Indexed("spec.syncPolicy.syncOptions", i))
				app.env.Out.AddWarning(finding.InstallerSettingIgnored, app.Identity(), at,
					fmt.Sprintf("Argo CD ignores the sync option %q; it reads %s", option, known))
			}
		}
	}
}
