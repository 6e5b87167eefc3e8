package flux

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

const (
	helmActionFields = "crds disableHooks disableOpenAPIValidation disableSchemaValidation disableTakeOwnership disableWait " +
		"disableWaitForJobs remediation serverSideApply strategy timeout "
	commonFields = "commonMetadata dependsOn healthCheckExprs interval kubeConfig serviceAccountName suspend targetNamespace timeout "
	sourceFields = "accessFrom interval provider secretRef suspend timeout "
	chartFields  = "chart ignoreMissingValuesFiles interval reconcileStrategy sourceRef valuesFile valuesFiles verify version"
)

// fieldsByKind lists the settings that have been gone through: each is modelled, is a gap, or cannot change whether
// an install succeeds. A test holds the lists against the CRDs of the real controllers.
var fieldsByKind = map[string]install.FieldsByLevel{
	helmReleaseKind.Kind: {
		"spec": commonFields + "chart chartRef driftDetection install maxHistory persistentClient postRenderStrategy postRenderers " +
			"releaseName rollback storageNamespace test uninstall upgrade values valuesFrom waitStrategy",
		"spec.chart":      "metadata spec",
		"spec.chart.spec": chartFields,
		"spec.install":    helmActionFields + "createNamespace replace skipCRDs",
		"spec.upgrade":    helmActionFields + "chartNameChangeStrategy cleanupOnFail force preserveValues",
		"spec.test":       "enable filters ignoreFailures timeout",
		"spec.valuesFrom": "kind literal name optional targetPath valuesKey",
	},
	kustomizationKind.Kind: {
		"spec": commonFields + "buildMetadata components decryption deletionPolicy force healthChecks ignore ignoreMissingComponents " +
			"images namePrefix nameSuffix patches patchesJson6902 patchesStrategicMerge path postBuild prune retryInterval " +
			"sourceRef validation wait",
		"spec.postBuild": "substitute substituteFrom substituteStrategy",
	},
	"GitRepository": {
		"spec": sourceFields + "gitImplementation ignore include proxySecretRef recurseSubmodules ref serviceAccountName " +
			"sparseCheckout url verify",
		"spec.ref": "branch commit name semver tag",
	},
	"OCIRepository": {
		"spec":     sourceFields + "certSecretRef ignore insecure layerSelector proxySecretRef ref serviceAccountName url verify",
		"spec.ref": "digest semver semverFilter tag",
	},
	"HelmRepository": {"spec": sourceFields + "certSecretRef insecure passCredentials type url"},
	"HelmChart":      {"spec": chartFields + " accessFrom suspend"},
	"Bucket": {
		"spec": sourceFields + "bucketName certSecretRef endpoint ignore insecure prefix proxySecretRef region serviceAccountName sts",
	},
	resourceSetKind.Kind: {
		"spec": "commonMetadata dependsOn inputStrategy inputs inputsFrom resources resourcesTemplate serviceAccountName steps wait",
	},
}

// unmodelled are the settings that can fail an install for a reason that willrun does not see. The paths are gjson's.
var unmodelled = []struct{ path, field, why string }{
	{"spec.verify", "spec.verify", "willrun verifies no signature"},
	{"spec.chart.spec.verify", "spec.chart.spec.verify", "willrun verifies no signature"},
	{`[spec.provider].#(!="generic")`, "spec.provider", "willrun cannot log in as the controller's cloud identity"},
	{"spec.healthCheckExprs.0", "spec.healthCheckExprs", "they read a status that an operator has yet to write"},
	{"spec.dependsOn.#.readyExpr|0", "spec.dependsOn", "its readyExpr reads a status that Flux has yet to write"},
	{"[spec.suspend].#(==true)", "spec.suspend", "Flux acts on no change until it is resumed, and it is checked as if it were"},
}

func (r *reconciler) addUnmodelled(object *manifest.Object, key install.Key, field, why string) {
	r.addGapOnce(finding.Gap{
		Code: finding.SettingNotModelled, Subject: key.Object(), Location: finding.Location(object.Locate(field)),
		What: field + " of " + key.String(), Why: why,
	})
}

// reportUnmodelled gives the gaps of a resource's or a source's settings.
func (r *reconciler) reportUnmodelled(object *manifest.Object, key install.Key) {
	for _, setting := range unmodelled {
		if gjson.GetBytes(object.JSON, setting.path).Exists() {
			r.addUnmodelled(object, key, setting.field, setting.why)
		}
	}
}

// checkFields warns of a misspelt field, and gives a gap for one that a newer Flux may have.
func (r *reconciler) checkFields(one *install.Resource) {
	levels, before := fieldsByKind[one.Key.Kind], r.env.Out.Mark()
	if r.env.WarnOfStrayFields(one, levels); len(r.env.Out.Since(before).Findings) > 0 {
		return
	}
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		known, written := strings.Fields(levels[level]), gjson.GetBytes(one.JSON, level)
		for _, name := range slices.Sorted(maps.Keys(written.Map())) {
			if !slices.Contains(known, name) {
				r.addUnmodelled(one.Object, one.Key, level+"."+name, "the Flux that willrun follows has no such field")
			}
		}
	}
}
