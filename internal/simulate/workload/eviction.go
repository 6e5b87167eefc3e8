package workload

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
)

// EvictTainted does, before the install, what the cluster is about to do by itself: it takes the pods off the nodes
// whose taints evict them or that are gone, and places their controllers' replacements.
func (m *Manager) EvictTainted() error {
	evicted := slices.DeleteFunc(cluster.List[corev1.Pod](m.cluster, ""), func(pod *corev1.Pod) bool { return !m.leavesNode(pod) })
	slices.SortStableFunc(evicted, func(a, b *corev1.Pod) int {
		return cmp.Compare(corev1helpers.PodPriority(b), corev1helpers.PodPriority(a))
	})
	for _, pod := range evicted {
		m.cluster.Delete(podKind, pod.Namespace, pod.Name)
	}
	for _, pod := range evicted {
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind == "DaemonSet" {
			continue
		}
		m.evictedFrom[cluster.IDOf(pod)] = pod.Spec.NodeName
		if err := m.placeReplacement(pod); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) leavesNode(pod *corev1.Pod) bool {
	if !schedule.HoldsRoom(pod) || pod.DeletionTimestamp != nil {
		return false
	}
	node := nodeNamed(m.cluster, pod.Spec.NodeName)
	if node == nil {
		// A dump may hold only some of the nodes.
		complete := m.cluster.Fetches() || m.cluster.HandWritten
		return complete && m.nodeCount > 0 && m.cluster.Unlisted(cluster.KindFor[corev1.Node](), "") == ""
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	keepsName := owner != nil && owner.Kind == "StatefulSet" && neverConfirmsDeletion(node)
	return !keepsName && kube.EvictionOf(pod, node) != nil
}

func nodeNamed(c *cluster.Cluster, name string) *corev1.Node {
	return cluster.Get[corev1.Node](c, "", name)
}

// neverConfirmsDeletion reports whether a node's deleted pods stay Terminating.
// Those of one that is out of service are removed by force.
func neverConfirmsDeletion(node *corev1.Node) bool {
	return kube.IsLost(node) &&
		!slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService })
}

// placeReplacement lets an evicted pod stand for the one that its controller makes next.
func (m *Manager) placeReplacement(evicted *corev1.Pod) error {
	pod := *evicted
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
	if claims := m.scheduler.SettleClaims(&pod); !claims.Stuck() {
		placement, err := m.scheduler.Find(m.ctx, withoutDevices(claims.Pod))
		if err != nil {
			return fmt.Errorf("placing the replacement of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
		for _, victim := range placement.Victims {
			m.cluster.Delete(podKind, victim.Namespace, victim.Name)
		}
		if placement.Node != "" {
			pod.Spec.NodeName, pod.Status.Phase = placement.Node, corev1.PodRunning
		}
	}
	m.cluster.Put(&pod)
	return nil
}

// waitsForDeletion returns the lost node of a pod that must be gone before the workload's controller makes another, or "".
func (w *Workload) waitsForDeletion(pod *corev1.Pod) string {
	node := cmp.Or(w.evictedFrom[cluster.IDOf(pod)], pod.Spec.NodeName)
	if !neverConfirmsDeletion(nodeNamed(w.cluster, node)) {
		return ""
	}
	switch object := w.Object.(type) {
	case *appsv1.StatefulSet:
		return node
	case *appsv1.Deployment:
		if object.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && !w.controller.isCurrent(pod) {
			return node
		}
	}
	return ""
}

func (w *Workload) isOnLostNode(r *replica) bool {
	return r.placed() && kube.IsLost(nodeNamed(w.cluster, r.pod.Spec.NodeName))
}

const lostNodeAdvice = "Repair the node. If it is switched off, delete it or give it the taint " +
	corev1.TaintNodeOutOfService + ":NoExecute."

// explainLostNodes reports the pods that are bound to a node without a kubelet.
func (c *checker) explainLostNodes() {
	var nodes []string
	for _, r := range c.replicas {
		if c.isOnLostNode(r) {
			nodes = append(nodes, r.pod.Spec.NodeName)
		}
	}
	if len(nodes) == 0 {
		return
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	found := finding.Finding{
		Code: finding.NodeUnavailable, Severity: finding.Error, Nodes: nodes,
		Message: "no kubelet runs its pods on " + schedule.Abridge(nodes, ", ") + ", and they are not replaced",
		Advice:  "Repair the node, or delete it from the cluster.",
	}
	switch {
	case c.ID.Kind == "StatefulSet":
		found.Message += ": a StatefulSet waits until the old pod is gone, which a lost node never confirms"
		found.Advice = lostNodeAdvice
	case c.pinsEachPod():
		// A node that is down needs no agent, as for one that does not tolerate its taints.
		if c.summary.Placed > 0 {
			found.Severity = finding.Warning
		}
	case c.pod().Spec.NodeName == "":
		found.Field, found.Message = "spec.tolerations", found.Message+": they tolerate the taints of a lost node"
		found.Advice = "Repair the node, or delete it from the cluster. " +
			"Name the taints that the pods tolerate, so that they leave such a node."
	}
	c.add(finding.Schedule, []finding.Finding{found}, nil)
}

// explainTimedTolerations reports a toleration that lets a pod onto a node, and then runs out.
func (c *checker) explainTimedTolerations() {
	if c.Finishes() {
		return
	}
	var refusals []schedule.Refusal
	for _, name := range c.summary.Nodes {
		node := nodeNamed(c.cluster, name)
		if node == nil {
			continue
		}
		if eviction := kube.EvictionOf(c.pod(), node); eviction != nil && eviction.Seconds != nil && !kube.IsPassingTaint(eviction.Taint) {
			text := fmt.Sprintf("taint %s is tolerated for only %d seconds", eviction.Taint.ToString(), *eviction.Seconds)
			refusals = append(refusals, schedule.Refusal{Node: name, Reasons: []schedule.Reason{{Text: text}}})
		}
	}
	if len(refusals) > 0 {
		c.add(finding.Run, []finding.Finding{{
			Code: finding.NodeRejectsPod, Severity: finding.Warning, Field: "spec.tolerations", Nodes: schedule.NodesOf(refusals, ""),
			Message: "its pods are evicted again and again: " + schedule.Describe(refusals, ""),
			Advice:  "Remove tolerationSeconds if it should stay there, or the toleration if it should not.",
		}}, nil)
	}
}
