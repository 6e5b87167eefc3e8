package start

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/node/util/sysctl"
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var sysctlInvalid = finding.Define(finding.Entry{
	Code:    "sysctl-invalid",
	Summary: "No node can set one of the pod's sysctls.",
	Explanation: `A pod can set only the sysctls of its own network and IPC namespaces. One such as vm.max_map_count holds for the ` +
		`whole node, so every kubelet rejects the pod, and its controller makes one pod after another. The kernel also ` +
		`refuses a value of the wrong form.`,
	Advice: "Set it on the nodes themselves or in a privileged init container, and remove it from the pod.",
})

func init() {
	Rules.Add(rule{Code: finding.NodeRejectsPod, Stage: finding.Start, Check: unsafeSysctls})
	Rules.Add(rule{Code: sysctlInvalid, Stage: finding.Start, Check: invalidSysctls})
	showsAs(finding.NodeRejectsPod, `forbidden sysctl`)
	showsAs(sysctlInvalid, `forbidden sysctl|/proc/sys/`)
}

func (p *Pod) sysctls() []corev1.Sysctl {
	if p.Spec.SecurityContext == nil {
		return nil
	}
	return p.Spec.SecurityContext.Sysctls
}

func isNamespaced(name string) bool {
	namespace, _, _ := sysctl.GetNamespace(name)
	return namespace != sysctl.UnknownNamespace
}

// isSafe goes by Pod Security's list for a release, which is the kubelet's.
func isSafe(name string, minor uint) (safe bool) {
	spec := &corev1.PodSpec{SecurityContext: &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: sysctl.NormalizeName(name)}}}}
	for _, revision := range podsecurity.CheckSysctls().Versions {
		if revision.MinimumVersion.Minor() <= int(minor) {
			safe = revision.CheckPod(&metav1.ObjectMeta{}, spec).Allowed
		}
	}
	return safe
}

func unsafeSysctls(v *rules.View, pod *Pod) {
	var unsafe []string
	for _, setting := range pod.sysctls() {
		if isNamespaced(setting.Name) && !isSafe(setting.Name, v.Minor()) {
			unsafe = append(unsafe, setting.Name)
		}
	}
	if len(unsafe) > 0 {
		v.Add(finding.Finding{
			Severity: finding.Warning, Field: "spec.securityContext.sysctls",
			Message: "a kubelet rejects these sysctls unless it was told to allow them: " + prose.And(unsafe),
			Advice:  "Remove them, or add them to the kubelets' allowedUnsafeSysctls.",
		})
	}
}

// numbers is the form of every safe sysctl's value.
var numbers = regexp.MustCompile(`^[-\s,\dxa-fA-F]*$`)

func invalidSysctls(v *rules.View, pod *Pod) {
	for i, setting := range pod.sysctls() {
		found := finding.Finding{Severity: finding.Error, Field: fmt.Sprintf("spec.securityContext.sysctls[%d]", i)}
		switch {
		case !isNamespaced(setting.Name):
			found.Message = fmt.Sprintf("the sysctl %s holds for the whole node, so no kubelet lets a pod set it", setting.Name)
			v.Add(found)
		case isSafe(setting.Name, v.Minor()) && !numbers.MatchString(setting.Value) && !redact.Is(setting.Value):
			found.Message = fmt.Sprintf("the sysctl %s takes only numbers, and its value is %q", setting.Name, setting.Value)
			found.Advice = "Correct the value."
			v.Add(found)
		}
	}
}
