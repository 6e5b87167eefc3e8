package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolePrefix starts the key of a label or taint that gives a node a role.
const RolePrefix = "node-role.kubernetes.io/"

// HasRole goes by taints too, since a kubelet may register its node with a role's taint but not with its label.
func HasRole(node *corev1.Node, roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		key := RolePrefix + role
		hasKey := func(taint corev1.Taint) bool { return taint.Key == key }
		return metav1.HasLabel(node.ObjectMeta, key) || slices.ContainsFunc(node.Spec.Taints, hasKey)
	})
}

// IsControlPlane knows the role by kubeadm's name, its former one, and RKE's.
func IsControlPlane(node *corev1.Node) bool {
	return HasRole(node, "control-plane", "master", "controlplane")
}

// SystemOf names a node's operating system, which is Linux unless the node says otherwise.
func SystemOf(node *corev1.Node) string {
	return cmp.Or(node.Labels[corev1.LabelOSStable], node.Status.NodeInfo.OperatingSystem, string(corev1.Linux))
}

// RequiredNodeTerms are the alternatives of a pod's required node affinity.
func RequiredNodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// PinnedNode names the only node that a pod can be on, by its nodeName or by an affinity such as a DaemonSet's pod has. Otherwise it is "".
func PinnedNode(spec *corev1.PodSpec) string {
	if terms := RequiredNodeTerms(spec); spec.NodeName == "" && len(terms) == 1 {
		for _, field := range terms[0].MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return spec.NodeName
}

// IsReady takes a pod that was written without conditions as ready if it is bound, and neither its phase nor a container says otherwise.
func IsReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return pod.Spec.NodeName != "" && (pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == "") &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return !status.Ready })
}
