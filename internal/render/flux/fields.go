package flux

import "github.com/willrun/willrun/internal/render/install"

const (
	helmActionFields = "crds disableHooks disableOpenAPIValidation disableSchemaValidation disableTakeOwnership disableWait " +
		"disableWaitForJobs remediation serverSideApply strategy timeout "
	commonFields = "commonMetadata dependsOn healthCheckExprs interval kubeConfig serviceAccountName suspend targetNamespace timeout "
)

var helmReleaseFields = install.FieldsByLevel{
	"spec": commonFields + "chart chartRef driftDetection install maxHistory persistentClient postRenderStrategy postRenderers " +
		"releaseName rollback storageNamespace test uninstall upgrade values valuesFrom waitStrategy",
	"spec.chart":      "metadata spec",
	"spec.chart.spec": "chart ignoreMissingValuesFiles interval reconcileStrategy sourceRef valuesFile valuesFiles verify version",
	"spec.install":    helmActionFields + "createNamespace replace skipCRDs",
	"spec.upgrade":    helmActionFields + "cleanupOnFail force preserveValues",
	"spec.valuesFrom": "kind literal name optional targetPath valuesKey",
}

var kustomizationFields = install.FieldsByLevel{
	"spec": commonFields + "components decryption deletionPolicy force healthChecks ignoreMissingComponents images namePrefix " +
		"nameSuffix patches path postBuild prune retryInterval sourceRef wait",
	"spec.postBuild": "substitute substituteFrom substituteStrategy",
}
