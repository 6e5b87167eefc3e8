// Package start holds the rules about pods that have a node: what the kubelet and the container runtime will refuse,
// and what fails as soon as they run.
package start

import (
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/rules"
)

// Rules are those of this package's files. An error with Nodes stops the pods on those nodes, and one without stops all.
var Rules rules.Set[*Pod]

type rule = rules.Rule[*Pod]

// Pod is the pod of a workload, as admission has made it. A rule of the stage run can count only on Pod and Workload.
type Pod struct {
	*corev1.Pod
	Workload cluster.ID
	// Replicas are its copies, with a node or without. Each may have claims of its own.
	Replicas []*corev1.Pod
	// Nodes are those that run a copy, in order, and NewOn are those that get a new one.
	Nodes, NewOn []string
	// Candidates returns where a copy may land, today or later.
	Candidates func() []*corev1.Node
	// PerNode is set if each copy is made for one node, as a DaemonSet's is.
	PerNode bool
	// Surges is set if a rollout runs a new copy beside an old one, perhaps on another node.
	Surges bool
	// Predicted is set if an operator makes the workload, so that a profile has written the pod.
	Predicted bool
}

// isBoundTo reports whether a copy has no other choice than one of the nodes.
func (p *Pod) isBoundTo(nodes []string) bool {
	return p.PerNode && slices.ContainsFunc(p.Replicas, func(pod *corev1.Pod) bool { return slices.Contains(nodes, pod.Spec.NodeName) })
}

// containers yields the init containers and the containers, each with its field.
func (p *Pod) containers() iter.Seq2[*corev1.Container, string] {
	return func(yield func(*corev1.Container, string) bool) {
		for i := range p.Spec.InitContainers {
			if !yield(&p.Spec.InitContainers[i], fmt.Sprintf("spec.initContainers[%d]", i)) {
				return
			}
		}
		for i := range p.Spec.Containers {
			if !yield(&p.Spec.Containers[i], fmt.Sprintf("spec.containers[%d]", i)) {
				return
			}
		}
	}
}

// mountedVolumes yields the volumes with their fields. Like the kubelet, it leaves out those that no container uses.
func (p *Pod) mountedVolumes() iter.Seq2[corev1.Volume, string] {
	mounted := map[string]bool{}
	for container := range p.containers() {
		for _, mount := range container.VolumeMounts {
			mounted[mount.Name] = true
		}
		for _, device := range container.VolumeDevices {
			mounted[device.Name] = true
		}
	}
	return func(yield func(corev1.Volume, string) bool) {
		for i, volume := range p.Spec.Volumes {
			if mounted[volume.Name] && !yield(volume, fmt.Sprintf("spec.volumes[%d]", i)) {
				return
			}
		}
	}
}

var (
	configMapKind = cluster.KindFor[corev1.ConfigMap]()
	secretKind    = cluster.KindFor[corev1.Secret]()
	// nodeRead needs no gap, since scheduling has given it.
	nodeRead = rules.Read{Kind: cluster.KindFor[corev1.Node](), IfUnread: rules.NoGap}
)
