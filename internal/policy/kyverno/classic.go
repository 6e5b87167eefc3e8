package kyverno

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const autogenAnnotation = "pod-policies.kyverno.io/autogen-controllers"

var podControllers = []string{"DaemonSet", "Deployment", "Job", "StatefulSet", "ReplicaSet", "ReplicationController", "CronJob"}

// classicPolicy is what is read here of a ClusterPolicy or Policy.
type classicPolicy struct {
	Spec struct {
		Rules                            []classicRule
		ApplyRules                       string
		Admission                        *bool
		ValidationFailureAction          string
		ValidationFailureActionOverrides []override
		WebhookConfiguration             struct {
			MatchConditions []registrationv1.MatchCondition
		}
	}
	Status struct{ ValidatingAdmissionPolicy struct{ Generated bool } }
}

type classicRule struct {
	Name           string
	Match, Exclude filters
	Generate       map[string]any
	Mutate         map[string]any
	Validate       *struct {
		FailureAction           string
		FailureActionOverrides  []override
		AllowExistingViolations *bool
		CEL                     map[string]any
	}
	VerifyImages    []imageVerification
	ImageExtractors map[string]any
}

type imageVerification struct {
	Image                                string
	ImageReferences, SkipImageReferences []string
	FailureAction                        string
}

type override struct {
	Action            string
	Namespaces        []string
	NamespaceSelector *metav1.LabelSelector
}

func actionOf(failureAction string) Action {
	if strings.EqualFold(failureAction, "Enforce") {
		return Deny
	}
	return DryRun
}

func (p *heldPolicy) readClassic(text []byte, policyContext policyContext) error {
	var read classicPolicy
	var whole struct {
		Spec struct {
			Rules []map[string]any `json:"rules"`
		} `json:"spec"`
	}
	if err := cmp.Or(json.Unmarshal(text, &read), utiljson.Unmarshal(text, &whole)); err != nil {
		return err
	}
	spec := read.Spec
	p.inBackgroundOnly, p.generated = spec.Admission != nil && !*spec.Admission, read.Status.ValidatingAdmissionPolicy.Generated
	p.conditions = spec.WebhookConfiguration.MatchConditions
	controllers := p.controllers(spec.Rules)
	var given [generating][]any
	for i, content := range whole.Spec.Rules {
		written := spec.Rules[i]
		r := &rule{
			policy: p, name: written.Name, isAbout: written.subject(controllers), matches: written.matcher(controllers),
			action: always(Deny),
		}
		content = policyContext.withConfigMaps(content, p.name.Namespace)
		r.needs = classicNeeds(gjson.ParseBytes(encode(content)), policyContext)
		switch {
		case len(written.VerifyImages) > 0:
			r.phase, r.obstacle = validating, verifiesSignatures
			r.matches, r.action = written.imageMatcher(r.matches), always(written.imageAction(spec.ValidationFailureAction))
		case len(written.Generate) > 0:
			r.phase, r.makesHarmless = generating, !refusingKinds.Match(encode(written.Generate))
		case len(written.Mutate) > 0 && written.Mutate["targets"] == nil:
			if r.phase = mutating; r.obstacle == "" {
				given[mutating] = append(given[mutating], content)
			}
		case written.Validate != nil && len(written.Mutate) == 0:
			validate := written.Validate
			action, overrides := actionOf(cmp.Or(validate.FailureAction, spec.ValidationFailureAction)), validate.FailureActionOverrides
			if len(overrides) == 0 {
				overrides = spec.ValidationFailureActionOverrides
			}
			r.phase, r.action, r.probed = validating, overridden(action, overrides), r.obstacle != ""
			allowsExisting := validate.AllowExistingViolations == nil || *validate.AllowExistingViolations
			r.allowsExisting = allowsExisting && action == Deny && validate.CEL == nil
			if r.probed {
				content = probe(content, policyContext)
			}
			given[validating] = append(given[validating], withoutActions(content))
		case len(written.Mutate) > 0:
			continue // It changes other objects than the one that is admitted.
		default:
			r.phase, r.obstacle = validating, "it is of no sort that willrun knows"
		}
		p.rules = append(p.rules, r)
	}
	annotations := map[string]string{autogenAnnotation: cmp.Or(strings.Join(controllers, ","), "none")}
	for phase, rules := range given {
		if len(rules) > 0 {
			reduced := map[string]any{"background": false, "applyRules": cmp.Or(spec.ApplyRules, "All"), "rules": append(rules, canaryRule)}
			p.documents[phase] = newDocument(p.source, documentID{true, p.key()}, annotations, reduced)
		}
	}
	return nil
}

// controllers follows Kyverno's CanAutoGen. One rule can switch it off for all, and the command does not get all.
func (p *heldPolicy) controllers(rules []classicRule) []string {
	for _, r := range rules {
		loopPatches := gjson.GetBytes(encode(r.Mutate), "foreach.#.patchesJson6902").Array()
		if len(r.Generate) > 0 || r.Mutate["patchesJson6902"] != nil || len(loopPatches) > 0 {
			return nil
		}
		for _, f := range slices.Concat(r.Match.each(), r.Exclude.each()) {
			d := f.Resources
			narrowed := d.Name != "" || len(d.Names) > 0 || d.Selector != nil || d.Annotations != nil
			if narrowed || len(d.Kinds) > 1 && slices.ContainsFunc(d.Kinds, namesPod) {
				return nil
			}
		}
	}
	listed, isListed := p.source.GetAnnotations()[autogenAnnotation]
	return slices.DeleteFunc(slices.Clone(podControllers), func(kind string) bool {
		return isListed && !slices.Contains(strings.Split(listed, ","), kind)
	})
}

// overridden follows checkValidationFailureActionOverrides, in Kyverno's policy cache.
func overridden(action Action, overrides []override) func(*request) Action {
	return func(r *request) Action {
		for _, o := range overrides {
			everywhere := len(o.Namespaces) == 0 && o.NamespaceSelector == nil
			byName := r.namespace != nil && matchesAny(o.Namespaces, r.namespace.Name)
			byLabels := r.namespace != nil && o.NamespaceSelector != nil && selects(o.NamespaceSelector, r.namespace.Labels) == surely
			if everywhere || byName || byLabels {
				return actionOf(o.Action)
			}
		}
		return action
	}
}

// withoutActions makes a rule one that audits. The command shows an update its own object as the old one, and an
// enforced rule would take every violation for one that was there before.
func withoutActions(content map[string]any) map[string]any {
	content = maps.Clone(content)
	validate, _ := content["validate"].(map[string]any)
	validate = maps.Clone(validate)
	for _, field := range []string{"failureAction", "failureActionOverrides", "allowExistingViolations"} {
		delete(validate, field)
	}
	content["validate"] = validate
	delete(content, "reportProperties")
	return content
}

// probe returns a rule that fails wherever the given one would be evaluated, so that exceptions and preconditions count.
func probe(content map[string]any, policyContext policyContext) map[string]any {
	probing := map[string]any{"validate": map[string]any{"deny": map[string]any{}}}
	for _, field := range []string{"name", "match", "exclude"} {
		if content[field] != nil {
			probing[field] = content[field]
		}
	}
	preconditions := encode(map[string]any{"preconditions": content["preconditions"]})
	readsContext := slices.ContainsFunc(gjson.GetBytes(encode(content["context"]), "#.name").Array(), func(name gjson.Result) bool {
		first, _, _ := strings.Cut(name.Str, ".")
		return strings.Contains(string(preconditions), first)
	})
	if content["preconditions"] != nil && !readsContext && classicNeeds(gjson.ParseBytes(preconditions), policyContext).obstacle == "" {
		probing["preconditions"] = content["preconditions"]
	}
	return probing
}

func (c classicRule) imageAction(fallback string) Action {
	if slices.ContainsFunc(c.VerifyImages, func(v imageVerification) bool { return actionOf(cmp.Or(v.FailureAction, fallback)) == Deny }) {
		return Deny
	}
	return DryRun
}

// imageMatcher narrows a rule to the objects that have an image for it to verify.
func (c classicRule) imageMatcher(matches func(*request) match) func(*request) match {
	return func(r *request) match {
		verified := func(v imageVerification) bool {
			return r.hasImage(append(slices.Clip(v.ImageReferences), v.Image), v.SkipImageReferences)
		}
		if len(c.ImageExtractors) == 0 && !slices.ContainsFunc(c.VerifyImages, verified) {
			return never
		}
		return matches(r)
	}
}
