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

// explainAbsent says why pods do not exist, have no node or have not started, first by the simulator and then in the cluster's words.
func (p *patient) explainAbsent() error {
	_, isDaemon := p.object.(*appsv1.DaemonSet)
	missing := len(p.Current) < p.Wanted && !p.unseen
	waiting := missing || slices.ContainsFunc(p.Current, isUnplaced)
	unstarted := waiting || slices.ContainsFunc(p.Current, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending })
	if unstarted || len(p.MissedNodes) > 0 || len(p.cluster.Settings.MustReach(p.summary.Object)) > 0 || isDaemon && p.Wanted == 0 && len(p.Lingering) == 0 {
		causes, err := p.recompute((*simulate.Recomputer).Now, p.object)
		if err != nil {
			return err
		}
		for _, found := range causes.Findings {
			coverage := found.Code == finding.NodesMissed || found.Code == finding.NoNodeSelected || found.Code == finding.RequiredNodesUnselected ||
				isDaemon && found.Code == finding.NeedsNewNode
			if coverage || found.Stage == finding.Create && missing || found.Stage == finding.Schedule && waiting || found.Stage == finding.Start && unstarted {
				p.addRecomputed(found)
			}
		}
		for _, gap := range causes.Gaps {
			gap.Blocking = gap.Blocking && (waiting || p.Wanted == 0)
			p.gaps = append(p.gaps, gap)
		}
	}
	if missing || p.unseen && p.summary.State == finding.NotReady {
		p.explainRefusal()
	}
	p.explainClaims()
	p.explainPending()
	return p.markPassing()
}

func (p *patient) addRecomputed(found finding.Finding) {
	if found.Code == finding.NothingChanges || isStuckRollout(found) && p.summary.Kind == "StatefulSet" && slices.ContainsFunc(p.findings, isStuckRollout) {
		return // These are about an apply. The pods themselves tell more.
	}
	if p.object != p.workload.Object && found.Field != "" {
		found.Field = "spec.jobTemplate." + found.Field
	}
	if found.Code == finding.NodesMissed && len(p.Lingering) > 0 {
		found.Severity = finding.Warning
	}
	if found.Code == finding.NeedsNewNode && p.summary.Kind != "DaemonSet" {
		p.awaitNode(&found)
	}
	found.Object, found.MayClear = p.summary.Object, clearing[found.Code]
	p.findings = append(p.findings, found)
}

func isStuckRollout(found finding.Finding) bool { return found.Code == finding.RolloutStuck }

const byCreation = "it may be about to be created"

// clearing has the causes that commonly end while an install is still under way.
var clearing = map[finding.Code]string{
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

// markPassing finds the errors that other pods' ending or an autoscaler would end, or that the cluster has not met yet.
func (p *patient) markPassing() error {
	aboutRoom := func(f finding.Finding) bool {
		return f.Severity == finding.Error && f.MayClear == "" && (f.Stage == finding.Schedule && f.Code != finding.ClaimCannotBind || f.Code == finding.QuotaExceeded)
	}
	if p.recomputer != nil && p.first(aboutRoom) != nil && p.cluster.Has(nodeKind) {
		later, err := p.recompute((*simulate.Recomputer).Eventually, p.object)
		if err != nil {
			return err
		}
		for i, found := range p.findings {
			if aboutRoom(found) {
				p.findings[i].MayClear = p.passing(found, later)
			}
		}
	}
	for i, found := range p.findings {
		if found.Severity == finding.Error && found.MayClear == "" && !p.hasMet(found) {
			p.findings[i].MayClear = "the cluster has not reported it yet"
		}
	}
	return nil
}

func (p *patient) passing(found finding.Finding, later simulate.Causes) string {
	stays := slices.ContainsFunc(later.Findings, func(other finding.Finding) bool {
		return other.Severity == finding.Error && other.Stage == found.Stage
	})
	_, isJob := p.object.(*batchv1.Job)
	switch {
	case !stays:
		return "it fits once other pods have ended and every node is in service"
	case isJob && p.summary.Placed > 0:
		return "the Job's own pods make room as they end"
	case found.Stage == finding.Schedule && p.summary.Kind != "DaemonSet" && !p.autoscalerDeclined():
		if autoscaler := p.recomputer.Autoscaler(); autoscaler != "" && autoscaler != "Karpenter" {
			return autoscaler + " may have a node pool for it that is empty now"
		} else if p.scaleUp() != nil {
			return "a node is being added"
		}
	}
	return ""
}

// hasMet reports whether the cluster has come as far as a cause that the simulator gives, and agrees.
func (p *patient) hasMet(found finding.Finding) bool {
	switch {
	case len(found.Evidence)+len(found.Pods) > 0 || found.Code == finding.NodesMissed || !p.cluster.Fetches():
		return true
	case found.Stage == finding.Create:
		// Admission may be set up in ways that no object shows, and a pod of this template has passed it.
		refused := p.first(func(f finding.Finding) bool { return f.Stage == finding.Create && len(f.Evidence) > 0 }) != nil
		return refused || len(p.Current) == 0 && (p.Maker != nil || len(p.Outdated) == 0) && len(p.Leaving) == 0
	case found.Stage == finding.Schedule:
		return slices.ContainsFunc(p.Current, func(pod *corev1.Pod) bool { return unschedulable(pod) != nil })
	default:
		return true
	}
}

// explainProgress accounts for the pods that are not ready, and of which nothing else is known.
func (p *patient) explainProgress() {
	if p.summary.State != finding.NotReady || p.rootCause() != nil {
		return
	}
	found := finding.Finding{Code: finding.NotReadyYet, Severity: finding.Info, Stage: finding.Run}
	found.MayClear = "nothing is known to stop it"
	if p.unseen {
		p.gaps = append(p.gaps, finding.Gap{
			Code: finding.PodsUnknown, Subject: p.summary.Object,
			What: "the pods of " + p.summary.String(), Why: p.whyUnseen(), Blocking: true,
		})
		found.Message = fmt.Sprintf("its status has %d of %d pods ready", *p.summary.Ready, p.Wanted)
	} else if p.first(func(f finding.Finding) bool { return f.Severity == finding.Warning && f.MayClear != "" }) != nil && !p.pastDeadline() {
		return
	} else {
		found.Message = "its controller has yet to create the next pod"
	}
	var pod *corev1.Pod
	for _, unready := range p.Current {
		if !kube.IsReady(unready) && (pod == nil || unreadySince(unready).Before(unreadySince(pod))) {
			pod = unready
		}
	}
	if pod != nil {
		found.Message = fmt.Sprintf("pod %s %s", pod.Name, activity(pod))
	} else if len(p.Leaving) > 0 && p.Leaving[0].DeletionTimestamp != nil {
		found.Message = fmt.Sprintf("it waits for pod %s to end", p.Leaving[0].Name)
	}
	// A Job's init container may do the real work, and a Deployment has a deadline of its own.
	overdue := pod != nil && !p.within(p.patience(), unreadySince(pod)) && (!p.finishes() || pod.Status.Phase == corev1.PodPending && runningContainer(pod) == nil)
	switch {
	case p.pastDeadline():
		found.Severity, found.MayClear = finding.Error, ""
		found.Message = "the rollout is past its progress deadline: " + found.Message
	case overdue:
		found.Severity = finding.Error
		found.Message += ", and has not been ready" + since("since", unreadySince(pod))
	case len(p.Outdated) > 0:
		found.Message = "a rollout is in progress: " + found.Message
	}
	added := p.add(found, pod)
	if pod != nil && found.Severity == finding.Error {
		if running := runningContainer(pod); running != nil {
			p.attachLog(added, pod, *running)
		}
	}
}

func (p *patient) whyUnseen() string {
	if why := p.cluster.Unlisted(podKind, p.object.GetNamespace()); why != "" {
		return why
	}
	return "the snapshot does not hold them"
}

func (p *patient) finishes() bool {
	pod, isPod := p.object.(*corev1.Pod)
	_, isJob := p.object.(*batchv1.Job)
	return isJob || isPod && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}
