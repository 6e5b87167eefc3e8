package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/scheduling"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// explainRejections reports the pods that name their node, and that its kubelet does not admit. It returns how many they are.
func (c *checker) explainRejections() (int, error) {
	rejections, err := c.rejections()
	count := len(rejections)
	if count > 0 {
		rejections = slices.CompactFunc(rejections, func(a, b schedule.Refusal) bool { return a.Node == b.Node })
		c.add(finding.Start, []finding.Finding{{
			Code: finding.NodeRejectsPod, Severity: finding.Error, Field: rejections[0].Reasons[0].Field,
			Nodes:   schedule.NodesOf(rejections, ""),
			Message: "the node rejects or evicts it: " + schedule.Describe(rejections, ""),
		}}, nil)
	}
	return count, err
}

func (c *checker) rejections() ([]schedule.Refusal, error) {
	if c.pod().Spec.NodeName == "" {
		return nil, nil
	}
	placed := slices.DeleteFunc(slices.Clone(c.replicas), func(r *replica) bool { return !r.placed() || r.existed })
	var rejections []schedule.Refusal
	// The kubelet admits them one by one, so they all leave the node first.
	for _, r := range placed {
		c.deletePod(r.pod)
	}
	for _, r := range placed {
		reasons, err := c.kubeletReasons(r.pod)
		if err != nil {
			return nil, err
		}
		if len(reasons) > 0 {
			rejections = append(rejections, schedule.Refusal{Node: r.pod.Spec.NodeName, Reasons: reasons})
		} else {
			c.cluster.Put(r.pod)
		}
	}
	return rejections, nil
}

// kubeletReasons follows the kubelet's predicateAdmitHandler, for a pod that no scheduler has seen.
func (c *checker) kubeletReasons(pod *corev1.Pod) ([]schedule.Reason, error) {
	node := cluster.Get[corev1.Node](c.cluster, "", pod.Spec.NodeName)
	if c.nodeCount == 0 {
		c.gaps = append(c.gaps, c.noNodes())
		return nil, nil
	} else if node == nil {
		return []schedule.Reason{{Field: "spec.nodeName", Text: "there is no such node"}}, nil
	}
	reasons := schedule.UntoleratedTaints(pod, node, corev1.TaintEffectNoExecute)
	refusals, err := c.scheduler.Explain(c.ctx, withoutDevices(pod), []string{node.Name}, schedule.KubeletFilters)
	if err != nil && !c.ignoresRefusals {
		return nil, err
	}
	for _, refusal := range refusals {
		reasons = append(reasons, refusal.Reasons...)
	}
	// The kubelet evicts others to make room for a critical pod.
	return slices.DeleteFunc(reasons, func(reason schedule.Reason) bool {
		lacksRoom := reason.Code == finding.InsufficientResources || reason.Code == finding.TooManyPods
		return lacksRoom && c.priority() >= scheduling.SystemCriticalPriority
	}), nil
}
