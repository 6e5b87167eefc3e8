package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/values"
)

// fieldsByLevel lists the keys of some mappings of a resource. A level that is a list stands for each of its items.
type fieldsByLevel map[string]string

const (
	argoSourceFields    = "chart directory helm kustomize name path plugin ref repoURL tagPrefix targetRevision"
	argoHelmFields      = "fileParameters parameters releaseName skipCrds valueFiles values valuesObject"
	argoDirectoryFields = "exclude include jsonnet recurse"
	helmActionFields    = "crds disableHooks disableOpenAPIValidation disableSchemaValidation disableTakeOwnership disableWait " +
		"disableWaitForJobs remediation serverSideApply strategy timeout "
	fluxFields = "commonMetadata dependsOn healthCheckExprs interval kubeConfig serviceAccountName suspend targetNamespace timeout "
)

var installerFields = map[schema.GroupKind]fieldsByLevel{
	applicationKind: {
		"spec":                         "destination ignoreDifferences info project revisionHistoryLimit source sourceHydrator sources syncPolicy",
		"spec.destination":             "name namespace server",
		"spec.syncPolicy":              "automated managedNamespaceMetadata retry syncOptions",
		"spec.source":                  argoSourceFields,
		"spec.source.directory":        argoDirectoryFields,
		"spec.source.helm":             argoHelmFields,
		"spec.source.helm.parameters":  "forceString name value",
		"spec.sources":                 argoSourceFields,
		"spec.sources.directory":       argoDirectoryFields,
		"spec.sources.helm":            argoHelmFields,
		"spec.sources.helm.parameters": "forceString name value",
	},
	helmReleaseKind: {
		"spec": fluxFields + "chart chartRef driftDetection install maxHistory persistentClient postRenderStrategy postRenderers " +
			"releaseName rollback storageNamespace test uninstall upgrade values valuesFrom waitStrategy",
		"spec.chart":      "metadata spec",
		"spec.chart.spec": "chart ignoreMissingValuesFiles interval reconcileStrategy sourceRef valuesFile valuesFiles verify version",
		"spec.install":    helmActionFields + "createNamespace replace skipCRDs",
		"spec.upgrade":    helmActionFields + "cleanupOnFail force preserveValues",
		"spec.valuesFrom": "kind literal name optional targetPath valuesKey",
	},
	kustomizationKind: {
		"spec": fluxFields + "components decryption deletionPolicy force healthChecks ignoreMissingComponents images namePrefix " +
			"nameSuffix patches path postBuild prune retryInterval sourceRef wait",
		"spec.postBuild": "substitute substituteFrom substituteStrategy",
	},
}

// warnOfStrayFields stands in for the CRD that the cluster lacks. A newer release may have more fields than are
// listed here, so only one that is almost another, or belongs at another level, is reported.
func (r *renderer) warnOfStrayFields(one *installer) {
	levels := installerFields[one.key.GroupKind]
	if r.servedVersion(one.key.GroupKind) != "" {
		return
	}
	var visit func(level, field string, value gjson.Result)
	visit = func(level, field string, value gjson.Result) {
		if value.IsArray() {
			for i, item := range value.Array() {
				visit(level, indexed(field, i), item)
			}
			return
		}
		for _, key := range slices.Sorted(maps.Keys(value.Map())) {
			if below := level + "." + key; levels[below] != "" {
				visit(below, field+"."+key, value.Map()[key])
			} else if meant := levels.meant(level, key); meant != "" {
				r.addWarning(finding.InstallerSettingIgnored, one.owner(), one.locate(field+"."+key),
					fmt.Sprintf("%s has no field %s.%s; it reads %s", productOf(one.key.GroupKind), field, key, meant))
			}
		}
	}
	if levels != nil {
		visit("spec", "spec", gjson.GetBytes(one.JSON, "spec"))
	}
}

// meant returns the field that a stray key stands for, or "".
func (levels fieldsByLevel) meant(level, key string) string {
	own := strings.Fields(levels[level])
	// warnOfUnknownKeys reports the keys under helm.
	if slices.Contains(own, key) || strings.HasSuffix(level, ".helm") {
		return ""
	}
	for _, known := range own {
		if values.Resembles(key, known) {
			return level + "." + known
		}
	}
	// The nearest level comes first: one below, then one around.
	others := slices.Sorted(maps.Keys(levels))
	below := slices.DeleteFunc(slices.Clone(others), func(other string) bool { return !strings.HasPrefix(other, level+".") })
	for _, other := range slices.Concat(below, others) {
		if slices.Contains(strings.Fields(levels[other]), key) && key != "name" {
			return other + "." + key
		}
	}
	return ""
}

// readSyncOptions are those that change what willrun predicts.
var readSyncOptions = []string{"CreateNamespace=true", "Force=true", "Replace=true", "ServerSideApply=true"}

func (app *application) warnOfStrayOptions() {
	for i, option := range app.spec.SyncPolicy.SyncOptions {
		for _, known := range readSyncOptions {
			if option != known && values.Resembles(option, known) {
				app.addWarning(finding.InstallerSettingIgnored, app.owner(), app.locate(indexed("spec.syncPolicy.syncOptions", i)),
					fmt.Sprintf("Argo CD ignores the sync option %q; it reads %s", option, known))
			}
		}
	}
}
