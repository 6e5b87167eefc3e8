package diagnose

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/simulate"
)

var fates = map[finding.Stage]string{finding.Create: "would be refused", finding.Schedule: "would find no node", finding.Start: "would not start"}

// foreseeRestart flags what does not touch the pods that run, and would stop those that replace them.
func (p *patient) foreseeRestart() error {
	evicted := p.foreseeEviction()
	isCron := p.summary.Kind == cronJobKind.Kind
	if !isCron && (p.finishes() || p.summary.Kind == podKind.Kind || p.summary.Placed+len(p.Lingering) == 0) {
		return nil
	}
	causes, err := p.recompute((*simulate.Recomputer).AtRestart, p.workload.Object)
	for _, found := range causes.Findings {
		lost := found.Code == finding.NodesMissed
		// Where its own pods are not seen, they have not made room either.
		crowded := p.unseen && (found.Code == finding.QuotaExceeded || found.Stage == finding.Schedule && found.Code != finding.TaintNotTolerated && found.Code != finding.NodeNotSelected)
		said := p.first(func(f finding.Finding) bool {
			return !f.AtNextRestart && (f.Code == found.Code || f.Stage == finding.Schedule && found.Stage == f.Stage && f.Severity == finding.Error)
		})
		if !lost && (found.Severity != finding.Error || crowded || said != nil) {
			continue
		}
		found.Severity, found.AtNextRestart = finding.Warning, true
		switch {
		case lost:
			found.Message = fmt.Sprintf("its pods on %s would not be replaced: %s", abridge(found.Nodes), found.Message)
		case isCron:
			found.Message = fmt.Sprintf("the pods of its next run %s: %s", fates[found.Stage], found.Message)
		default:
			found.Message = fmt.Sprintf("at their next restart its pods %s: %s", fates[found.Stage], found.Message)
		}
		if len(evicted) > 0 && !lost {
			found.Severity, found.Pods = finding.Error, evicted
		}
		p.findings = append(p.findings, found)
	}
	for _, gap := range causes.Gaps {
		if gap.Blocking {
			gap.Blocking = false
			p.gaps = append(p.gaps, gap)
		}
	}
	return err
}

// foreseeEviction finds the pods whose restart does not wait: a NoExecute taint evicts them, and a DaemonSet
// leaves a node that it no longer selects.
func (p *patient) foreseeEviction() (evicted []string) {
	set, isDaemon := p.object.(*appsv1.DaemonSet)
	for _, pod := range slices.Concat(p.Current, p.Lingering) {
		node := cluster.Get[corev1.Node](p.cluster, "", pod.Spec.NodeName)
		if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; node == nil || static {
			continue
		}
		found := finding.Finding{Code: finding.NodeRejectsPod, Severity: finding.Warning, Stage: finding.Run}
		// examineNode tells of a node that is down.
		if eviction := kube.EvictionOf(pod, node); eviction != nil && !kube.IsPassingTaint(eviction.Taint) {
			found.Field, evicted = p.field("spec.tolerations"), append(evicted, pod.Name)
			if eviction.Seconds == nil {
				taints := schedule.UntoleratedTaints(pod, withTaint(eviction.Taint), corev1.TaintEffectNoExecute)
				found.Message, found.Advice = "its pods are evicted: "+taints[0].Text, "If it should stay there, "+taints[0].Advice+"."
			} else {
				found.Message = fmt.Sprintf("its pods are evicted: taint %s is tolerated for only %d seconds", eviction.Taint.ToString(), *eviction.Seconds)
				found.Advice = "If it should stay there, remove tolerationSeconds."
			}
			p.add(found, pod)
		} else if isDaemon {
			if selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: set.Spec.Template.Spec}).Match(node); !selected {
				found.Code, found.Field, found.Message = finding.NodeNotSelected, p.field("spec.nodeSelector"), "its pods are removed from the nodes that it no longer selects"
				p.add(found, pod)
			}
		}
	}
	for i := range p.findings {
		if found := &p.findings[i]; found.Stage == finding.Run && (found.Code == finding.NodeRejectsPod || found.Code == finding.NodeNotSelected) {
			found.Message += " (on " + abridge(found.Nodes) + ")"
		}
	}
	return evicted
}

func withTaint(taint corev1.Taint) *corev1.Node {
	return &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}}
}
