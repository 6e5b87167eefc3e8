package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule"
)

// checkPerNode judges a Job or Pod that an operator makes once for each node. The copies differ only
// in the node that they are pinned to, so one admission stands for all.
func (m *Manager) checkPerNode(w *Workload) (Result, error) {
	nodes := w.settledNodes(w.Prediction.Nodes)
	c := m.newChecker(w, len(nodes))
	c.summary.MissedNodes = nodes
	err := w.prepare()
	if err == nil && w.admitted != nil {
		err = c.examinePerNode(nodes)
	}
	if err != nil {
		return Result{}, w.failed(err)
	}
	return c.result(), nil
}

func (c *checker) examinePerNode(nodes []string) error {
	creation := *c.admitted
	if c.ID.GroupKind != podKind {
		creation.Findings = slices.Concat(creation.Findings, c.server.CheckQuota(c.pod(), nil).Findings)
	}
	c.addCreation(creation)
	// Past a refusal it goes on, to find the blockers that come later.
	c.ignoresRefusals = c.Refused() || creation.Refused()
	if gap, unknowable := c.schedulingGap(c.pod()); unknowable {
		c.gaps, c.summary.MissedNodes = append(c.gaps, gap), nil
		return c.checkStart()
	}
	var refusals []schedule.Refusal
	for _, node := range nodes {
		pod := pinned(c.schedulable(c.pod()), c.Prediction.Pin, node)
		landsOn, refused, err := c.tryNode(pod, node)
		if err != nil && !c.ignoresRefusals {
			return err
		} else if len(refused) > 0 && c.Prediction.Pin == profile.Unpinned {
			findings, left, err := c.explainRefusals([]*replica{{pod: pod}})
			if err != nil && !c.ignoresRefusals {
				return err
			} else if len(left) > 0 {
				c.add(finding.Schedule, findings, nil)
			} else if !c.ignoresRefusals {
				c.summary.AwaitingNodes, c.summary.MissedNodes = len(nodes), nil
			}
			return c.checkStart()
		}
		if refusals = append(refusals, refused...); landsOn != "" {
			pod.Spec.NodeName = landsOn
			c.replicas = append(c.replicas, &replica{pod: pod})
		}
	}
	if len(refusals) > 0 {
		c.add(finding.Schedule, causesByNode(refusals, everyNode), nil)
	}
	if !c.ignoresRefusals {
		c.countPlaced()
		c.explainLostNodes()
		c.summary.MissedNodes = schedule.NodesOf(refusals, "")
	}
	return c.checkStart()
}

// tryNode returns the node that a pod lands on, or why it lands on none.
func (c *checker) tryNode(pod *corev1.Pod, node string) (string, []schedule.Refusal, error) {
	pin := c.Prediction.Pin
	if refused := c.platformRefusals(node); len(refused) > 0 && pin != profile.Unpinned {
		return "", refused, nil
	}
	if pin == profile.ByNodeName {
		reasons, err := c.kubeletReasons(pod)
		if err != nil || len(reasons) > 0 {
			return "", []schedule.Refusal{{Node: node, Reasons: withCode(reasons, finding.NodeRejectsPod)}}, err
		}
		return node, nil, nil
	}
	if pin == profile.Unpinned && len(c.replicas) > 0 {
		return c.replicas[0].pod.Spec.NodeName, nil, nil
	}
	narrowed, only := pod, []string(nil)
	if pin == profile.ByHostname {
		narrowed, only = onlyOn(pod, node), []string{node}
	}
	placement, err := c.scheduler.Find(c.ctx, narrowed)
	if err != nil || placement.Node != "" {
		return placement.Node, nil, err
	}
	refusals, err := c.scheduler.Explain(c.ctx, pod, only, nil)
	return "", refusals, err
}

func withCode(reasons []schedule.Reason, code finding.Code) []schedule.Reason {
	for i := range reasons {
		reasons[i].Code = code
	}
	return reasons
}

func pinned(template *corev1.Pod, pin profile.Pin, node string) *corev1.Pod {
	pod := *template
	switch pin {
	case profile.ByHostname:
		pod.Spec.NodeSelector = kube.Merged(pod.Spec.NodeSelector, map[string]string{corev1.LabelHostname: node})
	case profile.ByNodeName:
		pod.Spec.NodeName = node
	case profile.Unpinned:
	}
	return &pod
}

// onlyOn adds the node's name to each required term, which spares the scheduler a look at every other node.
func onlyOn(template *corev1.Pod, node string) *corev1.Pod {
	pod := template.DeepCopy()
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	required := &pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil {
		*required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
	}
	named := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields, named)
	}
	return pod
}
