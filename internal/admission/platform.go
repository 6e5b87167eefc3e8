package admission

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Platform is what a distribution's API server does that no object shows.
type Platform struct {
	PodSecurity PodSecurityDefaults
	// Admit judges each request. It may be nil, and so may old.
	Admit func(object, old kube.Object) ([]finding.Finding, []finding.Gap)
}

// PodSecurityDefaults is the PodSecurity plugin's configuration, with the platform and the rule that it comes from.
type PodSecurityDefaults struct {
	Enforce     psa.Level
	Exempt      []string
	Title, Rule string
}

func (r *review) validateByPlatform() {
	if r.Platform.Admit == nil {
		return
	}
	// finish reports a failure to convert.
	object, err := r.versioned(r.object)
	var old kube.Object
	if err == nil && r.old != nil {
		old, err = r.versioned(r.old)
	}
	if err == nil {
		findings, gaps := r.Platform.Admit(object, old)
		r.Merge(Response{Findings: findings, Gaps: gaps})
	}
}

// judgedByPlatform reports whether the platform's defaults settle a pod: its namespace is exempt, or has no label and refuses it.
func (r *review) judgedByPlatform(pod *corev1.Pod, labels map[string]string, policy psa.Policy) bool {
	defaults := r.Platform.PodSecurity
	if slices.Contains(defaults.Exempt, pod.Namespace) {
		return true
	}
	if _, labelled := labels[psa.EnforceLevelLabel]; labelled || defaults.Enforce == "" {
		return false
	}
	mode := fmt.Sprintf("has no Pod Security label, so %s (platform rule %s) enforces", defaults.Title, defaults.Rule)
	if !r.reportLevel(pod, psa.LevelVersion{Level: defaults.Enforce, Version: policy.Enforce.Version}, finding.Error, mode) {
		return false
	}
	r.Findings[len(r.Findings)-1].Rule = defaults.Rule
	return true
}
