package start

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var securityProfileNeeded = finding.Define(finding.Entry{
	Code:    "security-profile-needed",
	Summary: "A container needs a seccomp or AppArmor profile that the node may not have.",
	Explanation: `A profile of the type Localhost must be installed on each node, and no object shows whether it is. A node without ` +
		`AppArmor, such as one with Amazon Linux or Red Hat's systems, rejects every AppArmor profile but Unconfined. ` +
		`Nothing is reported for a workload that needs no new pod, or beside a profile of the Security Profiles Operator.`,
	Advice: "Install the profile on every node, or use the type RuntimeDefault.",
})

func init() {
	Rules.Add(rule{Code: securityProfileNeeded, Stage: finding.Start, Check: checkSecurityProfiles})
	showsAs(securityProfileNeeded, `(?i)seccomp|apparmor`)
}

// withSELinux matches the systems whose kernels have SELinux in the place of AppArmor.
var withSELinux = regexp.MustCompile(`Amazon Linux|Bottlerocket|Red Hat|CoreOS|CentOS|Rocky|AlmaLinux|Fedora|Oracle Linux`)

func checkSecurityProfiles(v *rules.View, pod *Pod) {
	if len(pod.NewOn) == 0 && len(pod.Nodes) > 0 {
		return
	}
	var reported []string
	isNew := func(field string) bool {
		reported = append(reported, field)
		return !slices.Contains(reported[:len(reported)-1], field)
	}
	local := func(field, kind, name string) {
		isOperators := func(sent rules.Sent) bool { return sent.ID.Group == "security-profiles-operator.x-k8s.io" }
		if isNew(field) && !strings.HasPrefix(name, "operator/") && !slices.ContainsFunc(v.Input().Objects(), isOperators) {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: field,
				Message: fmt.Sprintf("it starts only on a node that has the %s profile %s", kind, name),
			})
		}
	}
	for container, path := range pod.containers() {
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		shared := ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{})
		seccomp, seccompAt, appArmor, appArmorAt := own.SeccompProfile, path, own.AppArmorProfile, path
		if seccomp == nil {
			seccomp, seccompAt = shared.SeccompProfile, "spec"
		}
		if appArmor == nil {
			appArmor, appArmorAt = shared.AppArmorProfile, "spec"
		}
		isPrivileged := ptr.Deref(securitycontext.DetermineEffectiveSecurityContext(pod.Pod, container).Privileged, false)
		if seccomp != nil && seccomp.LocalhostProfile != nil && !isPrivileged {
			local(seccompAt+".securityContext.seccompProfile", "seccomp", *seccomp.LocalhostProfile)
		}
		switch field := appArmorAt + ".securityContext.appArmorProfile"; {
		case appArmor == nil || appArmor.Type == corev1.AppArmorProfileTypeUnconfined:
		case appArmor.LocalhostProfile != nil:
			local(field, "AppArmor", *appArmor.LocalhostProfile)
		case isNew(field):
			pod.addOnNodes(v, finding.Finding{
				Severity: finding.Warning, Field: field, Message: "it asks for an AppArmor profile, and the node's system has no AppArmor",
				Advice: "Remove appArmorProfile. A node that has AppArmor applies its default profile anyway.",
			}, func(node *corev1.Node) bool { return withSELinux.MatchString(node.Status.NodeInfo.OSImage) })
		}
	}
}
