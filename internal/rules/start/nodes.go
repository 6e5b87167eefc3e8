package start

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

// addOnNodes reports a finding that holds only on some nodes, and names those. An error becomes a warning where the scheduler
// has other nodes to choose from.
func (p *Pod) addOnNodes(v *rules.View, found finding.Finding, holds func(*corev1.Node) bool) {
	candidates := p.Candidates()
	for _, node := range candidates {
		if holds(node) {
			found.Nodes = append(found.Nodes, node.Name)
		}
	}
	if len(found.Nodes) == 0 {
		return
	}
	if len(found.Nodes) < len(candidates) && !p.isBoundTo(found.Nodes) {
		found.Severity = finding.Warning
	}
	found.Message += " (on " + schedule.Abridge(found.Nodes, ", ") + ")"
	v.Add(found)
}

// addOnLinux is for the rules about mounts, file modes and cgroups, which Windows does not share.
func (p *Pod) addOnLinux(v *rules.View, found finding.Finding) {
	if p.Spec.OS != nil && p.Spec.OS.Name == corev1.Windows || p.Spec.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows) {
		return
	}
	isLinux := func(node *corev1.Node) bool { return node.Labels[corev1.LabelOSStable] != string(corev1.Windows) }
	if nodes := p.Candidates(); len(nodes) == 0 || slices.ContainsFunc(nodes, isLinux) {
		v.Add(found)
	}
}

// runtimeOf returns the name and the version in a node's containerd://1.7.27. They are "" and nil where the status has none.
func runtimeOf(node *corev1.Node) (string, *version.Version) {
	name, release, _ := strings.Cut(node.Status.NodeInfo.ContainerRuntimeVersion, "://")
	parsed, _ := version.ParseGeneric(release) // What does not parse is not known.
	return name, parsed
}

// kubeletMinor is the 31 of a kubelet 1.31. A node that does not say runs the cluster's release.
func kubeletMinor(v *rules.View, node *corev1.Node) uint {
	if parsed, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion); err == nil {
		return parsed.Minor()
	}
	return v.Minor()
}
