package workload

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// knowsNoNodes tells a snapshot without nodes from a cluster whose pools have all scaled to zero.
func (w *Workload) knowsNoNodes() bool {
	return w.nodeCount == 0 && (w.cluster.Unlisted(cluster.KindFor[corev1.Node](), "") != "" || len(w.scheduler.NodePools()) == 0)
}

// mayGetNode reports whether a node may be added for a pod that none takes.
func (w *Workload) mayGetNode(pod *corev1.Pod) (bool, schedule.Growth, error) {
	growth, err := w.scheduler.Grow(w.ctx, pod)
	if err != nil || growth.Autoscaler != "" {
		return true, growth, err
	}
	provision, err := w.scheduler.Provision(w.ctx, []*corev1.Pod{pod}, *w.charges)
	return provision.Taken > 0, growth, err
}

// provision asks the pools for nodes for the pods that wait, and reports those that get one.
func (c *checker) provision(pending []*replica) (schedule.Provision, error) {
	var pods []*corev1.Pod
	for i, r := range pending {
		if i > 0 && c.podsAreAlike() {
			pods = append(pods, pods[0])
		} else {
			pods = append(pods, c.schedulable(r.pod))
		}
	}
	provision, err := c.scheduler.Provision(c.ctx, pods, *c.charges)
	if sureOtherwise := c.growth.Autoscaler != "" && c.growth.Doubt == ""; provision.Doubt != "" && sureOtherwise {
		return schedule.Provision{}, err
	} else if err != nil || provision.Taken == 0 || c.ignoresRefusals {
		return provision, err
	}
	c.summary.AwaitingNodes, c.newCharges = provision.Taken, provision.Charges
	var titles, sources []string
	for _, pool := range provision.Pools {
		titles, sources = append(titles, pool.Title()), append(sources, pool.String())
	}
	c.summary.NodePools = poolNames(titles)
	found := finding.Finding{Code: finding.NeedsNewNode, Severity: finding.Info, Nodes: titles}
	pod, node := "its pod", "a node"
	if c.summary.Wanted > 1 && c.summary.Wanted == provision.Taken {
		pod = fmt.Sprintf("its %d pods", provision.Taken)
	} else if c.summary.Wanted > 1 {
		pod = fmt.Sprintf("%d of its %d pods", provision.Taken, c.summary.Wanted)
	}
	if provision.Taken > 1 {
		node = "nodes"
	}
	can := "can"
	if provision.Doubt != "" {
		found.Severity, can = finding.Warning, "may be able to"
		found.Advice = "Make sure that the cloud has such a node for the pool. " +
			"Naming it in the pool's requirements, or in a node template, settles it."
		c.gaps = append(c.gaps, c.gap(finding.NewNodeUnknown, "a new node for", provision.Doubt))
	}
	found.Message = fmt.Sprintf("no node of today takes %s: %s %s add %s from %s",
		pod, provision.Pools[0].Maker, can, node, schedule.Abridge(sources, " and "))
	c.add(finding.Schedule, []finding.Finding{found}, nil)
	return provision, nil
}

func isPool(refusal schedule.Refusal) bool { return strings.HasPrefix(refusal.Node, nodepool.Prefix) }

func poolNames(titles []string) (names []string) {
	for _, title := range titles {
		names = append(names, strings.TrimPrefix(title, nodepool.Prefix))
	}
	return names
}

// causesWithPools is nearestCauses, and also tells of the nearest pool where a node is nearer.
func causesWithPools(refusals []schedule.Refusal) []finding.Finding {
	findings := nearestCauses(refusals) // It sorts them, the nearest first.
	index := slices.IndexFunc(refusals, isPool)
	if index < 0 || distance(refusals[index]) == distance(refusals[0]) {
		return findings
	}
	pool, first := refusals[index], &findings[0]
	var texts []string
	for _, reason := range pool.Reasons {
		texts = append(texts, reason.Text)
	}
	first.Message += fmt.Sprintf("; no new node would take it, and the nearest is of %s: %s", pool.Node, schedule.Abridge(texts, "; "))
	// A report may show only the first rows.
	row := slices.IndexFunc(first.Reasons, func(group finding.NodeReasons) bool { return slices.Contains(group.Nodes, pool.Node) })
	if row > 1 {
		group := first.Reasons[row]
		first.Reasons = slices.Insert(slices.Delete(first.Reasons, row, row+1), 1, group)
	}
	return findings
}

// settledNodes leaves out the nodes that an operator's pods miss only while they start, or that are departing.
func (w *Workload) settledNodes(nodes []string) []string {
	pools := w.scheduler.NodePools()
	return slices.DeleteFunc(slices.Clone(nodes), func(name string) bool {
		node := cluster.Get[corev1.Node](w.cluster, "", name)
		return node != nil && (kube.IsDeparting(node) || pools.Started(node) != node)
	})
}

func (w *Workload) isDeparting(name string) bool {
	node := cluster.Get[corev1.Node](w.cluster, "", name)
	return node != nil && kube.IsDeparting(node)
}
