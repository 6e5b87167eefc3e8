package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kubernetes/pkg/apis/core"
	psa "k8s.io/pod-security-admission/api"
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// podSecuritySince is the first release in which the plugin is on by default.
const podSecuritySince = 23

// NewPodSecurityEvaluator returns the checks of a release, for which `latest` means that release.
func NewPodSecurityEvaluator(release *version.Version) (podsecurity.Evaluator, error) {
	latest := psa.MajorMinorVersion(int(release.Major()), int(release.Minor()))
	return podsecurity.NewEvaluator(podsecurity.DefaultChecks(), &latest)
}

// checkPodSecurity follows the PodSecurity plugin with its default configuration, but keeps each check's result.
func (r *review) checkPodSecurity() {
	if r.cluster.Version.Minor() < podSecuritySince || r.podSecurityIsOff() {
		return
	}
	if r.isNamespace() && (r.old == nil || !maps.Equal(r.old.GetLabels(), r.object.GetLabels())) {
		_, invalid := namespacePolicy(r.object.GetLabels())
		for _, err := range invalid {
			r.refuse(finding.InvalidField, err.Field, "%s", err)
		}
	}
	pod, isPod := r.object.(*core.Pod)
	if !isPod || r.old != nil && sameImages(pod, r.old.(*core.Pod)) {
		return
	}
	versioned, err := r.versioned(pod)
	if err != nil {
		return // finish reports it.
	}
	labels := cluster.Get[corev1.Namespace](r.cluster, "", pod.Namespace).Labels
	before := len(r.Findings)
	policy, stated, settled := r.judgedBySettings(versioned.(*corev1.Pod), labels)
	if !stated {
		defer r.doubtByExemption(before) // An exemption overrides the namespace's label too.
		policy, _ = namespacePolicy(labels)
		settled = r.judgedByPlatform(versioned.(*corev1.Pod), labels, policy)
	}
	if settled {
		// The default level holds only for a namespace without a label.
		r.doubtByLabels(before)
		return
	}
	if r.reportLevel(versioned.(*corev1.Pod), policy.Enforce, finding.Error, "enforces") {
		if _, misplaced := pod.Labels[psa.EnforceLevelLabel]; misplaced {
			r.advise("The label %s is on the pod, where it means nothing: it belongs on the Namespace.", psa.EnforceLevelLabel)
		}
	} else if !r.reportLevel(versioned.(*corev1.Pod), policy.Warn, finding.Warning, "warns at") {
		r.reportLevel(versioned.(*corev1.Pod), policy.Audit, finding.Warning, "audits at")
	}
}

func namespacePolicy(labels map[string]string) (psa.Policy, fieldErrors) {
	open := psa.LevelVersion{Level: psa.LevelPrivileged, Version: psa.LatestVersion()}
	return psa.PolicyToEvaluate(labels, psa.Policy{Enforce: open, Audit: open, Warn: open})
}

func (r *review) reportLevel(pod *corev1.Pod, level psa.LevelVersion, severity finding.Severity, mode string) (violated bool) {
	result := podsecurity.AggregateCheckResults(r.podSecurity.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec))
	if result.Allowed {
		return false
	}
	var broken []string
	for i, reason := range result.ForbiddenReasons {
		if detail := result.ForbiddenDetails[i]; detail != "" {
			reason += " (" + detail + ")"
		}
		broken = append(broken, reason)
	}
	r.report(severity, finding.PodSecurityViolated, podSecurityField(pod, result.ForbiddenReasons[0]),
		"namespace %s %s Pod Security %q, which forbids: %s", pod.Namespace, mode, level, strings.Join(broken, "; "))
	if severity == finding.Error {
		r.Findings[len(r.Findings)-1].Enforced = level.String()
		label := fmt.Sprintf("%s=%s", psa.EnforceLevelLabel, r.strictestLevel(pod, level))
		r.advise("Change these fields, or, if the pods need them, label the namespace %s.", label)
	} else {
		r.advise("Nothing is blocked today. Change these fields before the namespace enforces that level.")
	}
	return true
}

// strictestLevel returns the strictest level that admits a pod which the given one refuses.
func (r *review) strictestLevel(pod *corev1.Pod, refusing psa.LevelVersion) psa.Level {
	baseline := psa.LevelVersion{Level: psa.LevelBaseline, Version: refusing.Version}
	if podsecurity.AggregateCheckResults(r.podSecurity.EvaluatePod(baseline, &pod.ObjectMeta, &pod.Spec)).Allowed {
		return psa.LevelBaseline
	}
	return psa.LevelPrivileged
}

// podSecurityField guesses where a violation is written, since the checks give only prose.
func podSecurityField(pod *corev1.Pod, reason string) string {
	switch {
	case strings.Contains(reason, "volume"):
		index := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil })
		return fmt.Sprintf("spec.volumes[%d]", max(index, 0))
	case reason == "host namespaces" && pod.Spec.HostNetwork:
		return "spec.hostNetwork"
	case reason == "host namespaces" && pod.Spec.HostPID:
		return "spec.hostPID"
	case reason == "host namespaces":
		return "spec.hostIPC"
	default:
		return "spec.containers"
	}
}

func sameImages(a, b *core.Pod) bool {
	same := func(x, y core.Container) bool { return x.Image == y.Image }
	return slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, same) &&
		slices.EqualFunc(a.Spec.InitContainers, b.Spec.InitContainers, same)
}
