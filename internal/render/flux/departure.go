package flux

import (
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// Prunes takes a suspended resource as if it were resumed, as the rest of a check does.
func (*Installer) Prunes(resource *install.Resource, object kube.Object, why install.Leaving) bool {
	owner, spec := resource.Key, gjson.GetBytes(resource.JSON, "spec")
	switch {
	case why == install.ResourceDeleted && !takesObjectsAlong(resource.Object):
		return false
	case owner.GroupKind == helmReleaseKind:
		return !install.KeptByHelm(object)
	case owner.GroupKind == kustomizationKind && why != install.ResourceDeleted && !spec.Get("prune").Bool():
		return false
	}
	return !isKept(owner, object)
}
