package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/rules"
)

var groupWithoutUser = finding.Define(finding.Entry{
	Code:    "group-without-user",
	Summary: "The pod's securityContext has runAsGroup and no runAsUser.",
	Explanation: `containerd cannot start the pod's sandbox with a group alone, even if every container sets a user. The pod waits in ` +
		`ContainerCreating. CRI-O accepts it. It is a warning where the nodes do not say which runtime they have.`,
	Advice: "Set runAsUser beside it, or move runAsGroup to the containers.",
})

func init() {
	Rules.Add(rule{Code: groupWithoutUser, Stage: finding.Start, Check: checkSandboxUser, Remedy: mendSandboxUser})
	showsAs(groupWithoutUser, `is specified without`)
}

func checkSandboxUser(v *rules.View, pod *Pod) {
	context := pod.Spec.SecurityContext
	if context == nil || context.RunAsGroup == nil || context.RunAsUser != nil {
		return
	}
	found := finding.Finding{
		Severity: finding.Warning, Field: "spec.securityContext.runAsGroup",
		Message: fmt.Sprintf("the pod has runAsGroup: %d and no runAsUser, which containerd refuses", *context.RunAsGroup),
	}
	runs := func(wanted string) func(*corev1.Node) bool {
		return func(node *corev1.Node) bool {
			name, _ := runtimeOf(node)
			return name == wanted && node.Labels[corev1.LabelOSStable] != string(corev1.Windows)
		}
	}
	if nodes := pod.Candidates(); slices.ContainsFunc(nodes, runs("containerd")) {
		found.Severity = finding.Error
		pod.addOnNodes(v, found, runs("containerd"))
	} else if len(nodes) == 0 || slices.ContainsFunc(nodes, runs("")) {
		pod.addOnLinux(v, found)
	}
}

func mendSandboxUser(w *remedy.Workload, _ finding.Finding) []remedy.Remedy {
	var summary string
	var isEmptied bool
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		summary = giveSandboxUser(&pod.Spec)
		isEmptied = summary != "" && pod.Spec.SecurityContext.Size() == 0
	})
	// Changed gives no goal for a field that becomes empty.
	if isEmptied {
		goals = append(goals, remedy.Goal{Field: w.TemplatePath.To("spec", "securityContext"), Want: map[string]any{}})
	}
	return w.Propose(summary, "", goals)
}

// giveSandboxUser changes no container's user or group.
func giveSandboxUser(spec *corev1.PodSpec) string {
	if spec.SecurityContext == nil || spec.SecurityContext.RunAsGroup == nil {
		return ""
	}
	pod := &Pod{Pod: &corev1.Pod{Spec: *spec}}
	var user *int64
	for container := range pod.containers() {
		if user = securitycontext.DetermineEffectiveSecurityContext(pod.Pod, container).RunAsUser; user == nil {
			break
		}
	}
	if user != nil {
		spec.SecurityContext.RunAsUser = user
		return fmt.Sprintf("set runAsUser: %d for the pod too", *user)
	}
	for container := range pod.containers() {
		if container.SecurityContext == nil {
			container.SecurityContext = &corev1.SecurityContext{}
		}
		if container.SecurityContext.RunAsGroup == nil {
			container.SecurityContext.RunAsGroup = spec.SecurityContext.RunAsGroup
		}
	}
	spec.SecurityContext.RunAsGroup = nil
	return "move runAsGroup from the pod to its containers"
}
