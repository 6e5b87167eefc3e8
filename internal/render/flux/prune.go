package flux

import (
	"cmp"
	"maps"
	"slices"

	cliobject "github.com/fluxcd/cli-utils/pkg/object"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// ownerGroup begins the labels by which a resource knows its objects.
func ownerGroup(owner install.Key) string {
	if owner.GroupKind == resourceSetKind {
		return "resourceset." + owner.Group
	}
	return owner.Group
}

func ownerLabels(owner install.Key) map[string]string {
	return map[string]string{ownerGroup(owner) + "/name": owner.Name, ownerGroup(owner) + "/namespace": owner.Namespace}
}

// inventoryOf lists what a resource applied last, in the order of deletion. It is false if a snapshot hides that.
func inventoryOf(live *manifest.Object) (keys []install.Key, isKnown bool) {
	inventory := gjson.GetBytes(live.JSON, "status.inventory")
	if redact.Is(inventory.Raw) {
		return nil, false
	}
	for _, id := range slices.Backward(inventory.Get("entries.#.id").Array()) {
		if entry, err := cliobject.ParseObjMetadata(id.Str); err == nil {
			keys = append(keys, install.NewKey(entry.GroupKind, entry.Namespace, entry.Name))
		}
	}
	return keys, true
}

// deletes follows the options with which the controllers call DeleteAll.
func deletes(owner install.Key, live kube.Object) bool {
	for key, value := range ownerLabels(owner) {
		if live.GetLabels()[key] != value {
			return false
		}
	}
	return !isKept(owner, live)
}

func isKept(owner install.Key, object kube.Object) bool {
	return isMarkedLive(object, owner.Group+"/prune", "disabled") || applier{group: owner.Group}.isExcludedLive(object)
}

// prune says what the resource deletes. Kept are all objects of its source, also those that are not sent.
func (r *reconciler) prune(kept []*manifest.Object, before install.Mark) *install.Prune {
	owner := r.resource.Key
	delete(r.dropped, owner)
	// What could not be rendered may hold any of the objects.
	if r.env.Files.Surveying() || len(r.env.Out.Since(before).Unseen) > 0 {
		return nil
	}
	prune, isKnown := &install.Prune{}, r.runsFlux()
	if live := r.env.Cluster.Live(owner); live != nil {
		if prune.Inventory, isKnown = inventoryOf(live); !isKnown {
			r.env.Out.AddGap(finding.Gap{
				Code: finding.Redacted, Subject: owner.Object(), What: "the inventory of " + owner.String(),
				Why: "this snapshot does not keep it, so the objects that are pruned are found by their labels; take a new one",
			})
		}
	} else if isKnown && !r.env.Cluster.Lists(r.env.Cluster.ServedVersion(owner.GroupKind), owner.Kind, owner.Namespace) {
		isKnown = false
	}
	if !isKnown {
		prune.Tracking = install.Tracking{Label: ownerGroup(owner) + "/name", Name: owner.Name}
	}
	stays := map[install.Key]bool{}
	for _, object := range kept {
		// A cluster-wide custom resource may be written with a namespace.
		stays[install.KeyOf(object, "")], stays[install.NewKey(object.GVK.GroupKind(), "", object.Name)] = true, true
	}
	prune.Inventory = slices.DeleteFunc(prune.Inventory, func(key install.Key) bool { return stays[key] })
	prune.Deletes = func(live kube.Object) bool {
		key := install.NewKey(kube.KindOf(live), live.GetNamespace(), live.GetName())
		// Controllers copy labels to what they make.
		isCopy := !isKnown && (len(live.GetOwnerReferences()) > 0 || key.Kind == "Endpoints")
		return !stays[key] && !isCopy && deletes(owner, live)
	}
	if isKnown && len(prune.Inventory) == 0 {
		return nil
	}
	r.dropped[owner] = prune.Inventory
	return prune
}

// finalize adds what the controllers delete with a resource that is pruned. Only the end shows that no other delivers it.
func (i *Installer) finalize(env install.Env) {
	byName := func(a, b install.Key) int { return cmp.Compare(a.String(), b.String()) }
	seen := map[install.Key]bool{}
	var visit func(application, owner install.Key, inventory []install.Key)
	visit = func(application, owner install.Key, inventory []install.Key) {
		for _, key := range inventory {
			if i.Role(key.GroupKind) != install.Deploys || env.Cluster.Planned[key] != nil || seen[key] {
				continue
			}
			live := env.Cluster.Live(key)
			if live == nil || !isDeletedWithObjects(owner, live) {
				continue
			}
			seen[key] = true
			if release, _, isInstalled := installedRelease(live); isInstalled {
				step := uninstallStep(live, release)
				step.Application = application.String()
				env.Out.Steps = append(env.Out.Steps, step)
			} else if own, _ := inventoryOf(live); key.GroupKind != helmReleaseKind && len(own) > 0 {
				prune := &install.Prune{Inventory: own, Deletes: func(object kube.Object) bool { return deletes(key, object) }}
				env.Out.Steps = append(env.Out.Steps, install.Step{Application: application.String(), Prune: prune})
				visit(application, key, own)
			}
		}
	}
	for _, owner := range slices.SortedFunc(maps.Keys(i.dropped), byName) {
		visit(owner, owner, i.dropped[owner])
	}
}

// isDeletedWithObjects reports whether an owner prunes a resource, and that then takes its own objects along.
func isDeletedWithObjects(owner install.Key, live *manifest.Object) bool {
	content, err := live.Unstructured()
	return err == nil && deletes(owner, content) && takesObjectsAlong(live)
}

// takesObjectsAlong reports whether the objects of a resource are deleted with it.
func takesObjectsAlong(resource *manifest.Object) bool {
	spec := gjson.GetBytes(resource.JSON, "spec")
	switch policy := spec.Get("deletionPolicy").Str; {
	case spec.Get("suspend").Bool() || spec.Get("kubeConfig").Exists():
		return false
	case resource.GVK.GroupKind() != kustomizationKind:
		return true
	case policy == "" || policy == "MirrorPrune":
		return spec.Get("prune").Bool()
	default:
		return policy == "Delete" || policy == "WaitForTermination"
	}
}

// installedRelease returns the release that a HelmRelease's status names, and the namespace of its record.
func installedRelease(live *manifest.Object) (release install.Release, storage string, isInstalled bool) {
	status := gjson.GetBytes(live.JSON, "status")
	release = install.Release{Name: status.Get("history.0.name").Str, Namespace: status.Get("history.0.namespace").Str}
	storage = status.Get("storageNamespace").Str
	return release, storage, release.Name != "" && storage != "" && !redact.Is(release.Name+storage)
}

// uninstallStep removes the release of a HelmRelease. One from before helm-controller 1.5 has no inventory.
func uninstallStep(live *manifest.Object, release install.Release) install.Step {
	prune := &install.Prune{Deletes: func(object kube.Object) bool {
		return install.ReleaseOwning(object) == release && !install.KeptByHelm(object)
	}}
	if prune.Inventory, _ = inventoryOf(live); len(prune.Inventory) == 0 {
		prune.Tracking = install.Tracking{Annotation: "meta.helm.sh/release-name", Name: release.Name}
	}
	return install.Step{Namespace: release.Namespace, Prune: prune}
}
