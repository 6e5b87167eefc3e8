package remedy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/yamledit"
)

func (h *hardening) forLevel(level psa.Level) {
	if level == psa.LevelPrivileged {
		return
	}
	h.appArmor(false)
	// Pod Security asks none of the rest of a Windows pod but its user, and the API server refuses them there.
	if os := h.pod.Spec.OS; os != nil && os.Name == corev1.Windows {
		h.userIsAssigned = true
	} else if h.seccomp(level == psa.LevelRestricted); level == psa.LevelRestricted {
		h.noEscalation()
		h.drop("ALL")
	}
	if level == psa.LevelRestricted {
		h.nonRoot()
	}
}

// podSecurity hardens the pods that a namespace refuses. Where one needs more than the level allows, the namespace gets
// the strictest level that admits it, and the others are hardened only as far as that level asks.
func (s Scene) podSecurity() (remedies []Remedy) {
	refused := map[string][]finding.Finding{}
	for _, found := range s.Findings {
		if found.Code == finding.PodSecurityViolated && s.workload(found.Object) != nil {
			refused[found.Object.Namespace] = append(refused[found.Object.Namespace], found)
		}
	}
	evaluator, err := admission.NewPodSecurityEvaluator(s.Cluster.Version)
	if err != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		open := psa.LevelVersion{Level: psa.LevelPrivileged, Version: psa.LatestVersion()}
		namespace := cluster.Get[corev1.Namespace](s.Cluster, "", name)
		if namespace == nil {
			continue
		}
		policy, _ := psa.PolicyToEvaluate(namespace.Labels, psa.Policy{Enforce: open})
		for _, found := range refused[name] {
			level, _, _ := strings.Cut(found.Enforced, ":")
			policy.Enforce.Level = cmp.Or(psa.Level(level), policy.Enforce.Level)
		}
		level, needs := policy.Enforce, words{}
		for _, found := range refused[name] {
			for level.Level != psa.LevelPrivileged {
				reasons := s.workload(found.Object).breaks(evaluator, level)
				if len(reasons) == 0 {
					break
				}
				needs = nil
				needs.add(reasons...)
				level.Level = map[psa.Level]psa.Level{psa.LevelRestricted: psa.LevelBaseline, psa.LevelBaseline: psa.LevelPrivileged}[level.Level]
			}
		}
		if level != policy.Enforce {
			remedies = append(remedies, s.lowerLevel(namespace, policy.Enforce.Level, level.Level, needs, refused[name]))
			continue
		}
		for _, found := range refused[name] {
			for _, remedy := range s.workload(found.Object).hardened("Pod Security "+string(level.Level), func(h *hardening) { h.forLevel(level.Level) }) {
				if remedy.Answers = []finding.Finding{found}; !s.unchangeable(found.Object) {
					remedies = append(remedies, remedy)
				}
			}
		}
	}
	return remedies
}

// breaks returns the checks of a level that the pod fails even when it is hardened.
func (w *workload) breaks(evaluator podsecurity.Evaluator, level psa.LevelVersion) []string {
	template := w.pod.DeepCopy()
	if !w.unchangeable(w.name) {
		w.hardening(template, false).forLevel(level.Level)
	}
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	kube.Scheme.Default(pod)
	var reasons []string
	for _, result := range evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed {
			reasons = append(reasons, result.ForbiddenReason)
		}
	}
	return reasons
}

func (s Scene) lowerLevel(namespace *corev1.Namespace, from, level psa.Level, needs words, answers []finding.Finding) Remedy {
	remedy := Remedy{
		Summary: fmt.Sprintf("enforce Pod Security %s in namespace %s, since a pod needs what a stricter level forbids (%s)", level, namespace.Name, needs),
		Cost:    "A level holds for every pod in the namespace, so keep other workloads out of it.", Answers: answers,
	}
	allows := fmt.Sprintf("in namespace %s, whatever Pod Security %s allows and %s does not", namespace.Name, level, from)
	if level == psa.LevelPrivileged {
		allows = fmt.Sprintf("any pod in namespace %s: Pod Security no longer refuses privileged containers, host paths or host namespaces there", namespace.Name)
	}
	// A namespace that the input labels would be labelled again at the next install.
	name, field := finding.Object{Kind: "Namespace", Name: namespace.Name}, yamledit.Path{"metadata", "labels"}
	if own := s.Object(name); own != nil {
		if labels, _ := field.In(contentOf(own)); asMap(labels)[psa.EnforceLevelLabel] != nil {
			asMap(labels)[psa.EnforceLevelLabel] = string(level)
			remedy.Object, remedy.Ways, remedy.Cost = name, [][]Goal{{{field, labels}}}, "It newly allows "+allows+"."
			return remedy
		}
	}
	relabelled := namespace.DeepCopy()
	metav1.SetMetaDataLabel(&relabelled.ObjectMeta, psa.EnforceLevelLabel, string(level))
	remedy.Rule = &Rule{Namespace: namespace.Name, Allows: allows, Relabelled: relabelled}
	return remedy
}
