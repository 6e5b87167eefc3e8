package diagnose

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/simulate"
)

// coverageCodes are about the nodes that a workload does not reach.
var coverageCodes = []finding.Code{finding.NodesMissed, finding.NoNodeSelected, finding.RequiredNodesUnselected}

func isPending(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending }

// explainAbsent says why pods do not exist, have no node or have not started, first by the simulator and then in the cluster's words.
func (w *installedWorkload) explainAbsent() error {
	_, isDaemon := w.object.(*appsv1.DaemonSet)
	missing := len(w.Current) < w.Wanted && !w.podsUnread
	waiting := missing || slices.ContainsFunc(w.Current, isUnplaced)
	unstarted := waiting || slices.ContainsFunc(w.Current, isPending)
	mustReach := len(w.target.Surroundings.Settings.MustReach(w.summary.Object)) > 0
	selectsNoNode := isDaemon && w.Wanted == 0 && len(w.Lingering) == 0
	if unstarted || len(w.MissedNodes) > 0 || mustReach || selectsNoNode {
		causes, err := w.recompute((*simulate.Recomputer).Now, w.object)
		if err != nil {
			return err
		}
		heldUpAt := map[finding.Stage]bool{finding.Create: missing, finding.Schedule: waiting, finding.Start: unstarted}
		for _, found := range causes.Findings {
			coverage := slices.Contains(coverageCodes, found.Code) || isDaemon && found.Code == finding.NeedsNewNode
			if coverage || heldUpAt[found.Stage] {
				w.addRecomputed(found)
			}
		}
		for _, gap := range causes.Gaps {
			gap.Blocking = gap.Blocking && (waiting || w.Wanted == 0)
			w.gaps = append(w.gaps, gap)
		}
	}
	if missing || w.podsUnread && w.summary.State == finding.NotReady {
		w.explainRefusal()
	}
	w.explainClaims()
	w.explainPending()
	return w.markTransient()
}

func (w *installedWorkload) addRecomputed(found finding.Finding) {
	repeated := isStuckRollout(found) && w.summary.Kind == "StatefulSet" && slices.ContainsFunc(w.findings, isStuckRollout)
	if found.Code == finding.NothingChanges || repeated {
		return // These are about an apply. The pods themselves tell more.
	}
	if w.object != w.workload.Object && found.Field != "" {
		found.Field = "spec.jobTemplate." + found.Field
	}
	if found.Code == finding.NodesMissed && len(w.Lingering) > 0 {
		found.Severity = finding.Warning
	}
	if found.Code == finding.NeedsNewNode && w.summary.Kind != "DaemonSet" {
		w.awaitNode(&found)
	}
	found.Object, found.MayClear = w.summary.Object, transientCauses[found.Code]
	w.findings = append(w.findings, found)
}

func isStuckRollout(found finding.Finding) bool { return found.Code == finding.RolloutStuck }

const byCreation = "it may be about to be created"

// transientCauses has the causes that commonly end while an install is still under way.
var transientCauses = map[finding.Code]string{
	finding.ServiceAccountMissing: byCreation,
	finding.PriorityClassMissing:  byCreation,
	finding.RuntimeClassMissing:   byCreation,
	finding.ConfigMissing:         byCreation,
	finding.ClaimMissing:          byCreation,
	finding.WebhookUnreachable:    "the webhook's backend may be starting",
	finding.CSIDriverMissing:      "the driver may be starting",
	finding.PodAffinityUnmet:      "the pod that it needs may be about to start",
	finding.NeedsNewNode:          "the node may be on its way",
	finding.NodeUnavailable:       "the node may come back",
}

// markTransient finds the errors that other pods' ending or an autoscaler would end, or that the cluster has not met yet.
func (w *installedWorkload) markTransient() error {
	aboutRoom := func(f finding.Finding) bool {
		noRoom := f.Stage == finding.Schedule && f.Code != finding.ClaimCannotBind || f.Code == finding.QuotaExceeded
		return noRoom && f.Severity == finding.Error && f.MayClear == ""
	}
	if w.recomputer != nil && w.first(aboutRoom) != nil && w.cluster.Has(nodeKind) {
		later, err := w.recompute((*simulate.Recomputer).Eventually, w.object)
		if err != nil {
			return err
		}
		for i, found := range w.findings {
			if aboutRoom(found) {
				w.findings[i].MayClear = w.whyTransient(found, later)
			}
		}
	}
	for i, found := range w.findings {
		if found.Severity == finding.Error && found.MayClear == "" && !w.isConfirmed(found) {
			w.findings[i].MayClear = "the cluster has not reported it yet"
		}
	}
	return nil
}

func (w *installedWorkload) whyTransient(found finding.Finding, later simulate.Causes) string {
	stays := slices.ContainsFunc(later.Findings, func(other finding.Finding) bool {
		return other.Severity == finding.Error && other.Stage == found.Stage
	})
	_, isJob := w.object.(*batchv1.Job)
	switch {
	case !stays:
		return "it fits once other pods have ended and every node is in service"
	case isJob && w.summary.Placed > 0:
		return "the Job's own pods make room as they end"
	case found.Stage == finding.Schedule && w.summary.Kind != "DaemonSet" && !w.autoscalerDeclined():
		if autoscaler := w.recomputer.Autoscaler(); autoscaler != "" && autoscaler != "Karpenter" {
			return autoscaler + " may have a node pool for it that is empty now"
		} else if w.scaleUp() != nil {
			return "a node is being added"
		}
	}
	return ""
}

// isConfirmed reports whether the cluster has come as far as a cause that the simulator gives, and agrees.
func (w *installedWorkload) isConfirmed(found finding.Finding) bool {
	switch {
	case len(found.Evidence)+len(found.Pods) > 0 || found.Code == finding.NodesMissed || !w.cluster.Fetches():
		return true
	case found.Stage == finding.Create:
		// Admission may be set up in ways that no object shows, and a pod of this template has passed it.
		refused := w.first(func(f finding.Finding) bool { return f.Stage == finding.Create && len(f.Evidence) > 0 }) != nil
		return refused || len(w.Current) == 0 && (w.Maker != nil || len(w.Outdated) == 0) && len(w.Leaving) == 0
	case found.Stage == finding.Schedule:
		return slices.ContainsFunc(w.Current, func(pod *corev1.Pod) bool { return unschedulable(pod) != nil })
	default:
		return true
	}
}

// explainProgress accounts for the pods that are not ready, and of which nothing else is known.
func (w *installedWorkload) explainProgress() {
	if w.summary.State != finding.NotReady || w.rootCause() != nil {
		return
	}
	found := finding.Finding{Code: finding.NotReadyYet, Severity: finding.Info, Stage: finding.Run}
	found.MayClear = "nothing is known to stop it"
	isTransient := func(f finding.Finding) bool { return f.Severity == finding.Warning && f.MayClear != "" }
	if w.podsUnread {
		w.gaps = append(w.gaps, finding.Gap{
			Code: finding.PodsUnknown, Subject: w.summary.Object,
			What: "the pods of " + w.summary.String(), Why: w.whyPodsUnread(), Blocking: true,
		})
		found.Message = fmt.Sprintf("its status has %d of %d pods ready", *w.summary.Ready, w.Wanted)
	} else if w.first(isTransient) != nil && !w.pastDeadline() {
		return
	} else {
		found.Message = "its controller has yet to create the next pod"
	}
	var pod *corev1.Pod
	for _, unready := range w.Current {
		if !kube.IsReady(unready) && (pod == nil || unreadySince(unready).Before(unreadySince(pod))) {
			pod = unready
		}
	}
	if pod != nil {
		found.Message = fmt.Sprintf("pod %s %s", pod.Name, activity(pod))
	} else if len(w.Leaving) > 0 && w.Leaving[0].DeletionTimestamp != nil {
		found.Message = fmt.Sprintf("it waits for pod %s to end", w.Leaving[0].Name)
	}
	switch {
	case w.pastDeadline():
		found.Severity, found.MayClear = finding.Error, ""
		found.Message = "the rollout is past its progress deadline: " + found.Message
	case pod != nil && w.isOverdue(pod):
		found.Severity = finding.Error
		found.Message += ", and has not been ready" + since("since", unreadySince(pod))
	case len(w.Outdated) > 0:
		found.Message = "a rollout is in progress: " + found.Message
	}
	added := w.add(found, pod)
	if pod != nil && found.Severity == finding.Error {
		if running := runningContainer(pod); running != nil {
			w.attachLog(added, pod, *running)
		}
	}
}

// isOverdue reports whether a pod has been unready for too long. A Job's pod is not once a container runs: it may do the real work.
func (w *installedWorkload) isOverdue(pod *corev1.Pod) bool {
	if w.within(w.progressDeadline(), unreadySince(pod)) {
		return false
	}
	return !w.runsToCompletion() || isPending(pod) && runningContainer(pod) == nil
}

func (w *installedWorkload) whyPodsUnread() string {
	if why := w.cluster.Unlisted(podKind, w.object.GetNamespace()); why != "" {
		return why
	}
	return "the snapshot does not hold them"
}

func (w *installedWorkload) runsToCompletion() bool {
	pod, isPod := w.object.(*corev1.Pod)
	_, isJob := w.object.(*batchv1.Job)
	return isJob || isPod && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}
