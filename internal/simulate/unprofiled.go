package simulate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// describingGroups have kinds that speak of pods and make none: policies, and installers, which willrun follows itself.
var describingGroups = []string{"gatekeeper.sh", "kyverno.io", "kubewarden.io", "jspolicy.com", "toolkit.fluxcd.io"}

// noteUnknownOperators gives a gap for each custom resource that seems to make pods which nobody has predicted.
func (s *Simulation) noteUnknownOperators(instances []*profile.Instance) {
	for _, step := range s.plan.Steps {
		for _, written := range step.Objects {
			kind := written.GVK.GroupKind()
			describes := slices.ContainsFunc(describingGroups, func(group string) bool { return strings.HasSuffix(kind.Group, group) }) ||
				kind.Group == "argoproj.io" && strings.HasPrefix(kind.Kind, "App")
			if kube.IsBuiltInGroup(kind.Group) || kind == definitionKind || describes ||
				slices.ContainsFunc(instances, func(instance *profile.Instance) bool { return instance.Profile.ReadsKind(kind) }) {
				continue
			}
			name := s.originOf(written, step.Namespace).Name()
			gap := finding.Gap{Code: finding.PodsUnknown, Subject: name, What: "the pods of " + name.String()}
			if operator := s.profiles.OperatorOf(kind); operator != nil {
				gap.Why = "neither the input nor the cluster shows " + operator.Name + ", which would make them"
			} else {
				gap.Why = "an operator makes them, and willrun has no profile of it; --profiles adds your own"
			}
			if carriesPods(gjson.GetBytes(written.JSON, "spec")) {
				s.result.Gaps = append(s.result.Gaps, gap)
			}
		}
	}
}

// carriesPods looks for the fields with which a custom resource shapes a pod.
func carriesPods(value gjson.Result) (found bool) {
	if !value.IsObject() && !value.IsArray() {
		return false
	}
	has := func(key string) bool { return value.Get(key).Exists() }
	if value.IsObject() && (has("containers.0") || has("tolerations") || has("podTemplate") || has("podSpec") || has("affinity") ||
		(has("image") || has("replicas")) && (has("resources") || has("nodeSelector")) || has("image") && has("replicas")) {
		return true
	}
	value.ForEach(func(_, child gjson.Result) bool {
		found = carriesPods(child)
		return !found
	})
	return found
}
