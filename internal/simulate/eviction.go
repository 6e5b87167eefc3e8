package simulate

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

// evictTainted does, before the install, what the cluster is about to do by itself: it takes the pods off the nodes
// whose taints evict them or that are gone, and places their controllers' replacements.
func (s *simulation) evictTainted() error {
	s.evictedFrom = map[identity]string{}
	evicted := slices.DeleteFunc(cluster.List[corev1.Pod](s.cluster, ""), func(pod *corev1.Pod) bool { return !s.leavesNode(pod) })
	slices.SortStableFunc(evicted, func(a, b *corev1.Pod) int {
		return cmp.Compare(corev1helpers.PodPriority(b), corev1helpers.PodPriority(a))
	})
	for _, pod := range evicted {
		s.cluster.Delete(podKind, pod.Namespace, pod.Name)
	}
	for _, pod := range evicted {
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind == "DaemonSet" {
			continue
		}
		s.evictedFrom[identityOf(pod)] = pod.Spec.NodeName
		if err := s.placeReplacement(pod); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) leavesNode(pod *corev1.Pod) bool {
	if !schedule.HoldsRoom(pod) || pod.DeletionTimestamp != nil {
		return false
	}
	node := s.node(pod.Spec.NodeName)
	if node == nil {
		// A dump may hold only some of the nodes.
		complete := s.cluster.Fetches() || s.cluster.HandWritten
		return complete && s.result.NodeCount > 0 && s.cluster.Unlisted(cluster.KindFor[corev1.Node](), "") == ""
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	keepsName := owner != nil && owner.Kind == "StatefulSet" && neverConfirmsDeletion(node)
	return !keepsName && kube.EvictionOf(pod, node) != nil
}

func (s *simulation) node(name string) *corev1.Node {
	return cluster.Get[corev1.Node](s.cluster, "", name)
}

// neverConfirmsDeletion reports whether a node's deleted pods stay Terminating. Those of one that is out of service are removed by force.
func neverConfirmsDeletion(node *corev1.Node) bool {
	return kube.IsLost(node) &&
		!slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService })
}

// placeReplacement lets an evicted pod stand for the one that its controller makes next.
func (s *simulation) placeReplacement(evicted *corev1.Pod) error {
	pod := *evicted
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
	if claims := s.scheduler.SettleClaims(&pod); !claims.Stuck() {
		placement, err := s.scheduler.Find(s.ctx, withoutDevices(claims.Pod))
		if err != nil {
			return fmt.Errorf("placing the replacement of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
		for _, victim := range placement.Victims {
			s.cluster.Delete(podKind, victim.Namespace, victim.Name)
		}
		if placement.Node != "" {
			pod.Spec.NodeName, pod.Status.Phase = placement.Node, corev1.PodRunning
		}
	}
	s.cluster.Put(&pod)
	return nil
}

// waitsForDeletion returns the lost node of a pod that must be gone before the workload's controller makes another, or "".
func (w *workload) waitsForDeletion(pod *corev1.Pod) string {
	node := cmp.Or(w.evictedFrom[identityOf(pod)], pod.Spec.NodeName)
	if !neverConfirmsDeletion(w.node(node)) {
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

func (w *workload) isOnLostNode(r *replica) bool {
	return r.placed() && kube.IsLost(w.node(r.pod.Spec.NodeName))
}

// explainLostNodes reports the pods that are bound to a node without a kubelet.
func (c *conclusion) explainLostNodes() {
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
		Message: "no kubelet runs its pods on " + abridge(nodes, ", ") + ", and they are not replaced",
		Advice:  "Repair the node, or delete it from the cluster.",
	}
	switch {
	case c.id.kind.Kind == "StatefulSet":
		found.Message += ": a StatefulSet waits until the old pod is gone, which a lost node never confirms"
		found.Advice = "Repair the node. If it is switched off, delete it or give it the taint " + corev1.TaintNodeOutOfService + ":NoExecute."
	case c.pinsEachPod():
		// A node that is down needs no agent, as for one that does not tolerate its taints.
		if c.summary.Placed > 0 {
			found.Severity = finding.Warning
		}
	case c.pod().Spec.NodeName == "":
		found.Field, found.Message = "spec.tolerations", found.Message+": they tolerate the taints of a lost node"
		found.Advice = "Repair the node, or delete it from the cluster. Name the taints that the pods tolerate, so that they leave such a node."
	}
	c.add(finding.Schedule, []finding.Finding{found}, nil)
}

// explainTimedTolerations reports a toleration that lets a pod onto a node, and then runs out.
func (c *conclusion) explainTimedTolerations() {
	if c.finishes() {
		return
	}
	var refusals []schedule.Refusal
	for _, name := range c.summary.Nodes {
		node := c.node(name)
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
			Code: finding.NodeRejectsPod, Severity: finding.Warning, Field: "spec.tolerations", Nodes: nodesOf(refusals, ""),
			Message: "its pods are evicted again and again: " + describeRefusals(refusals, ""),
			Advice:  "Remove tolerationSeconds if it should stay there, or the toleration if it should not.",
		}}, nil)
	}
}
