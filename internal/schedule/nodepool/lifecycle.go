package nodepool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/kube"
)

// Started returns a node as it will be once it has started, which for most is the node itself.
// It follows Karpenter's StateNode.Taints.
func (pools Pools) Started(node *corev1.Node) *corev1.Node {
	sheds := func(taint corev1.Taint) bool {
		kind := kube.KindOfTaint(taint)
		if kind == kube.Joining {
			return true
		} else if !MadeByKarpenter(node) || node.Labels[initializedLabel] == "true" {
			return false
		}
		pool := pools.Owner(node)
		return kind == kube.Starting || kind == kube.NotReady ||
			pool != nil && slices.ContainsFunc(pool.startupTaints, func(startup corev1.Taint) bool { return startup.MatchTaint(&taint) })
	}
	if !slices.ContainsFunc(node.Spec.Taints, sheds) {
		return node
	}
	started := *node
	started.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), sheds)
	return &started
}
