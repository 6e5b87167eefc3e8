package start

import (
	"fmt"

	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{Code: finding.RootWithRunAsNonRoot, Stage: finding.Start, Check: rootWithRunAsNonRoot})
}

// rootWithRunAsNonRoot follows the kubelet's verifyRunAsNonRoot, as far as it does not need the image.
func rootWithRunAsNonRoot(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		effective := securitycontext.DetermineEffectiveSecurityContext(pod.Pod, container)
		if !ptr.Deref(effective.RunAsNonRoot, false) || effective.RunAsUser == nil || *effective.RunAsUser != 0 {
			continue
		}
		if container.SecurityContext == nil || container.SecurityContext.RunAsUser == nil {
			path = "spec"
		}
		v.Add(finding.Finding{
			Severity: finding.Error, Field: path + ".securityContext.runAsUser",
			Message: fmt.Sprintf("container %s has runAsNonRoot: true and runAsUser: 0, so the kubelet refuses it", container.Name),
		})
	}
}
