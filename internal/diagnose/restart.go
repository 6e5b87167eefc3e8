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

var failureAtStage = map[finding.Stage]string{
	finding.Create: "would be refused", finding.Schedule: "would find no node", finding.Start: "would not start",
}

// predictRestart flags what does not touch the pods that run, and would stop those that replace them.
func (w *installedWorkload) predictRestart() error {
	evicted := w.predictEviction()
	isCron := w.summary.Kind == cronJobKind.Kind
	if !isCron && (w.runsToCompletion() || w.summary.Kind == podKind.Kind || w.summary.Placed+len(w.Lingering) == 0) {
		return nil
	}
	causes, err := w.recompute((*simulate.Recomputer).AtRestart, w.workload.Object)
	for _, found := range causes.Findings {
		lost := found.Code == finding.NodesMissed
		// Where its own pods are not seen, they have not made room either.
		crowded := w.podsUnread && lacksRoom(found)
		said := w.first(func(f finding.Finding) bool {
			bothUnschedulable := f.Stage == finding.Schedule && found.Stage == f.Stage && f.Severity == finding.Error
			return !f.AtNextRestart && (f.Code == found.Code || bothUnschedulable)
		})
		if !lost && (found.Severity != finding.Error || crowded || said != nil) {
			continue
		}
		found.Severity, found.AtNextRestart = finding.Warning, true
		switch {
		case lost:
			found.Message = fmt.Sprintf("its pods on %s would not be replaced: %s", abridge(found.Nodes), found.Message)
		case isCron:
			found.Message = fmt.Sprintf("the pods of its next run %s: %s", failureAtStage[found.Stage], found.Message)
		default:
			found.Message = fmt.Sprintf("at their next restart its pods %s: %s", failureAtStage[found.Stage], found.Message)
		}
		if len(evicted) > 0 && !lost {
			found.Severity, found.Pods = finding.Error, evicted
		}
		w.findings = append(w.findings, found)
	}
	for _, gap := range causes.Gaps {
		if gap.Blocking {
			gap.Blocking = false
			w.gaps = append(w.gaps, gap)
		}
	}
	return err
}

func lacksRoom(found finding.Finding) bool {
	byLabels := found.Code == finding.TaintNotTolerated || found.Code == finding.NodeNotSelected
	return found.Code == finding.QuotaExceeded || found.Stage == finding.Schedule && !byLabels
}

// predictEviction finds the pods whose restart does not wait: a NoExecute taint evicts them, and a DaemonSet
// leaves a node that it no longer selects.
func (w *installedWorkload) predictEviction() (evicted []string) {
	set, isDaemon := w.object.(*appsv1.DaemonSet)
	for _, pod := range slices.Concat(w.Current, w.Lingering) {
		node := cluster.Get[corev1.Node](w.cluster, "", pod.Spec.NodeName)
		if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; node == nil || static {
			continue
		}
		found := finding.Finding{Code: finding.NodeRejectsPod, Severity: finding.Warning, Stage: finding.Run}
		// examineNode tells of a node that is down.
		if eviction := kube.EvictionOf(pod, node); eviction != nil && !kube.IsPassingTaint(eviction.Taint) {
			found.Field = w.field("spec.tolerations")
			evicted = append(evicted, pod.Name)
			if eviction.Seconds == nil {
				taints := schedule.UntoleratedTaints(pod, withTaint(eviction.Taint), corev1.TaintEffectNoExecute)
				found.Message, found.Advice = "its pods are evicted: "+taints[0].Text, "If it should stay there, "+taints[0].Advice+"."
			} else {
				taint := eviction.Taint.ToString()
				found.Message = fmt.Sprintf("its pods are evicted: taint %s is tolerated for only %d seconds", taint, *eviction.Seconds)
				found.Advice = "If it should stay there, remove tolerationSeconds."
			}
			w.add(found, pod)
		} else if isDaemon {
			if selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: set.Spec.Template.Spec}).Match(node); !selected {
				found.Code, found.Field = finding.NodeNotSelected, w.field("spec.nodeSelector")
				found.Message = "its pods are removed from the nodes that it no longer selects"
				w.add(found, pod)
			}
		}
	}
	for i := range w.findings {
		found := &w.findings[i]
		if found.Stage == finding.Run && (found.Code == finding.NodeRejectsPod || found.Code == finding.NodeNotSelected) {
			found.Message += " (on " + abridge(found.Nodes) + ")"
		}
	}
	return evicted
}

func withTaint(taint corev1.Taint) *corev1.Node {
	return &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{taint}}}
}
