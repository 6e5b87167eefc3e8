package cluster

import (
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/kube"
)

// misspeltChoice finds a word that no API server would have stored, where it would turn a blocker into nothing.
// Objects that are written by hand are not validated whole, since they rightly leave much out.
func misspeltChoice(object kube.Object) (path, allowed string) {
	switch object := object.(type) {
	case *corev1.Node:
		effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
		for i, taint := range object.Spec.Taints {
			if !slices.Contains(effects, taint.Effect) {
				return fmt.Sprintf("spec.taints[%d].effect", i), "NoSchedule, PreferNoSchedule, NoExecute"
			}
		}
	case *registrationv1.ValidatingAdmissionPolicyBinding:
		known := []registrationv1.ValidationAction{registrationv1.Deny, registrationv1.Warn, registrationv1.Audit}
		actions := object.Spec.ValidationActions
		isUnknown := func(action registrationv1.ValidationAction) bool { return !slices.Contains(known, action) }
		if len(actions) == 0 || slices.ContainsFunc(actions, isUnknown) {
			return "spec.validationActions", "Deny, Warn, Audit"
		}
	}
	return "", ""
}
