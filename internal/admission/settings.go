package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
)

const podSecurityPlugin = "PodSecurity"

// SwitchablePlugins names the admission plugins that a configuration can switch on, and those that it can switch off.
func SwitchablePlugins() (off, on []string) {
	for _, p := range defaultPlugins {
		if p.offByDefault {
			off = append(off, p.name)
		} else {
			on = append(on, p.name)
		}
	}
	return off, append(on, podSecurityPlugin)
}

func (p plugin) isOn(settings surroundings.Settings) bool {
	if on, stated := settings.Plugins[p.name]; stated {
		return on
	}
	return !p.offByDefault
}

// uncalledGap is that of a webhook which willrun cannot call.
func (r *review) uncalledGap(h hook) finding.Gap {
	if r.surroundings.Settings.Trusts(h.GetName()) {
		return h.gap("the configuration trusts it", false)
	}
	return h.gap("a snapshot cannot call it", true)
}

func (r *review) podSecurityIsOff() bool {
	on, stated := r.surroundings.Settings.Plugins[podSecurityPlugin]
	return stated && !on
}

// judgedBySettings judges a pod where the user has stated the plugin's configuration, which replaces a platform's.
func (r *review) judgedBySettings(pod *corev1.Pod, labels map[string]string) (policy psa.Policy, stated, settled bool) {
	settings := r.surroundings.Settings.PodSecurity
	if settings == nil {
		return policy, false, false
	}
	if slices.Contains(settings.ExemptNamespaces, pod.Namespace) ||
		pod.Spec.RuntimeClassName != nil && slices.Contains(settings.ExemptRuntimeClasses, *pod.Spec.RuntimeClassName) {
		return policy, true, true
	}
	policy, _ = psa.PolicyToEvaluate(labels, settings.Defaults)
	_, labelled := labels[psa.EnforceLevelLabel]
	const source = "has no Pod Security label, so the API server's configured default enforces"
	return policy, true, !labelled && r.reportLevel(pod, policy.Enforce, finding.Error, source)
}

// checkStatedPortRange reports whether the range of node ports is known, and refuses a port outside it.
func (r *review) checkStatedPortRange(port int32, path string) (stated bool) {
	first, last := r.surroundings.Settings.FirstNodePort, r.surroundings.Settings.LastNodePort
	if last != 0 && port != 0 && (port < first || port > last) {
		r.refuse(finding.NodePortOutOfRange, path, "node port %d is outside the API server's configured range, %d to %d", port, first, last)
		r.advise("Choose a port in that range, or leave it out and let the API server choose.")
	}
	return last != 0
}
