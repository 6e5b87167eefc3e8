package nodepool

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// departureTaints are those that Karpenter and the cluster autoscaler put on a node that they are about to delete.
var departureTaints = []string{"karpenter.sh/disrupted", "karpenter.sh/disruption", "ToBeDeletedByClusterAutoscaler"}

// MarksDeparture reports whether a taint says that its node is on its way out.
func MarksDeparture(taint corev1.Taint) bool { return slices.Contains(departureTaints, taint.Key) }

// Departing reports whether a node is on its way out.
func Departing(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, MarksDeparture)
}

// The starts of the keys of taints that a node sheds: always, and while Karpenter has not marked it as initialized.
var (
	startupPrefixes   = []string{"karpenter.sh/unregistered", "startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/"}
	ephemeralPrefixes = []string{corev1.TaintNodeNotReady, "node.cloudprovider.kubernetes.io/uninitialized", "readiness.k8s.io/"}
)

// Started returns a node as it will be once it has started, which for most is the node itself.
// It follows Karpenter's StateNode.Taints.
func (pools Pools) Started(node *corev1.Node) *corev1.Node {
	sheds := func(taint corev1.Taint) bool {
		starts := func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) }
		if slices.ContainsFunc(startupPrefixes, starts) {
			return true
		} else if !MadeByKarpenter(node) || node.Labels[initializedLabel] == "true" {
			return false
		}
		pool := pools.Owner(node)
		return slices.ContainsFunc(ephemeralPrefixes, starts) ||
			pool != nil && slices.ContainsFunc(pool.startupTaints, func(startup corev1.Taint) bool { return startup.MatchTaint(&taint) })
	}
	if !slices.ContainsFunc(node.Spec.Taints, sheds) {
		return node
	}
	started := *node
	started.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), sheds)
	return &started
}
