package start

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// handler is a probe or a lifecycle hook. Its actions are the container's own, so a remedy can edit them.
type handler struct {
	corev1.ProbeHandler
	// name is for messages, and field is relative to the container.
	name, field string
	isHook      bool
	// severity and effect say what follows if the kubelet cannot run it at all.
	severity finding.Severity
	effect   string
}

func handlersOf(spec *corev1.PodSpec, container *corev1.Container) (all []handler) {
	// Nothing waits for a Job's pod to be ready, but its containers do wait for a sidecar's startup probe.
	serves := spec.RestartPolicy == corev1.RestartPolicyAlways || spec.RestartPolicy == ""
	isSidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
	probe := func(name string, probe *corev1.Probe, blocks bool, effect string) {
		if probe == nil {
			return
		}
		h := handler{ProbeHandler: probe.ProbeHandler, name: name + " probe", field: name + "Probe", severity: finding.Warning}
		if blocks {
			h.severity = finding.Error
		}
		h.effect = effect
		all = append(all, h)
	}
	hook := func(name string, hook *corev1.LifecycleHandler, severity finding.Severity, effect string) {
		if hook != nil {
			actions := corev1.ProbeHandler{Exec: hook.Exec, HTTPGet: hook.HTTPGet, TCPSocket: hook.TCPSocket}
			all = append(all, handler{actions, name + " hook", "lifecycle." + name, true, severity, effect})
		}
	}
	probe("startup", container.StartupProbe, serves || isSidecar, "the container never counts as started")
	probe("readiness", container.ReadinessProbe, serves, "the pod never becomes ready")
	probe("liveness", container.LivenessProbe, false, "the probe checks nothing")
	if hooks := container.Lifecycle; hooks != nil {
		hook("postStart", hooks.PostStart, finding.Error, "the kubelet kills the container")
		hook("preStop", hooks.PreStop, finding.Warning, "the container is stopped without it")
	}
	return all
}
