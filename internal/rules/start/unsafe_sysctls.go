package start

import (
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{Code: finding.NodeRejectsPod, Stage: finding.Start, Check: unsafeSysctls})
}

// unsafeSysctls goes by Pod Security's list of safe sysctls, which is the kubelet's.
func unsafeSysctls(v *rules.View, pod *Pod) {
	revisions := podsecurity.CheckSysctls().Versions
	if result := revisions[len(revisions)-1].CheckPod(&pod.ObjectMeta, &pod.Spec); !result.Allowed {
		v.Add(finding.Finding{
			Severity: finding.Warning, Field: "spec.securityContext.sysctls",
			Message: "a kubelet rejects these sysctls unless it was told to allow them: " + result.ForbiddenDetail,
			Advice:  "Remove them, or add them to the kubelets' allowedUnsafeSysctls.",
		})
	}
}
