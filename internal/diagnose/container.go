package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// container is one of a pod's containers, with its status.
type container struct {
	corev1.ContainerStatus
	spec *corev1.Container
	// path is where it is in the pod.
	path string
	// runsOnce marks an init container that is no sidecar.
	runsOnce bool
}

func containersOf(pod *corev1.Pod) []container {
	var all []container
	add := func(list string, specs []corev1.Container, statuses []corev1.ContainerStatus) {
		for i := range specs {
			at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == specs[i].Name })
			if at >= 0 {
				runsOnce := list == "initContainers" && specs[i].RestartPolicy == nil
				all = append(all, container{statuses[at], &specs[i], fmt.Sprintf("spec.%s[%d]", list, i), runsOnce})
			}
		}
	}
	add("initContainers", pod.Spec.InitContainers, pod.Status.InitContainerStatuses)
	add("containers", pod.Spec.Containers, pod.Status.ContainerStatuses)
	return all
}

func (c container) String() string {
	if c.runsOnce {
		return "init container " + c.Name
	}
	return "container " + c.Name
}

func (c container) isSidecar() bool {
	return !c.runsOnce && strings.HasPrefix(c.path, "spec.initContainers")
}

// hasFinishedWork reports whether a pod's work is over, after which the kubelet stops its sidecars.
func hasFinishedWork(pod *corev1.Pod) bool {
	unfinished := func(status corev1.ContainerStatus) bool { return status.State.Terminated == nil }
	ended := pod.Status.Phase == corev1.PodFailed || !slices.ContainsFunc(pod.Status.ContainerStatuses, unfinished)
	return ended && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

func (c container) waiting() corev1.ContainerStateWaiting {
	if c.State.Waiting == nil {
		return corev1.ContainerStateWaiting{}
	}
	return *c.State.Waiting
}

// hasBegun reports whether the kubelet has come to the container.
func (c container) hasBegun() bool {
	reason := c.waiting().Reason
	return c.State.Running != nil || c.lastEnd() != nil || reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
}

func (c container) lastEnd() *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

func (c container) runningSince() time.Time {
	if c.State.Running == nil {
		return time.Time{}
	}
	return c.State.Running.StartedAt.Time
}

// eventsOf returns the events of some reasons that are about a container, or name none.
func (w *installedWorkload) eventsOf(pod *corev1.Pod, c container, reasons ...string) []*corev1.Event {
	return slices.DeleteFunc(w.events.of(pod, reasons...), func(event *corev1.Event) bool {
		path := event.InvolvedObject.FieldPath
		return path != "" && !strings.HasSuffix(path, "{"+c.Name+"}")
	})
}

var (
	pullReasons = []string{
		"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable",
		"SignatureValidationFailed",
	}
	startReasons = []string{
		"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PreCreateHookError", "PreStartHookError",
		"StartError", "ContainerCannotRun",
	}
	startRules = []rule{
		{missingConfig, finding.ConfigMissing},
		{regexp.MustCompile(`runAsNonRoot|non-root policy`), finding.RootWithRunAsNonRoot},
		{otherPlatform, finding.WrongArchitecture},
	}
	otherPlatform = regexp.MustCompile(
		`exec format error|no match for platform|no matching manifest for|no image found in (manifest list|image index) for architecture`)
	// systemError is the part of a runtime's message that holds nothing of the pod's.
	systemError = regexp.MustCompile(`executable file not found in \$PATH|no such file or directory|permission denied|` +
		`read-only file system|not a directory|is a directory|operation not permitted|invalid argument|argument list too long`)
	refusedValue = regexp.MustCompile(`(?s)(can't contain null\(\\x00\)|invalid environment variable):.*`)
	busyRuntime  = regexp.MustCompile(`(?i)deadline exceeded|timed out|failed to sync|is reserved for|already in use|connection refused`)
)

func (w *installedWorkload) examineContainer(pod *corev1.Pod, c container) {
	waiting, end := c.waiting(), c.lastEnd()
	switch {
	case c.State.Terminated != nil && end.ExitCode == 0 && (c.runsOnce || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways):
	case waiting.Reason == "PodInitializing", c.isSidecar() && c.State.Terminated != nil && hasFinishedWork(pod):
	case slices.Contains(pullReasons, waiting.Reason):
		w.failedPull(pod, c)
	case w.failedPostStart(pod, c):
	case slices.Contains(startReasons, waiting.Reason):
		w.failedStart(pod, c, cmp.Or(waiting.Message, waiting.Reason))
	case end != nil && slices.Contains(startReasons, end.Reason) && c.State.Running == nil:
		w.failedStart(pod, c, cmp.Or(end.Message, end.Reason))
	case end != nil && end.Reason == "OOMKilled":
		w.killedForMemory(pod, c)
		if c.State.Running != nil && !w.within(recent, c.runningSince()) {
			w.examineReadiness(pod, c)
		}
	case c.State.Running == nil && (end != nil || waiting.Reason == "CrashLoopBackOff"), w.keepsRestarting(c):
		w.crashed(pod, c)
	default:
		w.examineReadiness(pod, c)
		w.examineProbeErrors(pod, c)
		if w.hasJustCrashed(c) {
			w.crashed(pod, c)
		}
	}
}

func (c container) startReason() string {
	if reason := c.waiting().Reason; slices.Contains(startReasons, reason) {
		return reason
	}
	return c.lastEnd().Reason
}

var mountTarget = regexp.MustCompile(`to rootfs at \\*"(/[^"\\]*)`)

// nameMount points a finding to the mount that the runtime could not make. The runtime names only the paths on the node.
func (w *installedWorkload) nameMount(found *finding.Finding, c container, said string) {
	target := mountTarget.FindStringSubmatch(said)
	if target == nil {
		return
	}
	for i, mount := range c.spec.VolumeMounts {
		// Admission adds the token's mount, which the user cannot change.
		if path.Join("/", mount.MountPath) != path.Clean(target[1]) || strings.HasPrefix(mount.Name, "kube-api-access-") {
			continue
		}
		source := "volume " + mount.Name
		if subPath := cmp.Or(mount.SubPath, mount.SubPathExpr); subPath != "" {
			source = "the subPath " + subPath + " of " + source
		}
		found.Field, found.Evidence = w.field(fmt.Sprintf("%s.volumeMounts[%d]", c.path, i)), []string{found.Message}
		found.Message = fmt.Sprintf("%s cannot mount %s at %s", c, source, mount.MountPath)
	}
}

func (w *installedWorkload) failedStart(pod *corev1.Pod, c container, message string) {
	sources := w.learnPodSecrets(pod)
	said := message
	// An older runc quotes the whole of a value that it refuses, in a spelling that no scrubber knows.
	message = quote(w.scrubbed(refusedValue.ReplaceAllString(message, "$1")))
	found := finding.Finding{
		Code: codeFor(message, startRules, finding.ContainerCannotStart), Severity: finding.Error, Stage: finding.Start,
		Field: w.field(c.path), Message: fmt.Sprintf("%s cannot start: %s", c, message),
	}
	// The kubelet's own refusals quote only names. A runtime's quote variables and arguments.
	shown, reason, unread := message, c.startReason(), sources.variables
	byRuntime := found.Code == finding.WrongArchitecture || found.Code == finding.ContainerCannotStart
	if unread != "" && byRuntime && reason != "CreateContainerConfigError" && message != reason {
		shown = cmp.Or(otherPlatform.FindString(message), systemError.FindString(message), reason)
		found.Message = fmt.Sprintf("%s cannot start: %s", c, shown)
		withhold(&found, unread, message)
	}
	w.nameMount(&found, c, said)
	if byRuntime && w.addCause(found, pod, said) {
		return
	}
	switch found.Code {
	case finding.WrongArchitecture:
		w.wrongArchitecture(pod, c, shown)
	case finding.ContainerCannotStart:
		if busyRuntime.MatchString(message) {
			found.MayClear = "the kubelet tries again"
		}
		found.Advice, found.Evidence = adviceFor(said, startHints), withoutRuntimeSteps(found.Evidence)
		w.add(found, pod)
	default:
		found.MayClear = transientCauses[found.Code]
		w.addObserved(found, pod)
	}
}
