package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// examinePod reads what the kubelet has said of a pod on its node.
func (w *installedWorkload) examinePod(pod *corev1.Pod) {
	if isUnplaced(pod) || !w.isReady(pod) && (w.examineNode(pod) || w.examineSetUp(pod)) {
		return
	}
	for _, container := range containersOf(pod) {
		w.examineContainer(pod, container)
	}
}

// isReady does not believe the status of a pod whose node is lost.
func (w *installedWorkload) isReady(pod *corev1.Pod) bool {
	return kube.IsReady(pod) && !kube.IsLost(cluster.Get[corev1.Node](w.cluster, "", pod.Spec.NodeName))
}

// examineNode reports a node that is down. What its pods' statuses say is then out of date.
func (w *installedWorkload) examineNode(pod *corev1.Pod) bool {
	node := cluster.Get[corev1.Node](w.cluster, "", pod.Spec.NodeName)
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
		Code: finding.NodeUnavailable, Severity: finding.Error, Stage: finding.Run,
		Message: withDetail("node "+node.Name+" is not ready", message), Advice: "Repair the node, or remove it from the cluster.",
	}
	found.MayClear = transientCauses[finding.NodeUnavailable]
	if w.knownWithin(mountTimeout, node.CreationTimestamp.Time) {
		found.Severity = finding.Warning
	}
	w.add(found, pod)
	return true
}

var (
	setUpRules = []rule{
		{missingConfig, finding.ConfigMissing},
		{regexp.MustCompile(`Multi-Attach error|Waiting for detach`), finding.VolumeOnOneNode},
		{regexp.MustCompile(`not found in the list of registered CSI drivers`), finding.CSIDriverMissing},
	}
	missingConfig = regexp.MustCompile(
		`(?i)(configmap|secret)s? "[^"]*" not found|couldn't find key|references non-existent (config|secret) key`)
	// mountSummary is the kubelet's summary, which comes beside an event with the cause.
	mountSummary     = regexp.MustCompile(`^Unable to (attach or )?mount volumes`)
	permanentFailure = regexp.MustCompile(`hostPath type check failed|no runtime for "[^"]*" is configured|` +
		`failed to find runtime handler|is specified without|failed to construct FQDN|` +
		`does not support user namespaces|/proc/sys/\S+ (invalid argument|no such file)`)
	// sandboxReasons and volumeReasons are those of the events about what comes before a pod's first container.
	sandboxReasons = []string{"FailedCreatePodSandBox", "FailedCreatePodContainer", "NetworkNotReady", "FailedPrepareDynamicResources"}
	volumeReasons  = []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedMountOnFilesystemMismatch"}
)

// examineSetUp reports what keeps the kubelet from a pod's first container: its volumes or its network.
func (w *installedWorkload) examineSetUp(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodPending || slices.ContainsFunc(containersOf(pod), container.hasBegun) {
		return false
	}
	_, sandbox := podutil.GetPodCondition(&pod.Status, corev1.PodReadyToStartContainers)
	if sandbox != nil && sandbox.Status == corev1.ConditionTrue {
		return false
	}
	events := w.events.of(pod, slices.Concat(volumeReasons, sandboxReasons)...)
	if len(events) == 0 {
		return false
	}
	event := events[max(slices.IndexFunc(events, func(event *corev1.Event) bool { return !mountSummary.MatchString(event.Message) }), 0)]
	message := quote(event.Message)
	code := codeFor(message, setUpRules, finding.VolumeMountFailed)
	found := finding.Finding{Code: code, Severity: finding.Error, Stage: finding.Start, Message: message}
	switch {
	case event.Reason == "FailedPrepareDynamicResources":
		found.Code, found.Advice = finding.SandboxFailed, "Look at the driver of the pod's ResourceClaim on that node."
	case slices.Contains(sandboxReasons, event.Reason):
		found.Code, found.Advice = finding.SandboxFailed, adviceFor(event.Message, sandboxHints)
	case code == finding.VolumeMountFailed:
		found.Advice = adviceFor(event.Message, mountHints)
	}
	if (found.Code == finding.SandboxFailed || found.Code == finding.VolumeMountFailed) && w.addCause(found, pod, event.Message) {
		return true
	}
	if !permanentFailure.MatchString(message) {
		found.MayClear = "the kubelet tries again"
		if w.knownWithin(mountTimeout, unreadySince(pod)) {
			found.Severity = finding.Warning
		}
	}
	w.addObserved(found, pod)
	return true
}

// addObserved adds what a kubelet has said to the simulator's finding of the same cause, if there is one.
func (w *installedWorkload) addObserved(found finding.Finding, pod *corev1.Pod) {
	same := w.first(func(f finding.Finding) bool {
		return f.Code == found.Code && f.Stage == found.Stage && f.Severity != finding.Info
	})
	if same == nil {
		w.add(found, pod)
		return
	}
	if len(same.Pods) == 0 {
		same.Evidence = append(same.Evidence, found.Message)
	}
	if found.Severity == finding.Error {
		same.Severity = finding.Error
	}
	same.Pods = append(same.Pods, pod.Name)
	if !slices.Contains(same.Nodes, pod.Spec.NodeName) {
		same.Nodes = append(same.Nodes, pod.Spec.NodeName)
	}
}

// examineOutdated finds an old pod that holds a StatefulSet's rollout up: the controller replaces none until each is ready.
func (w *installedWorkload) examineOutdated() {
	set, isStateful := w.object.(*appsv1.StatefulSet)
	if !isStateful || set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return
	}
	for _, pod := range w.Outdated {
		scratch := installedWorkload{examination: w.examination, workload: w.workload, object: w.object, summary: w.summary}
		scratch.examinePod(pod)
		if kube.IsReady(pod) {
			continue
		}
		cause := scratch.rootCause()
		if condition := unschedulable(pod); condition != nil {
			cause = &finding.Finding{Message: "the scheduler says: " + quote(condition.Message)}
		}
		if cause != nil {
			// The pod itself tells more than the simulator did.
			w.findings = slices.DeleteFunc(w.findings, isStuckRollout)
			const stuck = "pod %s is of an earlier template, and the StatefulSet replaces it only once it is ready: %s"
			w.add(finding.Finding{
				Code: finding.RolloutStuck, Severity: finding.Error, Stage: finding.Schedule, Observation: cause.Observation,
				Message: fmt.Sprintf(stuck, pod.Name, cause.Message),
				Advice:  fmt.Sprintf("Delete pod %s, so that it is made again from the present template.", pod.Name),
			}, pod)
			return
		}
	}
}

// progressDeadline is how long its pods may take to get ready.
func (w *installedWorkload) progressDeadline() time.Duration {
	if deployment, isDeployment := w.object.(*appsv1.Deployment); isDeployment && deployment.Spec.ProgressDeadlineSeconds != nil {
		return max(defaultProgressDeadline, time.Duration(*deployment.Spec.ProgressDeadlineSeconds)*time.Second)
	}
	return defaultProgressDeadline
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
	case pod.Status.Phase == corev1.PodPending && awaitedHook(pod) != nil:
		return fmt.Sprintf("is being started on %s, and may be waiting for the postStart hook of %s", pod.Spec.NodeName, awaitedHook(pod))
	case pod.Status.Phase == corev1.PodPending:
		return "is being started on " + pod.Spec.NodeName
	}
	for _, gate := range pod.Spec.ReadinessGates {
		_, condition := podutil.GetPodCondition(&pod.Status, gate.ConditionType)
		if condition == nil || condition.Status != corev1.ConditionTrue {
			return "waits for the readiness gate " + string(gate.ConditionType)
		}
	}
	return "is not ready"
}
