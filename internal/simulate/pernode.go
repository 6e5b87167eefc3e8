package simulate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule"
)

// concludePerNode judges a Job or Pod that an operator makes once for each node. The copies differ only
// in the node that they are pinned to, so one admission stands for all.
func (w *workload) concludePerNode() error {
	nodes := w.overlookPassing(w.prediction.Nodes)
	c := &conclusion{workload: w, summary: finding.Workload{Object: w.object(), Wanted: len(nodes)}}
	c.findings, c.gaps = w.attribute(finding.Apply, "", w.Findings), slices.Clone(w.Gaps)
	if err := w.prepare(); err != nil {
		return w.failed(err)
	}
	c.summary.MissedNodes = nodes
	if w.admitted != nil {
		if err := c.examinePerNode(nodes); err != nil {
			return w.failed(err)
		}
	}
	c.summary.Verdict = c.verdict()
	w.result.Workloads = append(w.result.Workloads, c.summary)
	w.result.Findings = append(w.result.Findings, c.findings...)
	w.result.Gaps = append(w.result.Gaps, c.gaps...)
	return nil
}

func (c *conclusion) examinePerNode(nodes []string) error {
	creation := *c.admitted
	if c.id.kind != podKind {
		creation.Findings = slices.Concat(creation.Findings, c.server.CheckQuota(c.pod(), nil).Findings)
	}
	c.addCreation(creation)
	// Past a refusal it goes on, to find the blockers that come later.
	c.supposing = c.refused() || creation.Refused()
	if gap, unknowable := c.schedulingGap(c.pod()); unknowable {
		c.gaps, c.summary.MissedNodes = append(c.gaps, gap), nil
		return c.checkStart()
	}
	var refusals []schedule.Refusal
	for _, node := range nodes {
		pod := pinned(c.schedulable(c.pod()), c.prediction.Pin, node)
		landsOn, refused, err := c.tryNode(pod, node)
		if err != nil && !c.supposing {
			return err
		} else if len(refused) > 0 && c.prediction.Pin == profile.Unpinned {
			findings, left, err := c.explainRefusals([]*replica{{pod: pod}})
			if err != nil && !c.supposing {
				return err
			} else if len(left) > 0 {
				c.add(finding.Schedule, findings, nil)
			} else if !c.supposing {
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
		causes := causesByNode(refusals)
		for i := range causes {
			// Every node is wanted, so what helps on each is no alternative.
			causes[i].Advice = strings.ReplaceAll(causes[i].Advice, ", or ", " and ")
		}
		c.add(finding.Schedule, causes, nil)
	}
	if !c.supposing {
		c.countPlaced()
		c.explainLostNodes()
		c.summary.MissedNodes = nodesOf(refusals, "")
	}
	return c.checkStart()
}

// tryNode returns the node that a pod lands on, or why it lands on none.
func (c *conclusion) tryNode(pod *corev1.Pod, node string) (string, []schedule.Refusal, error) {
	pin := c.prediction.Pin
	if barred := c.barred(node); len(barred) > 0 && pin != profile.Unpinned {
		return "", barred, nil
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
		pod.Spec.NodeSelector = merged(pod.Spec.NodeSelector, map[string]string{corev1.LabelHostname: node})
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
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}})
	}
	return pod
}
