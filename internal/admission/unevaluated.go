package admission

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// unevaluatedEngines are policy engines that willrun cannot run, by the kinds of their rules.
// A snapshot may hold such a rule without the webhook that enforces it.
var unevaluatedEngines = []unevaluatedEngine{
	{"Kubewarden", "policies.kubewarden.io", []string{
		"ClusterAdmissionPolicy", "AdmissionPolicy", "ClusterAdmissionPolicyGroup", "AdmissionPolicyGroup",
	}},
	{"jsPolicy", "policy.jspolicy.com", []string{"JsPolicy"}},
	{"PodSecurityPolicy", "policy", []string{"PodSecurityPolicy"}},
}

type unevaluatedEngine struct {
	name  string
	group string
	kinds []string
}

func (r *review) noteUnevaluatedEngines() {
	for _, engine := range unevaluatedEngines {
		for _, kind := range engine.kinds {
			groupKind := schema.GroupKind{Group: engine.group, Kind: kind}
			for _, rule := range r.cluster.List(groupKind, "") {
				inScope := rule.GetNamespace() == "" || rule.GetNamespace() == r.object.GetNamespace()
				if !inScope || !r.mayMatch(rule) {
					continue
				}
				gap := finding.Gap{
					Code: finding.PolicyNotEvaluated, Subject: finding.Object{
						Kind: kind, Namespace: rule.GetNamespace(), Name: rule.GetName(),
					},
					What: kind + " " + rule.GetName(), Why: "willrun does not evaluate " + engine.name, Blocking: true,
				}
				if r.Installing(groupKind, rule.GetNamespace(), rule.GetName()) {
					gap.Why, gap.Blocking = "the input itself installs it", false
					r.Gaps = append(r.Gaps, gap)
				} else {
					r.leaveToServer(gap, rule)
				}
			}
		}
	}
}

// mayMatch looks for the request's kind or resource in the rule's lists of them. A rule with no such list is about pods.
func (r *review) mayMatch(rule kube.Object) bool {
	custom, ok := rule.(*unstructured.Unstructured)
	if !ok {
		return false
	}
	targets := listedTargets(custom.Object["spec"])
	if len(targets) == 0 {
		return r.api.Kind == "Pod"
	}
	return slices.ContainsFunc(targets, func(target string) bool {
		parts := strings.Split(target, "/")
		return parts[len(parts)-1] == "*" || slices.Contains(parts, r.api.Kind) || target == r.api.Resource
	})
}

func listedTargets(value any) []string {
	var targets []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			targets = append(targets, listedTargets(item)...)
		}
	case map[string]any:
		for key, item := range value {
			names, isList, _ := unstructured.NestedStringSlice(value, key)
			if isList && (key == "kinds" || key == "resources") {
				targets = append(targets, names...)
			}
			targets = append(targets, listedTargets(item)...)
		}
	}
	return targets
}
