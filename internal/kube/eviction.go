package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
)

// Eviction is a taint that drives a pod off its node.
type Eviction struct {
	Taint corev1.Taint
	// Seconds is how long the pod tolerates it, or nil if not at all.
	Seconds *int64
}

// EvictionOf follows the taint eviction controller's processPodOnNode. It is nil if the pod may stay for good.
func EvictionOf(pod *corev1.Pod, node *corev1.Node) (soonest *Eviction) {
	if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static {
		return nil
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		tolerated, used := corehelper.GetMatchingTolerations(klog.Background(), []corev1.Taint{taint}, pod.Spec.Tolerations)
		if !tolerated {
			return &Eviction{Taint: taint}
		}
		if seconds := used[0].TolerationSeconds; seconds != nil && (soonest == nil || *seconds < *soonest.Seconds) {
			soonest = &Eviction{Taint: taint, Seconds: seconds}
		}
	}
	return soonest
}

// pressureTaints are those of the conditions that are bad when they are true.
var pressureTaints = map[corev1.NodeConditionType]string{
	corev1.NodeMemoryPressure: corev1.TaintNodeMemoryPressure, corev1.NodeDiskPressure: corev1.TaintNodeDiskPressure,
	corev1.NodePIDPressure: corev1.TaintNodePIDPressure, corev1.NodeNetworkUnavailable: corev1.TaintNodeNetworkUnavailable,
}

// readyTaints are by the status of the condition Ready.
var readyTaints = map[corev1.ConditionStatus]string{
	corev1.ConditionFalse: corev1.TaintNodeNotReady, corev1.ConditionUnknown: corev1.TaintNodeUnreachable,
}

// TaintByConditions gives a node that someone has written the taints that the node lifecycle controller would.
func TaintByConditions(node *corev1.Node) {
	taint := func(key string, effect corev1.TaintEffect) {
		has := slices.ContainsFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.Key == key && other.Effect == effect })
		if key != "" && !has {
			// Nodes may share their list of taints.
			node.Spec.Taints = append(slices.Clip(node.Spec.Taints), corev1.Taint{Key: key, Effect: effect})
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			taint(readyTaints[condition.Status], corev1.TaintEffectNoExecute)
		} else if condition.Status == corev1.ConditionTrue {
			taint(pressureTaints[condition.Type], corev1.TaintEffectNoSchedule)
		}
	}
	// Every pod tolerates these two for a while as NoExecute, so the controller keeps new pods away with a second taint.
	for _, written := range node.Spec.Taints {
		if written.Key == corev1.TaintNodeNotReady || written.Key == corev1.TaintNodeUnreachable {
			taint(written.Key, corev1.TaintEffectNoSchedule)
		}
	}
}
