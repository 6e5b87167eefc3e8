package flux

import (
	"fmt"

	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

type decryption struct {
	ServiceAccountName string `json:"serviceAccountName"`
	SecretRef          struct {
		Name string `json:"name"`
	} `json:"secretRef"`
}

// checkDecryption reports keys that are missing, and encrypted objects that nothing decrypts.
func (r *reconciler) checkDecryption(spec *decryption, objects []*manifest.Object) {
	const gate = "ObjectLevelWorkloadIdentity"
	if spec != nil {
		r.requireSecret(r.resource.Object, r.resource.Key, "spec.decryption.secretRef.name")
		if spec.ServiceAccountName != "" && r.controller.lacksGate(gate) {
			r.refuseByFlag("spec.decryption.serviceAccountName", "spec.decryption.serviceAccountName needs --feature-gates=%s=true on %s",
				gate, r.controller.name)
		}
		return
	}
	for _, object := range objects {
		if !kube.IsBuiltInGroup(object.GVK.Group) || !install.IsEncrypted(object.JSON) || !gjson.GetBytes(object.JSON, "sops").Exists() ||
			isMarked(object, kustomizationKind.Group+"/decrypt", "disabled") {
			continue
		}
		about, at := install.KeyOf(object, "").Object(), object.Locate("sops")
		message := fmt.Sprintf("it is encrypted with SOPS, and %s has no spec.decryption", r.resource.Key)
		switch {
		case r.isPatchedToDecrypt():
			return
		case isRefusedEncrypted(object):
			r.env.Out.AddError(finding.FluxNotDecrypted, about, at, message+", so nothing of it is applied")
		default:
			r.env.Out.AddWarning(finding.FluxNotDecrypted, about, at, message+", so it gets the encrypted text as its values")
		}
	}
}

// isPatchedToDecrypt is true if the resource is checked without its parent, and decrypts in the cluster.
func (r *reconciler) isPatchedToDecrypt() bool {
	if r.resource.Parent != nil {
		return false
	}
	live := r.env.Cluster.Live(r.resource.Key)
	return live != nil && gjson.GetBytes(live.JSON, "spec.decryption").Exists() && !r.resource.Declared.Bootstraps &&
		gjson.GetBytes(live.JSON, "metadata.labels."+gjson.Escape(kustomizationKind.Group+"/name")).Exists()
}

// isRefusedEncrypted is true if the field sops outlasts the normalizer, as it does where the encrypted text is no base64.
func isRefusedEncrypted(object *manifest.Object) bool {
	content, err := object.Unstructured()
	return err == nil && normalize.Unstructured(content) == nil && content.Object["sops"] != nil
}
