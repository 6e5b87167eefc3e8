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
	// Default returns a new pod as JSON with what the platform fills in, or nil. It may be nil itself.
	Default func(*corev1.Pod) ([]byte, error)
}

// PodSecurityDefaults is the PodSecurity plugin's configuration, with the platform and the rule that it comes from.
type PodSecurityDefaults struct {
	Enforce psa.Level
	Exempt  []string
	// MayBeExempt has the gap of each namespace of which that is not known.
	MayBeExempt map[string]finding.Gap
	Title, Rule string
}

// defaultByPlatform comes before the plugins, since a platform fills in a workload's template before its pods are made.
func (r *review) defaultByPlatform() {
	if r.Platform.Default == nil {
		return
	}
	pod, _ := r.newPod()
	if pod == nil {
		return
	}
	changed, err := r.Platform.Default(pod)
	if changed != nil {
		var decoded kube.Object
		if decoded, _, err = kube.Decode(r.api.GroupVersionKind, changed); err == nil {
			err = r.become(decoded)
		}
	}
	if err != nil {
		r.Gaps = append(r.Gaps, finding.Gap{
			Code: finding.ProfileUndecided, Subject: finding.Object{Kind: finding.ClusterKind},
			What: "the platform's defaults", Why: err.Error(), Blocking: true,
		})
	}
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

// doubtByExemption takes back the refusals from an index on, if the platform may not judge the namespace at all.
func (r *review) doubtByExemption(from int) {
	if gap, isOpen := r.Platform.PodSecurity.MayBeExempt[r.object.GetNamespace()]; isOpen {
		r.doubtWith(from, gap)
	}
}
