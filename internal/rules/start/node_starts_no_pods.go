package start

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodeutil "k8s.io/component-helpers/node/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var nodeStartsNoPods = finding.Define(finding.Entry{
	Code:    "node-starts-no-pods",
	Summary: "The pod must run on a node that is Ready but has stopped starting pods.",
	Explanation: "A pod on that node has been in ContainerCreating for more than half an hour, though it needs no volume that could " +
		"be missing, and no container has started there since. The node's runtime or network plugin is probably broken. " +
		"A DaemonSet sends its pod there even if the node is cordoned, and whatever waits for the DaemonSet then times out.",
	Advice: "Repair or delete the node. A cordon does not keep a DaemonSet away, but a taint of your own does.",
})

func init() {
	Rules.Add(rule{
		Code: nodeStartsNoPods, Stage: finding.Start, Check: checkStuckNodes,
		Reads: []rules.Read{nodeRead, {Kind: cluster.KindFor[corev1.Pod](), IfUnread: rules.NoGap}},
	})
}

// stuckAfter is longer than the pull of a large image.
const stuckAfter = 30 * time.Minute

func checkStuckNodes(v *rules.View, pod *Pod) {
	if len(pod.NewOn) == 0 || !pod.PerNode && pod.Spec.NodeName == "" {
		return
	}
	stuck := stuckPods(v)
	nodes := slices.DeleteFunc(slices.Clone(pod.NewOn), func(node string) bool { return stuck[node] == nil })
	if len(nodes) == 0 {
		return
	}
	example := stuck[nodes[0]]
	v.Add(finding.Finding{
		Severity: finding.Warning, Nodes: nodes,
		Message: fmt.Sprintf("its pod may never start on %s: pod %s/%s has been in ContainerCreating on %s since %s",
			schedule.Abridge(nodes, ", "), example.Namespace, example.Name, nodes[0], example.CreationTimestamp.UTC().Format(time.RFC3339)),
	})
}

// stuckPods returns, by node, a pod that has waited long for no reason of its own, and after which nothing has started there.
func stuckPods(v *rules.View) map[string]*corev1.Pod {
	objects, _ := v.List(cluster.KindFor[corev1.Pod](), "")
	stuck, lastStart := map[string]*corev1.Pod{}, map[string]time.Time{}
	for _, object := range objects {
		pod, isPod := object.(*corev1.Pod)
		if !isPod {
			continue
		}
		node := pod.Spec.NodeName
		for _, status := range pod.Status.ContainerStatuses {
			// A container that restarts keeps its sandbox, so it shows nothing.
			if running := status.State.Running; running != nil && status.RestartCount == 0 && running.StartedAt.After(lastStart[node]) {
				lastStart[node] = running.StartedAt.Time
			}
		}
		isLatest := stuck[node] == nil || stuck[node].CreationTimestamp.Before(&pod.CreationTimestamp)
		if waitsForNode(pod) && isLatest && lastReady(v, node).Sub(pod.CreationTimestamp.Time) > stuckAfter {
			stuck[node] = pod
		}
	}
	for node, pod := range stuck {
		if lastStart[node].After(pod.CreationTimestamp.Time) {
			delete(stuck, node)
		}
	}
	return stuck
}

// lastReady is the last heartbeat of a node that is Ready, or zero. It is the clock, since a dump has no other.
func lastReady(v *rules.View, name string) time.Time {
	if node := cluster.Get[corev1.Node](v, "", name); node != nil {
		if _, ready := nodeutil.GetNodeCondition(&node.Status, corev1.NodeReady); ready != nil && ready.Status == corev1.ConditionTrue {
			return ready.LastHeartbeatTime.Time
		}
	}
	return time.Time{}
}

func waitsForNode(pod *corev1.Pod) bool {
	isCreating := func(status corev1.ContainerStatus) bool {
		return status.State.Waiting != nil && status.State.Waiting.Reason == "ContainerCreating"
	}
	mayBeMissing := func(volume corev1.Volume) bool {
		isToken := volume.Projected != nil && strings.HasPrefix(volume.Name, "kube-api-access-")
		return !isToken && volume.EmptyDir == nil && volume.DownwardAPI == nil
	}
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && isCreating(statuses[0]) && !pod.CreationTimestamp.IsZero() && pod.DeletionTimestamp == nil &&
		pod.Spec.RuntimeClassName == nil && !slices.ContainsFunc(pod.Spec.Volumes, mayBeMissing)
}
