package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var runtimeLacksFeature = finding.Define(finding.Entry{
	Code:    "runtime-lacks-feature",
	Summary: "The pod needs a feature that the node's container runtime does not have.",
	Explanation: `A node's status lists its runtime, its handlers and their features, and the scheduler does not read them. ` +
		`hostUsers: false, recursiveReadOnly: Enabled and supplementalGroupsPolicy: Strict need containerd 2.0 or a recent CRI-O, ` +
		`and an image volume needs containerd 2.1. It is a warning where the scheduler also has nodes that would do.`,
	Advice: "Remove the setting, upgrade the runtime, or select the nodes that have the feature.",
})

var runtimeClassKind = cluster.KindFor[nodev1.RuntimeClass]()

func init() {
	Rules.Add(rule{
		Code: runtimeLacksFeature, Stage: finding.Start, Check: checkRuntimeFeatures,
		Reads: []rules.Read{{Kind: runtimeClassKind, IfUnread: rules.NoGap}},
	})
	showsAs(runtimeLacksFeature, `does not support user namespaces|recursive read-only|SupplementalGroupsPolicy|no runtime for|`+
		`failed to find runtime handler|failed to mkdir ""`)
}

// The releases from which a kubelet asks its runtime for a feature by default.
const recursiveReadOnlySince, userNamespacesSince, groupsPolicySince = 31, 33, 33

func checkRuntimeFeatures(v *rules.View, pod *Pod) {
	var handler string
	if name := pod.Spec.RuntimeClassName; name != nil {
		class := cluster.Get[nodev1.RuntimeClass](v, "", *name)
		if class == nil {
			return // Admission has reported it.
		}
		handler = class.Handler
		checkHandler(v, pod, class)
	}
	need := func(field, setting string, since uint, has func(*corev1.Node) bool) {
		found := finding.Finding{Severity: finding.Error, Field: field, Message: "the node's runtime does not support " + setting}
		pod.addOnNodes(v, found, func(node *corev1.Node) bool {
			// A node that names no runtime was written by hand.
			name, _ := runtimeOf(node)
			return name != "" && kubeletMinor(v, node) >= since && !has(node)
		})
	}
	if !ptr.Deref(pod.Spec.HostUsers, true) {
		need("spec.hostUsers", "hostUsers: false", userNamespacesSince, func(node *corev1.Node) bool {
			return ptr.Deref(featuresOf(node, handler).UserNamespaces, false)
		})
	}
	if context := pod.Spec.SecurityContext; context != nil &&
		ptr.Deref(context.SupplementalGroupsPolicy, "") == corev1.SupplementalGroupsPolicyStrict {
		const field = "spec.securityContext.supplementalGroupsPolicy"
		need(field, "supplementalGroupsPolicy: Strict", groupsPolicySince, func(node *corev1.Node) bool {
			return node.Status.Features != nil && ptr.Deref(node.Status.Features.SupplementalGroupsPolicy, false)
		})
	}
	for container, path := range pod.containers() {
		for i, mount := range container.VolumeMounts {
			if ptr.Deref(mount.RecursiveReadOnly, "") == corev1.RecursiveReadOnlyEnabled {
				field := fmt.Sprintf("%s.volumeMounts[%d].recursiveReadOnly", path, i)
				need(field, "recursiveReadOnly: Enabled", recursiveReadOnlySince, func(node *corev1.Node) bool {
					return ptr.Deref(featuresOf(node, handler).RecursiveReadOnlyMounts, false)
				})
			}
		}
	}
	for volume, field := range pod.mountedVolumes() {
		if volume.Image != nil {
			need(field+".image", "the image volume "+volume.Name, 0, func(node *corev1.Node) bool {
				name, release := runtimeOf(node)
				return name != "containerd" || release == nil || release.AtLeast(version.MajorMinor(2, 1))
			})
		}
	}
}

func featuresOf(node *corev1.Node, handler string) corev1.NodeRuntimeHandlerFeatures {
	for _, listed := range node.Status.RuntimeHandlers {
		if listed.Name == handler && listed.Features != nil {
			return *listed.Features
		}
	}
	return corev1.NodeRuntimeHandlerFeatures{}
}

// checkHandler judges only the nodes that list their handlers, which older runtimes do not.
func checkHandler(v *rules.View, pod *Pod, class *nodev1.RuntimeClass) {
	found := finding.Finding{
		Severity: finding.Error, Field: "spec.runtimeClassName",
		Message: fmt.Sprintf("RuntimeClass %s needs the handler %s, which the node's runtime does not have", class.Name, class.Handler),
		Advice:  "Install the handler on the nodes, or give the RuntimeClass a scheduling.nodeSelector for the nodes that have it.",
	}
	// What brings the class often installs the handler too, with a DaemonSet.
	installs := func(sent rules.Sent) bool { return sent.ID.Kind == "DaemonSet" && sent.ID != pod.Workload }
	if v.Input().Has(cluster.IDOf(class)) && slices.ContainsFunc(v.Input().Objects(), installs) {
		found.Severity = finding.Warning
	}
	pod.addOnNodes(v, found, func(node *corev1.Node) bool {
		handlers := node.Status.RuntimeHandlers
		isIt := func(listed corev1.NodeRuntimeHandler) bool { return listed.Name == class.Handler }
		return len(handlers) > 0 && !slices.ContainsFunc(handlers, isIt)
	})
}
