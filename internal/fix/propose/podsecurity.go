package propose

import (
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
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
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
func (in Input) podSecurity() (remedies []remedy.Remedy) {
	refused := map[string][]finding.Finding{}
	for _, found := range in.Findings {
		if found.Enforced != "" && in.workload(found.Object) != nil {
			refused[found.Object.Namespace] = append(refused[found.Object.Namespace], found)
		}
	}
	evaluator, err := admission.NewPodSecurityEvaluator(in.Cluster.Version)
	if err != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		namespace := cluster.Get[corev1.Namespace](in.Cluster, "", name)
		if namespace == nil {
			continue
		}
		enforced := enforcedLevel(refused[name][0])
		if level, needs := in.strictestLevel(evaluator, enforced, refused[name]); level != enforced.Level {
			lowering := in.lowerLevel(namespace, enforced.Level, level, needs)
			lowering.Answers = refused[name]
			remedies = append(remedies, lowering)
			continue
		}
		for _, found := range refused[name] {
			if in.canHarden(found.Object) {
				harden := func(h *hardening) { h.forLevel(enforced.Level) }
				hardened := in.workload(found.Object).hardened("Pod Security "+string(enforced.Level), harden)
				remedies = append(remedies, answering(found, hardened)...)
			}
		}
	}
	return remedies
}

func enforcedLevel(found finding.Finding) psa.LevelVersion {
	level, text, _ := strings.Cut(found.Enforced, ":")
	version, _ := psa.ParseVersion(text) // Admission wrote it.
	return psa.LevelVersion{Level: psa.Level(level), Version: version}
}

var nextLowerLevel = map[psa.Level]psa.Level{psa.LevelRestricted: psa.LevelBaseline, psa.LevelBaseline: psa.LevelPrivileged}

// strictestLevel returns the strictest level that admits all the refused pods once they are hardened, and what the one above forbids.
func (in Input) strictestLevel(evaluator podsecurity.Evaluator, level psa.LevelVersion, refused []finding.Finding) (psa.Level, []string) {
	var needs []string
	for _, found := range refused {
		for level.Level != psa.LevelPrivileged {
			reasons := in.workload(found.Object).breaks(evaluator, level)
			if len(reasons) == 0 {
				break
			}
			needs, level.Level = reasons, nextLowerLevel[level.Level]
		}
	}
	return level.Level, needs
}

// breaks returns the checks of a level that the pod fails even when it is hardened.
func (w *workload) breaks(evaluator podsecurity.Evaluator, level psa.LevelVersion) []string {
	template := w.Pod.DeepCopy()
	if w.canHarden(w.Name) {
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

func (in Input) lowerLevel(namespace *corev1.Namespace, from, level psa.Level, needs []string) remedy.Remedy {
	summary := fmt.Sprintf("enforce Pod Security %s in namespace %s, since a pod needs what a stricter level forbids (%s)",
		level, namespace.Name, prose.And(needs))
	allows := fmt.Sprintf("in namespace %s, whatever Pod Security %s allows and %s does not", namespace.Name, level, from)
	if level == psa.LevelPrivileged {
		allows = "any pod in namespace " + namespace.Name +
			": Pod Security no longer refuses privileged containers, host paths or host namespaces there"
	}
	// A namespace that the input labels would be labelled again at the next install.
	name, at := finding.Object{Kind: "Namespace", Name: namespace.Name}, yamledit.Path{"metadata", "labels"}
	if own := in.Object(name); own != nil {
		if labels := asMap(field(contentOf(own), at...)); labels[psa.EnforceLevelLabel] != nil {
			labels[psa.EnforceLevelLabel] = string(level)
			ways := [][]remedy.Goal{{{Field: at, Want: labels}}}
			return remedy.Remedy{Summary: summary, Cost: "It newly allows " + allows + ".", Object: name, Ways: ways}
		}
	}
	relabelled := namespace.DeepCopy()
	metav1.SetMetaDataLabel(&relabelled.ObjectMeta, psa.EnforceLevelLabel, string(level))
	return remedy.Remedy{
		Summary: summary, Cost: "A level holds for every pod in the namespace, so keep other workloads out of it.",
		Exception: &remedy.Exception{Namespace: namespace.Name, Allows: allows, Relabelled: relabelled},
	}
}
