package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// examinePod reads what the kubelet has said of a pod on its node.
func (p *patient) examinePod(pod *corev1.Pod) {
	if isUnplaced(pod) || !p.isReady(pod) && (p.examineNode(pod) || p.examineSetUp(pod)) {
		return
	}
	for _, container := range containersOf(pod) {
		p.examineContainer(pod, container)
	}
}

// isReady does not believe the status of a pod whose node is lost.
func (p *patient) isReady(pod *corev1.Pod) bool {
	return kube.IsReady(pod) && !kube.IsLost(cluster.Get[corev1.Node](p.cluster, "", pod.Spec.NodeName))
}

// examineNode reports a node that is down. What its pods' statuses say is then out of date.
func (p *patient) examineNode(pod *corev1.Pod) bool {
	node := cluster.Get[corev1.Node](p.cluster, "", pod.Spec.NodeName)
	if node == nil {
		return false
	}
	down, message := kube.IsLost(node), ""
	for _, condition := range node.Status.Conditions {
		// A network plugin that fails is why its node is not ready, and no effect of that.
		spared := condition.Status == corev1.ConditionTrue || condition.Status == corev1.ConditionFalse && pod.Spec.HostNetwork
		if condition.Type == corev1.NodeReady && !spared {
			down, message = true, condition.Message
		}
	}
	if !down {
		return false
	}
	found := finding.Finding{
		Code: finding.NodeUnavailable, Severity: finding.Error, Stage: finding.Run, Advice: "Repair the node, or remove it from the cluster.",
		Message: strings.TrimSuffix(fmt.Sprintf("node %s is not ready: %s", node.Name, quote(message)), ": "),
	}
	found.MayClear = clearing[finding.NodeUnavailable]
	if p.young(mountPatience, node.CreationTimestamp.Time) {
		found.Severity = finding.Warning
	}
	p.add(found, pod)
	return true
}

var (
	setUpRules = []rule{
		{missingConfig, finding.ConfigMissing},
		{regexp.MustCompile(`Multi-Attach error`), finding.VolumeOnOneNode},
		{regexp.MustCompile(`not found in the list of registered CSI drivers`), finding.CSIDriverMissing},
	}
	missingConfig = regexp.MustCompile(`(?i)(configmap|secret)s? "[^"]*" not found|couldn't find key|references non-existent (config|secret) key`)
	// vague is the kubelet's summary, which comes beside an event with the cause.
	vague    = regexp.MustCompile(`^Unable to (attach or )?mount volumes`)
	hopeless = regexp.MustCompile(`hostPath type check failed|no runtime for "[^"]*" is configured`)
)

// examineSetUp reports what keeps the kubelet from a pod's first container: its volumes or its network.
func (p *patient) examineSetUp(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodPending || slices.ContainsFunc(containersOf(pod), container.hasBegun) {
		return false
	}
	if _, sandbox := podutil.GetPodCondition(&pod.Status, corev1.PodReadyToStartContainers); sandbox != nil && sandbox.Status == corev1.ConditionTrue {
		return false
	}
	events := p.events.of(pod, "FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady")
	if len(events) == 0 {
		return false
	}
	event := events[max(slices.IndexFunc(events, func(event *corev1.Event) bool { return !vague.MatchString(event.Message) }), 0)]
	message := quote(event.Message)
	found := finding.Finding{Code: codeFor(message, setUpRules, finding.VolumeMountFailed), Severity: finding.Error, Stage: finding.Start, Message: message}
	if event.Reason == "FailedCreatePodSandBox" || event.Reason == "NetworkNotReady" {
		found.Code = finding.SandboxFailed
	}
	if !hopeless.MatchString(message) {
		found.MayClear = "the kubelet tries again"
		if p.young(mountPatience, unreadySince(pod)) {
			found.Severity = finding.Warning
		}
	}
	p.addObserved(found, pod)
	return true
}

// addObserved adds what a kubelet has said to the simulator's finding of the same cause, if there is one.
func (p *patient) addObserved(found finding.Finding, pod *corev1.Pod) {
	same := p.first(func(f finding.Finding) bool {
		return f.Code == found.Code && f.Stage == found.Stage && f.Severity != finding.Info
	})
	if same == nil {
		p.add(found, pod)
		return
	}
	if len(same.Pods) == 0 {
		same.Evidence = append(same.Evidence, found.Message)
	}
	if found.Severity == finding.Error {
		same.Severity = finding.Error
	}
	if same.Pods = append(same.Pods, pod.Name); !slices.Contains(same.Nodes, pod.Spec.NodeName) {
		same.Nodes = append(same.Nodes, pod.Spec.NodeName)
	}
}

// examineOutdated finds an old pod that holds a StatefulSet's rollout up: the controller replaces none until each is ready.
func (p *patient) examineOutdated() {
	set, isStateful := p.object.(*appsv1.StatefulSet)
	if !isStateful || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return
	}
	for _, pod := range p.Outdated {
		trial := patient{examination: p.examination, workload: p.workload, object: p.object, summary: p.summary}
		if trial.examinePod(pod); kube.IsReady(pod) {
			continue
		}
		cause := trial.rootCause()
		if condition := unschedulable(pod); condition != nil {
			cause = &finding.Finding{Message: "the scheduler says: " + quote(condition.Message)}
		}
		if cause != nil {
			// The pod itself tells more than the simulator did.
			p.findings = slices.DeleteFunc(p.findings, isStuckRollout)
			p.add(finding.Finding{
				Code: finding.RolloutStuck, Severity: finding.Error, Stage: finding.Schedule, Observation: cause.Observation,
				Message: fmt.Sprintf("pod %s is of an earlier template, and the StatefulSet replaces it only once it is ready: %s", pod.Name, cause.Message),
				Advice:  fmt.Sprintf("Delete pod %s, so that it is made again from the present template.", pod.Name),
			}, pod)
			return
		}
	}
}

// patience is how long its pods may take to get ready.
func (p *patient) patience() time.Duration {
	if deployment, isDeployment := p.object.(*appsv1.Deployment); isDeployment && deployment.Spec.ProgressDeadlineSeconds != nil {
		return max(patience, time.Duration(*deployment.Spec.ProgressDeadlineSeconds)*time.Second)
	}
	return patience
}

func unreadySince(pod *corev1.Pod) time.Time {
	for _, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.PodScheduled} {
		if _, condition := podutil.GetPodCondition(&pod.Status, kind); condition != nil && !condition.LastTransitionTime.IsZero() {
			return condition.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

// runningContainer returns the first container that runs and is not ready, or nil.
func runningContainer(pod *corev1.Pod) *container {
	for _, c := range containersOf(pod) {
		if c.State.Running != nil && !c.Ready {
			return &c
		}
	}
	return nil
}

// activity says what a pod that is not ready is at.
func activity(pod *corev1.Pod) string {
	running := runningContainer(pod)
	switch {
	case len(pod.Spec.SchedulingGates) > 0:
		return "waits for the scheduling gate " + pod.Spec.SchedulingGates[0].Name
	case isUnplaced(pod):
		return "waits for the scheduler " + pod.Spec.SchedulerName
	case running != nil && running.runsOnce:
		return "waits for its init container " + running.Name
	case running != nil:
		return "runs, and its container " + running.Name + " is not ready"
	case pod.Status.Phase == corev1.PodPending:
		return "is being started on " + pod.Spec.NodeName
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if _, condition := podutil.GetPodCondition(&pod.Status, gate.ConditionType); condition == nil || condition.Status != corev1.ConditionTrue {
			return "waits for the readiness gate " + string(gate.ConditionType)
		}
	}
	return "is not ready"
}
