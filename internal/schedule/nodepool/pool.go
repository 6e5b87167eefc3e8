// Package nodepool works out which nodes a cluster could add: those of Karpenter's pools, and of the user's node templates.
// It follows sigs.k8s.io/karpenter v1.14, whose own code needs a cloud provider to ask for instance types.
package nodepool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
)

// Pool is a source of new nodes.
type Pool struct {
	surroundings.NodeTemplate
	// Maker names what adds its nodes.
	Maker string
	// Closed says why it adds no node at all, and Doubt why it may not.
	Closed, Doubt string
	// Nodes are those that it has today, without the departing ones.
	Nodes []*corev1.Node

	startupTaints []corev1.Taint
	weight        int
	// limits bound the capacity of all its nodes together, of which used is taken. Both count nodes as a resource.
	limits, used corev1.ResourceList
	// ownLabels are those of its nodes, and allLabels those of the cluster's, which show what the cloud offers.
	ownLabels, allLabels *labelValues
}

// Pools are in the order in which they are tried.
type Pools []*Pool

const nodeCount corev1.ResourceName = "nodes"

// Prefix starts a pool's name where it stands among nodes. No node's name has a slash.
const Prefix = "pool/"

// Of returns the pools of a cluster as it stands. A template takes the place of a NodePool of its name.
func Of(c *cluster.Cluster, templates []surroundings.NodeTemplate) Pools {
	var pools Pools
	for _, template := range templates {
		pool := &Pool{NodeTemplate: template, Maker: "the autoscaler"}
		if template.MaxNodes != nil {
			pool.limits = corev1.ResourceList{nodeCount: *resource.NewQuantity(int64(*template.MaxNodes), resource.DecimalSI)}
		}
		pool.adopt(cluster.List[corev1.Node](c, ""), template.Labels)
		pools = append(pools, pool)
	}
	for _, pool := range karpenterPools(c) {
		if !slices.ContainsFunc(pools, func(other *Pool) bool { return other.Name == pool.Name }) {
			pools = append(pools, pool)
		}
	}
	if len(pools) == 0 {
		return nil
	}
	all := &labelValues{nodes: cluster.List[corev1.Node](c, "")}
	for _, pool := range pools {
		pool.allLabels = all
	}
	slices.SortStableFunc(pools, func(a, b *Pool) int { return cmp.Compare(b.weight, a.weight) })
	return pools
}

// adopt finds the pool's nodes by their labels, and counts them against its limits unless its status has.
func (p *Pool) adopt(nodes []*corev1.Node, marks map[string]string) {
	selector, counted := labels.SelectorFromValidatedSet(marks), corev1.ResourceList{}
	for _, node := range nodes {
		if selector.Matches(labels.Set(node.Labels)) && !kube.IsDeparting(node) {
			p.Nodes = append(p.Nodes, node)
			capacity := node.Status.Capacity
			if len(capacity) == 0 {
				capacity = node.Status.Allocatable
			}
			counted = Sum(counted, capacity, oneNode)
		}
	}
	for name, amount := range p.used {
		counted[name] = amount
	}
	p.used, p.ownLabels = counted, &labelValues{nodes: p.Nodes}
}

// labelValues gathers the values that a label has on some nodes, once.
type labelValues struct {
	nodes []*corev1.Node
	byKey map[string][]string
}

func (l *labelValues) of(key string) []string {
	if _, known := l.byKey[key]; !known {
		values := map[string]bool{}
		for _, node := range l.nodes {
			if value, labelled := node.Labels[key]; labelled {
				values[value] = true
			}
		}
		if l.byKey == nil {
			l.byKey = map[string][]string{}
		}
		l.byKey[key] = slices.Sorted(maps.Keys(values))
	}
	return slices.Clone(l.byKey[key])
}

// Title is the pool's name in a list of nodes.
func (p *Pool) Title() string { return Prefix + p.Name }

func (p *Pool) String() string { return fmt.Sprintf("pool %s", p.Name) }

// Owner returns the pool that a node belongs to, or nil.
func (pools Pools) Owner(node *corev1.Node) *Pool {
	for _, pool := range pools {
		if pool.Maker == Karpenter && pool.Name == karpenterPoolOf(node) ||
			pool.Maker != Karpenter && labels.SelectorFromValidatedSet(pool.Labels).Matches(labels.Set(node.Labels)) {
			return pool
		}
	}
	return nil
}

// StandIns returns a node, under its pool's title, for each open pool that a pod selects.
func (pools Pools) StandIns(spec *corev1.PodSpec) []*corev1.Node {
	var nodes []*corev1.Node
	for _, pool := range pools {
		if shapes, _ := pool.Shapes(spec, nil); len(shapes) > 0 && pool.Closed == "" {
			nodes = append(nodes, pool.Node(pool.Title(), shapes[0]))
		}
	}
	return nodes
}
