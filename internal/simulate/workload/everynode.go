package workload

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
)

const mustReach = "the configuration says that it must reach every node, and "

// requireEveryNode makes an error of each node that a DaemonSet must reach and does not. It follows explainCoverage.
func (c *checker) requireEveryNode() {
	daemons, isDaemon := c.controller.(*daemonSet)
	selectors := c.settings.MustReach(c.Name())
	if !isDaemon || len(selectors) == 0 {
		return
	}
	requires := func(nodeLabels map[string]string) bool {
		return slices.ContainsFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(labels.Set(nodeLabels)) })
	}
	covered := daemons.coverage()
	reached, missed := sets.New(slices.Concat(covered.reached, covered.starting)...), sets.New(c.summary.MissedNodes...)
	var unselected []string
	keptOff := slices.ContainsFunc(c.summary.MissedNodePools, func(pool string) bool {
		i := slices.IndexFunc(c.settings.NodeTemplates, func(template surroundings.NodeTemplate) bool { return template.Name == pool })
		return i >= 0 && requires(c.settings.NodeTemplates[i].Labels) || slices.ContainsFunc(selectors, labels.Selector.Empty)
	})
	for _, node := range cluster.List[corev1.Node](c.cluster, "") {
		switch {
		case reached.Has(node.Name) || daemons.ignoredNodes[node.Name] || kube.IsDeparting(node) || !requires(node.Labels):
		case missed.Has(node.Name):
			// A node that is unhealthy for now is nothing that the DaemonSet could mend.
			keptOff = keptOff || !onlyPassingTaints(node)
		case !daemons.restarting:
			unselected = append(unselected, node.Name)
		}
	}
	for i := range c.findings {
		if found := &c.findings[i]; keptOff && found.Code == finding.NodesMissed {
			found.Severity, found.Message = finding.Error, mustReach+found.Message
		}
	}
	if len(unselected) > 0 {
		c.add(finding.Schedule, []finding.Finding{{
			Code: finding.RequiredNodesUnselected, Severity: finding.Error, Field: "spec.nodeSelector", Nodes: unselected,
			Message: fmt.Sprintf("%sit does not select %s%s", mustReach, schedule.Abridge(unselected, ", "), selectorOf(daemons.set)),
		}}, nil)
	}
}

func onlyPassingTaints(node *corev1.Node) bool {
	return len(node.Spec.Taints) > 0 && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !kube.IsPassingTaint(taint)
	})
}
