package kyverno

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

// celPolicy is what is read here of a ValidatingPolicy, a MutatingPolicy and their like.
type celPolicy struct {
	Spec struct {
		MatchConstraints       registrationv1.MatchResources
		TargetMatchConstraints struct {
			Expression    string
			ResourceRules []any
		}
		ValidationActions []string
		Evaluation        struct {
			Mode      string
			Admission struct{ Enabled *bool }
		}
		Autogen struct {
			PodControllers struct{ Controllers []string }
		}
		MatchImageReferences []struct{ Glob string }
		Images               []any
	}
	Status struct{ Generated bool }
}

func (p *heldPolicy) readCEL(text []byte, _ policyContext) error {
	var read celPolicy
	var whole struct {
		Spec map[string]any `json:"spec"`
	}
	if err := cmp.Or(json.Unmarshal(text, &read), utiljson.Unmarshal(text, &whole)); err != nil {
		return err
	}
	spec := read.Spec
	enabled, targets := spec.Evaluation.Admission.Enabled, spec.TargetMatchConstraints
	p.inBackgroundOnly, p.generated = enabled != nil && !*enabled, read.Status.Generated
	if cmp.Or(spec.Evaluation.Mode, "Kubernetes") != "Kubernetes" || targets.Expression != "" || len(targets.ResourceRules) > 0 {
		return nil // It is about other payloads, or changes other objects than the one that is admitted.
	}
	r := &rule{policy: p, phase: validating, action: always(DryRun), needs: celNeeds(gjson.GetBytes(text, "spec"))}
	controllers := controllersOf(spec.MatchConstraints, spec.Autogen.PodControllers.Controllers)
	r.isAbout, r.matches = celSubject(spec.MatchConstraints, controllers), celMatcher(spec.MatchConstraints, controllers)
	if len(spec.ValidationActions) == 0 || slices.Contains(spec.ValidationActions, "Deny") {
		r.action = always(Deny)
	} else if slices.Contains(spec.ValidationActions, "Warn") {
		r.action = always(Warn)
	}
	switch strings.TrimPrefix(p.name.Kind, "Namespaced") {
	case "MutatingPolicy":
		r.phase = mutating
	case "GeneratingPolicy":
		r.phase, r.makesHarmless = generating, !refusingKinds.MatchString(gjson.GetBytes(text, "spec").Raw)
	case "ImageValidatingPolicy":
		var globs []string
		for _, reference := range spec.MatchImageReferences {
			globs = append(globs, reference.Glob)
		}
		// An expression, or a glob beyond * and ?, is left to match any image.
		complexGlob := slices.Contains(globs, "") || strings.ContainsAny(strings.Join(globs, ""), `[{\`)
		simple := len(globs) > 0 && len(spec.Images) == 0 && !complexGlob
		matches := r.matches
		r.obstacle, r.matches = verifiesSignatures, func(request *request) match {
			if simple && !request.hasImage(globs, nil) {
				return never
			}
			return matches(request)
		}
	}
	if p.rules = []*rule{r}; r.obstacle == "" && r.phase != generating {
		p.documents[r.phase] = newDocument(p.source, documentID{false, p.key()}, nil, whole.Spec)
	}
	return nil
}

var controllerResources = []string{"daemonsets", "deployments", "jobs", "statefulsets", "replicasets", "replicationcontrollers", "cronjobs"}

// controllersOf returns the resources that rules are generated for.
func controllersOf(constraints registrationv1.MatchResources, listed []string) (resources []string) {
	if !generatesForControllers(constraints) {
		return nil
	} else if listed == nil {
		return controllerResources
	}
	for _, controller := range listed {
		resource, _, _ := strings.Cut(strings.ToLower(controller), ".")
		resources = append(resources, resource)
	}
	return resources
}

func celSubject(constraints registrationv1.MatchResources, controllers []string) func(schema.GroupKind, string) bool {
	return func(kind schema.GroupKind, resource string) bool {
		covers := func(rule registrationv1.NamedRuleWithOperations) bool {
			named := matchesAny(rule.Resources, resource) || matchesAny(rule.Resources, resource+"/")
			return named && matchesAny(rule.APIGroups, kind.Group)
		}
		return slices.Contains(controllers, resource) || slices.ContainsFunc(constraints.ResourceRules, covers)
	}
}

// celMatcher follows Kyverno's pkg/cel/matching. A controller of pods perhaps matches, by the rules generated for it.
func celMatcher(constraints registrationv1.MatchResources, controllers []string) func(*request) match {
	equivalent := constraints.MatchPolicy == nil || *constraints.MatchPolicy == registrationv1.Equivalent
	listed := func(r *request, all []registrationv1.NamedRuleWithOperations) bool {
		return slices.ContainsFunc(all, func(rule registrationv1.NamedRuleWithOperations) bool {
			if equivalent {
				rule.APIVersions = []string{"*"}
			}
			return (&rules.Matcher{Rule: rule.RuleWithOperations, Attr: r.attributes(nil, nil)}).Matches() &&
				(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.name))
		})
	}
	return func(r *request) match {
		selected := min(r.namespaceMatches(constraints.NamespaceSelector), selects(constraints.ObjectSelector, r.labels))
		switch {
		case listed(r, constraints.ExcludeResourceRules):
			return never
		case listed(r, constraints.ResourceRules):
			return selected
		case slices.Contains(controllers, r.resource.Resource):
			return min(selected, perhaps)
		}
		return never
	}
}

// generatesForControllers follows CanAutoGen, in Kyverno's pkg/cel/autogen.
func generatesForControllers(constraints registrationv1.MatchResources) bool {
	if selector := constraints.ObjectSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		return false
	}
	if len(constraints.ExcludeResourceRules) > 0 || len(constraints.ResourceRules) != 1 {
		return false
	}
	only := constraints.ResourceRules[0]
	return len(only.ResourceNames) == 0 && slices.Equal(only.APIGroups, []string{""}) &&
		slices.Equal(only.APIVersions, []string{"v1"}) && slices.Equal(only.Resources, []string{"pods"})
}
