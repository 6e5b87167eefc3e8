package flux

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// sourceSecrets are the fields of a source that name a Secret, without which nothing is fetched.
var sourceSecrets = []string{"spec.secretRef.name", "spec.certSecretRef.name", "spec.proxySecretRef.name", "spec.verify.secretRef.name"}

// findSource returns a source, or nil, and reports what stands in its way.
func (r *reconciler) findSource(key install.Key) *manifest.Object {
	object := r.env.Cluster.Find(key)
	if object == nil || r.env.Files.Surveying() {
		return object
	}
	if r.env.Cluster.Planned[key] == nil {
		if isFailing(object) {
			message := fmt.Sprintf("%s is not ready now, so Flux may not get the change", key)
			r.env.Out.AddWarning(finding.FluxReferenceMissing, r.resource.Identity(), r.resource.Locate("spec"), message)
		}
		// A snapshot keeps that a setting is there, and not always its value.
		if gjson.GetBytes(object.JSON, "spec.verify").Exists() {
			r.addUnmodelled(object, key, "spec.verify", "willrun verifies no signature")
		}
		return object
	}
	if !slices.ContainsFunc(r.env.Out.Findings, func(found finding.Finding) bool { return found.Object == key.Object() }) {
		r.checkFields(install.NewResource(object, key, nil))
		for _, field := range sourceSecrets {
			r.requireSecret(object, key, field)
		}
	}
	r.reportUnmodelled(object, key)
	return object
}

// requireSecret reports a Secret that a field names, if it is known to be missing. Where Flux is only taken to be
// installed, so are the Secrets that its bootstrap makes.
func (r *reconciler) requireSecret(holder *manifest.Object, key install.Key, field string) {
	name := gjson.GetBytes(holder.JSON, field).Str
	if name == "" || !r.runsFlux() {
		return
	}
	_, err := r.referencedIn(key.Namespace, field, dataReference{Kind: "Secret", Name: name})
	refused, isRefusal := errors.AsType[*install.Refusal](err)
	switch {
	case !isRefusal:
	case refused.IsGap():
		r.addGapOnce(finding.Gap{
			Code: finding.NotRead, Subject: install.CoreKey("Secret", key.Namespace, name).Object(), What: refused.What,
			Why: refused.Message,
		})
	default:
		r.env.Out.AddError(refused.Code, key.Object(), holder.Locate(field), refused.Message)
		r.env.Out.LastFinding().Missing = refused.Missing
	}
}
