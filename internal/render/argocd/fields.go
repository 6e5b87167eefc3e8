package argocd

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

const (
	specFields   = "destination ignoreDifferences info project revisionHistoryLimit source sourceHydrator sources syncPolicy"
	sourceFields = "chart directory helm kustomize name path plugin ref repoURL tagPrefix targetRevision"
	// warnOfUnknownKeys reports the other keys under helm.
	helmFields      = "* fileParameters parameters releaseName skipCrds valueFiles values valuesObject"
	directoryFields = "exclude include jsonnet recurse"
	kustomizeFields = "apiVersions commonAnnotations commonAnnotationsEnvsubst commonLabels components forceCommonAnnotations " +
		"forceCommonLabels ignoreMissingComponents images kubeVersion labelIncludeTemplates labelWithoutSelector namePrefix " +
		"nameSuffix namespace patches replicas version"
)

var applicationFields = install.FieldsByLevel{
	"spec":                         specFields,
	"spec.destination":             "name namespace server",
	"spec.syncPolicy":              "automated managedNamespaceMetadata retry syncOptions",
	"spec.syncPolicy.automated":    "allowEmpty enabled prune selfHeal",
	"spec.ignoreDifferences":       "group jqPathExpressions jsonPointers kind managedFieldsManagers name namespace",
	"spec.source.kustomize":        kustomizeFields,
	"spec.sources.kustomize":       kustomizeFields,
	"spec.source":                  sourceFields,
	"spec.source.directory":        directoryFields,
	"spec.source.helm":             helmFields,
	"spec.source.helm.parameters":  "forceString name value",
	"spec.sources":                 sourceFields,
	"spec.sources.directory":       directoryFields,
	"spec.sources.helm":            helmFields,
	"spec.sources.helm.parameters": "forceString name value",
}

func unmodelled(resource *install.Resource, field, what, why string) finding.Gap {
	return finding.Gap{
		Code: finding.SettingNotModelled, Subject: resource.Identity(), What: what, Why: why,
		Location: finding.Location(resource.Locate(field)),
	}
}

// addUnmodelled gives a gap once. The Application is checked as if the setting let it through.
func (app *application) addUnmodelled(field, what, why string) {
	if !slices.Contains(app.unmodelled, what) {
		app.unmodelled = append(app.unmodelled, what)
		app.env.Out.AddGap(unmodelled(app.Resource, field, what, why))
	}
}

// checkControls is about what steers a sync from outside the Application's spec.
func (app *application) checkControls() {
	const skip = "argocd.argoproj.io/skip-reconcile"
	if skips, _ := strconv.ParseBool(app.Annotation(skip)); skips {
		app.env.Out.AddWarning(finding.ArgoCDSyncHeld, app.Identity(), app.Locate("metadata.annotations["+skip+"]"),
			"Argo CD does not sync it while it has the annotation "+skip)
	}
	for _, field := range []string{"prune", "dryRun", "resources", "syncOptions", "syncStrategy.apply", "syncStrategy.hook.force",
		"revision", "revisions", "source", "sources", "manifests"} {
		if value := gjson.GetBytes(app.JSON, "operation.sync."+field); value.Exists() && value.Type != gjson.False {
			app.addUnmodelled("operation", "the operation of "+app.Key.String(), "willrun checks a sync as the spec describes it")
		}
	}
	for _, tool := range []string{"helm", "kustomize", "jsonnet"} {
		if key := tool + ".enable"; app.settings.data[key].Text == "false" && slices.Contains(app.tools, tool) {
			app.env.Out.AddGap(blockingGap(finding.SettingNotModelled, app.Resource, fmt.Sprintf("argocd-cm sets %s to false", key)))
		}
	}
}

// checkSetControls is about the settings by which a set does not give its Applications the template as it is.
func (c controller) checkSetControls(set *install.Resource) {
	spec := gjson.GetBytes(set.JSON, "spec")
	if spec.Get("strategy.type").Str == "RollingSync" {
		c.env.Out.AddGap(unmodelled(set, "spec.strategy", "the RollingSync of "+set.Key.String(),
			"willrun checks all its Applications, whatever their step; Argo CD does not sync one that is in no step"))
	}
	field := "spec.ignoreApplicationDifferences"
	if policy := spec.Get("syncPolicy.applicationsSync").Str; policy == "create-only" || policy == "create-delete" {
		field = "spec.syncPolicy.applicationsSync"
	} else if len(spec.Get("ignoreApplicationDifferences").Array()) == 0 {
		return
	}
	mayExist := func(one *install.Resource) bool { return !c.runsHere(set.Key.Namespace) || c.stored(one.Key) != nil }
	if slices.ContainsFunc(set.Generated, mayExist) {
		c.env.Out.AddGap(unmodelled(set, field, field+" of "+set.Key.String(),
			"an Application that exists may keep its own values, and willrun checks it as the template gives it"))
	}
}
