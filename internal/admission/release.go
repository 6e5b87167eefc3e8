package admission

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// checkFieldAges finds what the embedded Kubernetes accepts and the cluster's older release does not.
func (s *Server) checkFieldAges(written *manifest.Object, response *Response) {
	minor := s.cluster.Version.Minor()
	for _, field := range kube.NewFields(written.GVK, written.JSON, s.cluster.Version) {
		if field.Gate == "" {
			response.refuse(finding.FieldTooNew, field.Path, "%s came with Kubernetes 1.%d, and the cluster runs 1.%d",
				field.Path, field.Introduced, minor)
			continue
		}
		response.report(finding.Warning, finding.FieldTooNew, field.Path,
			"Kubernetes 1.%d ignores %s unless the feature gate %s was switched on", minor, field.Path, field.Gate)
		if field.Vital {
			response.Gaps = append(response.Gaps, finding.Gap{
				Code: finding.SchemaUnknown, Subject: finding.Object{Kind: "FeatureGate", Name: field.Gate},
				What: "the feature gate " + field.Gate, Blocking: true,
				Why: fmt.Sprintf("it is off by default in Kubernetes 1.%d, and no object shows whether it was switched on", minor),
			})
		}
	}
}

// refuseUnknown refuses a field that the embedded Kubernetes does not have, unless the cluster's newer release may.
func (s *Server) refuseUnknown(written *manifest.Object, path string, response *Response) {
	if kube.IsTyped(written.GVK) && s.cluster.Version.Minor() > kube.Embedded.Minor() {
		response.report(finding.Warning, finding.UnknownField, path, "%s has no field %s in Kubernetes %s, the newest that willrun knows",
			written.GVK.Kind, path, kube.Embedded)
		response.Gaps = append(response.Gaps, finding.Gap{
			Code: finding.SchemaUnknown, Subject: finding.ResourcesNamed(written.GVK.Kind + "." + path),
			What: "the field " + path + " of " + written.GVK.Kind,
			Why:  "the cluster is newer than the Kubernetes that willrun knows", Blocking: true,
		})
		return
	}
	response.refuse(finding.UnknownField, path, "%s has no field %s", written.GVK.Kind, path)
	if !kube.IsBuiltInGroup(written.GVK.Group) {
		response.advise("Correct the field's spelling or indentation, or check that the cluster's CRD is new enough.")
	}
}

// leavesToThePod reports whether the cluster's release accepts a template with an invalid field, and refuses only its pods.
// Before 1.34 that is so for a StatefulSet's pod spec, but for two fields that it forbids itself.
func (s *Server) leavesToThePod(kind schema.GroupKind, path string) bool {
	field, inPodSpec := strings.CutPrefix(path, "spec.template.spec.")
	return inPodSpec && kind == schema.GroupKind{Group: "apps", Kind: "StatefulSet"} && s.cluster.Version.Minor() < 34 &&
		field != "restartPolicy" && field != "activeDeadlineSeconds"
}
