package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// schedulingRules put first what a node has failed on last, since that node came nearest to taking the pod.
var schedulingRules = []rule{
	{regexp.MustCompile(`persistentvolumeclaim "[^"]*" not found`), finding.ClaimMissing},
	{regexp.MustCompile(`unbound immediate PersistentVolumeClaims`), finding.ClaimCannotBind},
	{regexp.MustCompile(`anti-affinity`), finding.PodAntiAffinity},
	{regexp.MustCompile(`pod affinity`), finding.PodAffinityUnmet},
	{regexp.MustCompile(`topology spread`), finding.TopologySpreadUnmet},
	{regexp.MustCompile(`(?i)volume`), finding.VolumeUnavailable},
	{regexp.MustCompile(`Insufficient `), finding.InsufficientResources},
	{regexp.MustCompile(`Too many pods`), finding.TooManyPods},
	{regexp.MustCompile(`free ports`), finding.HostPortTaken},
	{regexp.MustCompile(`were unschedulable|no nodes available`), finding.NodeUnavailable},
	{regexp.MustCompile(`taint`), finding.TaintNotTolerated},
	{regexp.MustCompile(`node affinity/selector`), finding.NodeNotSelected},
}

var quotedTaint = regexp.MustCompile(`taint \{([^:}]+)`)

func namesTransientTaint(message string) bool {
	return slices.ContainsFunc(quotedTaint.FindAllStringSubmatch(message, -1), func(match []string) bool {
		return kube.IsPassingTaint(corev1.Taint{Key: match[1]})
	})
}

// autoscalerDelay is three of the cluster autoscaler's scans.
const autoscalerDelay = 30 * time.Second

// unschedulable returns the scheduler's last word on a pod that it could not place, or nil.
func unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	_, condition := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
	if !isUnplaced(pod) || condition == nil || condition.Status != corev1.ConditionFalse {
		return nil
	}
	if condition.Reason == corev1.PodReasonSchedulingGated {
		return nil
	}
	return condition
}

func (w *installedWorkload) pending() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(w.Current), func(pod *corev1.Pod) bool { return !isUnplaced(pod) })
}

// autoscalerEvent returns the cluster autoscaler's latest word on the pods that wait, or nil.
func (w *installedWorkload) autoscalerEvent() *corev1.Event {
	for _, pod := range w.pending() {
		if event := w.events.latest(pod, "TriggeredScaleUp", "NotTriggerScaleUp", "FailedScaleUp"); event != nil {
			return event
		}
	}
	return nil
}

func (w *installedWorkload) scaleUp() *corev1.Event {
	if event := w.autoscalerEvent(); event != nil && event.Reason == "TriggeredScaleUp" && w.within(recent, lastSeen(event)) {
		return event
	}
	return nil
}

func (w *installedWorkload) autoscalerDeclined() bool {
	event := w.autoscalerEvent()
	return event != nil && event.Reason == "NotTriggerScaleUp"
}

// registrationTimeout is how long Karpenter waits for a node to register.
const registrationTimeout = 15 * time.Minute

// awaitNode weighs a pool's promise of a node against the time for which the pods have waited.
func (w *installedWorkload) awaitNode(found *finding.Finding) {
	found.Severity = finding.Warning
	for _, pod := range w.pending() {
		if condition := unschedulable(pod); condition != nil && !w.within(registrationTimeout, condition.LastTransitionTime.Time) {
			found.Severity = finding.Error
			found.Message += ", but none has come" + since("since", condition.LastTransitionTime.Time)
			found.Advice = "Read the autoscaler's events and log: the cloud may have no such machine free, " +
				"or the account's quota is used up."
			for _, event := range w.events.of(pod, "FailedScheduling") {
				if event.Source.Component == "karpenter" {
					found.Evidence = []string{"Karpenter: " + quote(event.Message)}
					break
				}
			}
			return
		}
	}
}

// explainPending ties the simulator's causes to the pods that wait, and gives the scheduler's own words where it has none.
func (w *installedWorkload) explainPending() {
	pending := w.pending()
	if len(pending) == 0 {
		return
	}
	isCause := func(f finding.Finding) bool {
		return f.Stage == finding.Schedule && f.Severity != finding.Info && f.Code != finding.NodesMissed && f.Code != finding.PreemptsPods
	}
	if w.errorAt(finding.Schedule) == nil && (w.first(isCause) == nil || !w.cluster.Fetches() && !w.cluster.HandWritten) {
		w.quoteScheduler(pending)
	}
	cause := w.errorAt(finding.Schedule)
	if cause == nil {
		cause = w.first(isCause)
	}
	if cause == nil {
		return
	}
	effect := fmt.Sprintf("%s of %s %s Pending", listOf("pod", namesOf(pending)), w.summary, stayOrStays(len(pending)))
	cause.Effects = append(cause.Effects, effect)
	if event := w.autoscalerEvent(); event != nil {
		cause.Evidence = append(cause.Evidence, event.Reason+": "+quote(event.Message))
	}
	for i := range w.findings {
		found := &w.findings[i]
		if !isCause(*found) {
			continue
		}
		if w.scaleUp() != nil && found.Code != finding.ClaimCannotBind && found.Code != finding.ClaimMissing {
			found.Severity, found.MayClear = finding.Warning, "the cluster autoscaler is adding a node"
		} else if found.Severity == finding.Warning && found.MayClear == "" && w.recomputer != nil && w.recomputer.Autoscaler() != "" {
			found.MayClear = w.recomputer.Autoscaler() + " may add a node"
		}
	}
}

func stayOrStays(count int) string {
	if count == 1 {
		return "stays"
	}
	return "stay"
}

func (w *installedWorkload) quoteScheduler(pending []*corev1.Pod) {
	pod := pending[0]
	var message string
	var at time.Time
	if index := slices.IndexFunc(pending, func(pod *corev1.Pod) bool { return unschedulable(pod) != nil }); index >= 0 {
		pod = pending[index]
		message, at = unschedulable(pod).Message, unschedulable(pod).LastTransitionTime.Time
	} else if event := w.events.latest(pod, "FailedScheduling"); event != nil {
		message, at = event.Message, pod.CreationTimestamp.Time
	} else {
		return
	}
	message = quote(message)
	found := finding.Finding{
		Code: codeFor(message, schedulingRules, finding.PodUnschedulable), Severity: finding.Error, Stage: finding.Schedule,
		Message: "the scheduler says: " + message,
	}
	if found.Code == finding.TaintNotTolerated && namesTransientTaint(message) {
		found.Code = finding.NodeUnavailable
	}
	found.MayClear = "the scheduler tries again whenever the cluster changes"
	// With the whole cluster before it the simulator has found room, so the scheduler's word may be out of date.
	recomputed := w.cluster.Fetches() && !finding.HasBlocking(slices.Concat(w.gaps, w.cluster.UnreadGaps()))
	byLabels := found.Code == finding.TaintNotTolerated || found.Code == finding.NodeNotSelected
	switch {
	case pod.Status.NominatedNodeName != "" && w.within(defaultProgressDeadline, at):
		found.Code, found.Severity = finding.PodUnschedulable, finding.Warning
		found.MayClear = "room is being made for it on " + pod.Status.NominatedNodeName
	case recomputed:
		found.Code, found.Message = finding.PodUnschedulable, "willrun finds room for it, but "+found.Message
		if w.within(defaultProgressDeadline, at) {
			found.Severity = finding.Warning
		}
	case byLabels && (w.autoscalerDeclined() || !w.knownWithin(autoscalerDelay, at)):
		found.MayClear = ""
	}
	if doubt := w.first(func(f finding.Finding) bool { return f.Code == found.Code && f.Severity == finding.Warning }); doubt != nil {
		// What a dump left in doubt, the cluster has settled.
		doubt.Severity, doubt.Evidence = found.Severity, []string{found.Message}
		return
	}
	w.add(found, pod)
}
