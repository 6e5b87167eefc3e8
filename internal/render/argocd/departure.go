package argocd

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// Prunes takes a manual sync to be one without --prune, as newPruner does.
func (*Installer) Prunes(resource *install.Resource, object kube.Object, why install.Leaving) bool {
	policy := gjson.GetBytes(resource.JSON, "spec.syncPolicy")
	if resource.Key.GroupKind == applicationSetKind {
		return why == install.ResourceDeleted || deletesApplications(resource.Object)
	}
	var options []string
	for _, option := range policy.Get("syncOptions").Array() {
		options = append(options, option.Str)
	}
	automated := policy.Get("automated")
	switch kind := kube.KindOf(object).Kind; {
	case kind == install.CRDKind:
		return false
	case kind == "Namespace" && slices.Contains(options, createNamespace) && !mayBeTracked(object, resource.Name):
		return false
	case why == install.ResourceDeleted:
		// An ApplicationSet gives its Applications the finalizer.
		set := resource.Parent
		isGiven := set != nil && set.Key.GroupKind == applicationSetKind &&
			!gjson.GetBytes(set.JSON, "spec.syncPolicy.preserveResourcesOnDeletion").Bool()
		return (isGiven || cascades(resource.Object)) && !slices.Contains(options, "Delete=false") && !outlivesApplication(object)
	case !automated.Get("prune").Bool() || automated.Get("enabled").Type == gjson.False:
		return false
	case why == install.SourceEmptied && !automated.Get("allowEmpty").Bool():
		return false
	}
	return (&pruner{sender: &sender{options: options}}).pruneOption(object) != "false"
}

// mayBeTracked tells an Application's own Namespace from the one that CreateNamespace makes.
func mayBeTracked(object kube.Object, application string) bool {
	for _, value := range object.GetLabels() {
		if strings.HasSuffix(value, application) {
			return true
		}
	}
	return object.GetAnnotations()[trackingAnnotation] != ""
}

// cascades reports whether an Application has the finalizer that deletes its objects with it.
func cascades(application *manifest.Object) bool {
	return strings.Contains(gjson.GetBytes(application.JSON, "metadata.finalizers").Raw, `"resources-finalizer.argocd.argoproj.io`)
}

func outlivesApplication(object kube.Object) bool {
	return slices.Contains(liveOptions(object), "Delete=false") || install.KeptByHelm(object)
}

// deletesApplications reports whether an ApplicationSet deletes those that it no longer generates.
func deletesApplications(set *manifest.Object) bool {
	policy := gjson.GetBytes(set.JSON, "spec.syncPolicy.applicationsSync").Str
	return policy != "create-only" && policy != "create-update"
}
