package nodepool

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// poolLabels are those in which providers and installers name a node's pool, the most specific first.
var poolLabels = []string{
	"karpenter.sh/nodepool", "karpenter.sh/provisioner-name",
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool",
	"kops.k8s.io/instancegroup", "doks.digitalocean.com/node-pool", "worker.gardener.cloud/pool",
	"hypershift.openshift.io/nodePool", "nodepool", "node-pool", "pool",
}

// NameOf names a node's pool. A node that no label puts in one is grouped by its roles, or else by its lasting taints.
func NameOf(node *corev1.Node) string {
	for _, label := range poolLabels {
		if name := node.Labels[label]; name != "" {
			return name
		}
	}
	var roles, taints []string
	for label := range node.Labels {
		if role, isRole := strings.CutPrefix(label, kube.RolePrefix); isRole {
			roles = append(roles, strings.Replace(role, "master", "control-plane", 1))
		}
	}
	for _, taint := range node.Spec.Taints {
		if !kube.IsPassingTaint(taint) && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			taints = append(taints, strings.TrimSuffix(strings.TrimSuffix(taint.Key+"="+taint.Value, "=true"), "="))
		}
	}
	name := cmp.Or(joinSorted(roles), "worker")
	if name == "worker" && len(taints) > 0 {
		name = joinSorted(taints)
	}
	if kube.SystemOf(node) == string(corev1.Windows) {
		name += " (Windows)"
	}
	return name
}

func joinSorted(words []string) string {
	slices.Sort(words)
	return strings.Join(slices.Compact(words), ", ")
}

// Group lists a cluster's nodes by pool, both in the order of their names.
func Group(c *cluster.Cluster) (pools []finding.Pool) {
	members := map[string][]string{}
	for _, node := range cluster.List[corev1.Node](c, "") {
		name := NameOf(node)
		members[name] = append(members[name], node.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		slices.Sort(members[name])
		pools = append(pools, finding.Pool{Name: name, Nodes: members[name]})
	}
	return pools
}
