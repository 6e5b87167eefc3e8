package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// The effects, in lower case, that a rule for Kubernetes can have. An effect that is not known is "".
const (
	deny     = "deny"
	audit    = "audit"
	mutate   = "mutate"
	disabled = "disabled"
)

// rule is one definition as an assignment applies it.
type rule struct {
	assignment *resource
	origin     Origin
	definition *resource
	effect     string
	// details are the rule's then.details, evaluated.
	details any
}

func (r rule) enforced() bool {
	return !strings.EqualFold(arm.Text(r.assignment.properties, "enforcementMode"), "DoNotEnforce")
}

func (r rule) mayDeny() bool { return r.enforced() && (r.effect == deny || r.effect == "") }

func (r rule) String() string {
	if r.origin.Reference == "" {
		return subject(r.assignment)
	}
	return subject(r.assignment) + ", rule " + r.origin.Reference
}

// unchecked records that a rule could not be turned into objects.
func (r *resolver) unchecked(rule rule, why error) {
	r.Gaps = append(r.Gaps, finding.Gap{
		Code: finding.PolicyNotEvaluated, Subject: rule.assignment.object(),
		What: rule.String(), Why: why.Error(), Blocking: rule.mayDeny(),
	})
}

// member is a use of a definition or an initiative, by an assignment or an initiative.
type member struct {
	// id and given, the parameters, may be Unknown.
	id, given any
	pin       string
}

// rulesOf returns an assignment's rules for Kubernetes that are not disabled.
func (r *resolver) rulesOf(assignment *resource) []rule {
	properties := assignment.properties
	whole := rule{assignment: assignment, origin: Origin{Assignment: assignment.id.String()}}
	assigned := member{
		id: arm.Field(properties, "policyDefinitionId"), given: arm.Field(properties, "parameters"),
		pin: arm.Text(properties, "definitionVersion"),
	}
	if id, _ := parseID(arm.Text(assigned.id)); id.resourceType != initiativeType {
		return r.noteReach(assignment, r.ruleOf(whole, assigned, true))
	}
	whole.effect = guessEffect(whole, assigned.given)
	initiative := r.lookUp(whole, assigned, true)
	if initiative == nil {
		return nil
	}
	whole.origin.Initiative = arm.Text(assigned.id)
	members := arm.Field(initiative.properties, "policyDefinitions")
	if arm.TypeOf(members) != "array" {
		r.unchecked(whole, cmp.Or(arm.Known(members), fmt.Errorf("%s: %s has no list of policyDefinitions", initiative.source, initiative)))
	}
	r.noteIdleOverrides(assignment, initiative, arm.List(members))
	var rules []rule
	for i, written := range arm.List(members) {
		part := whole
		part.origin.Reference = cmp.Or(arm.Text(written, "policyDefinitionReferenceId"), strconv.Itoa(i+1))
		rules = append(rules, r.ruleOf(part, member{
			id: arm.Field(written, "policyDefinitionId"), pin: arm.Text(written, "definitionVersion"),
			given: arm.Expand(arm.Field(written, "parameters"), parameterValues(initiative, assigned.given)),
		}, false)...)
	}
	return r.noteReach(assignment, rules)
}

// noteIdleOverrides tells of an override's reference that no member has, as a misspelt one.
func (r *resolver) noteIdleOverrides(assignment, initiative *resource, members []any) {
	for _, override := range arm.List(assignment.properties, "overrides") {
		for _, selector := range arm.List(override, "selectors") {
			if !strings.EqualFold(arm.Text(selector, "kind"), "policyDefinitionReferenceId") {
				continue
			}
			for _, id := range slices.Concat(arm.List(selector, "in"), arm.List(selector, "notIn")) {
				has := func(member any) bool {
					return strings.EqualFold(arm.Text(member, "policyDefinitionReferenceId"), arm.Text(id))
				}
				if arm.Text(id) != "" && len(members) > 0 && !slices.ContainsFunc(members, has) {
					r.warn(finding.AzureAssignmentInvalid, assignment, assignment.locate("overrides"),
						fmt.Sprintf("an override names the rule %q, which %s does not have", arm.Text(id), initiative), "")
				}
			}
		}
	}
}

// guessEffect is the effect of a rule whose definition is not at hand, by the name that all built-ins give it.
func guessEffect(rule rule, given any) string {
	effect := statedEffect(rule, given)
	if slices.Contains([]string{deny, audit, mutate, disabled}, effect) || slices.Contains(otherEffects, effect) {
		return effect
	}
	return ""
}

// otherEffects are those that only a rule for Azure's own resources has.
var otherEffects = []string{"append", "auditifnotexists", "denyaction", "deployifnotexists", "manual", "modify"}

func statedEffect(rule rule, given any) string {
	effect := strings.ToLower(arm.Text(given, "effect", "value"))
	for _, override := range arm.List(rule.assignment.properties, "overrides") {
		if rule.origin.Reference == "" && strings.EqualFold(arm.Text(override, "value"), deny) {
			return deny
		}
	}
	if override, _ := overridden(rule, "policyEffect"); rule.origin.Reference != "" {
		return cmp.Or(strings.ToLower(override), effect)
	}
	return effect
}

// lookUp finds a member's definition or initiative, or records why not. Direct is for the assignment's own.
func (r *resolver) lookUp(rule rule, used member, direct bool) *resource {
	assignment := rule.assignment
	id, ok := parseID(arm.Text(used.id))
	if !ok {
		why := cmp.Or(arm.Known(used.id), fmt.Errorf("%q is no definition's id", arm.Text(used.id)))
		r.unchecked(rule, fmt.Errorf("its policyDefinitionId cannot be read: %w", why))
		return nil
	}
	pin := cmp.Or(id.version, used.pin)
	if override, _ := overridden(rule, "definitionVersion"); override != "" && id.resourceType == definitionType {
		pin = override
	}
	found, pinned, err := r.library.find(id, pin)
	if err == nil && cmp.Or(assignment.doubt, found.doubt) != nil {
		err = fmt.Errorf("it is not known whether the template deploys it: %w", cmp.Or(assignment.doubt, found.doubt))
	}
	if err != nil {
		// A large initiative has hundreds of members that cannot concern a cluster.
		if direct || rule.effect != disabled && !slices.Contains(otherEffects, rule.effect) {
			r.unchecked(rule, err)
		}
		return nil
	}
	if !pinned {
		if !isForKubernetes(found) && id.resourceType == definitionType {
			return found
		}
		r.warn(finding.AzureVersionDiffers, assignment, assignment.source,
			fmt.Sprintf("%s is pinned to %s, but was checked as version %s, from %s", found, pin, versionOf(found).text, found.source.File),
			fmt.Sprintf("Save its versions in a --policy-library folder: `%s > %s.json`.", id.versionsCommand(), id.name))
	}
	for _, problem := range checkParameters(found, used.given) {
		switch {
		case !pinned:
			// What was written for one version says little under another.
			r.unchecked(rule,
				fmt.Errorf("version %s of %s takes other parameters than %s; save that one in a --policy-library folder with `%s > "+
					"%s.json`",
					versionOf(found).text, found, pin, id.versionsCommand(), id.name))
			return nil
		case direct:
			r.warn(finding.AzureAssignmentInvalid, assignment, assignment.locate("parameters."+problem.name),
				fmt.Sprintf("the parameter %q %s", problem.name, problem.why), "")
		case arm.Field(found.properties, "parameters", problem.name) == nil && isForKubernetes(found):
			r.note(rule.assignment.object(), rule.String(), fmt.Sprintf("the parameter %q is left out: it %s", problem.name, problem.why))
		}
	}
	return found
}

// isForKubernetes tells a rule for what is in a cluster from one for Azure's own resources.
func isForKubernetes(definition *resource) bool {
	details := arm.Field(definition.properties, "policyRule", "then", "details")
	return strings.EqualFold(arm.Text(definition.properties, "mode"), "Microsoft.Kubernetes.Data") ||
		slices.ContainsFunc([]string{"templateInfo", "mutationInfo", "constraintTemplate"}, func(name string) bool {
			return arm.Field(details, name) != nil
		})
}

// ruleOf returns the rule of one definition, or nothing.
func (r *resolver) ruleOf(found rule, used member, direct bool) []rule {
	found.effect, found.origin.Definition = guessEffect(found, used.given), arm.Text(used.id)
	if found.definition = r.lookUp(found, used, direct); found.definition == nil {
		return nil
	}
	if !isForKubernetes(found.definition) {
		if direct {
			why := fmt.Sprintf("%s governs Azure's resources, and nothing in a cluster", found.definition)
			r.note(found.assignment.object(), found.String(), why)
		}
		return nil
	}
	policyRule := arm.Field(found.definition.properties, "policyRule")
	then := arm.Expand(arm.Field(policyRule, "then"), parameterValues(found.definition, used.given))
	effect, open := overridden(found, "policyEffect")
	found.effect, found.details = strings.ToLower(cmp.Or(effect, arm.Text(then, "effect"))), arm.Field(then, "details")
	for _, other := range open {
		r.Gaps = append(r.Gaps, finding.Gap{
			Code: finding.PolicyNotEvaluated, Subject: found.assignment.object(),
			What: found.String(), Blocking: strings.EqualFold(other, deny) && found.enforced() && found.effect != deny,
			Why: fmt.Sprintf("an override to %s depends on the cluster's location or type in Azure, and is not applied", other),
		})
	}
	properties := found.assignment.properties
	doubt := cmp.Or(arm.Known(arm.Field(properties, "overrides")), arm.Known(arm.Field(properties, "enforcementMode")),
		arm.Known(arm.Field(properties, "definitionVersion")))
	switch {
	case doubt != nil:
		found.effect = ""
		r.unchecked(found, doubt)
	case found.effect == disabled:
	case !slices.Contains([]string{deny, audit, mutate}, found.effect):
		unsupported := fmt.Errorf("its effect is %q, and not Deny, Audit, Mutate or Disabled", found.effect)
		why := cmp.Or(arm.Known(arm.Field(then, "effect")), unsupported)
		found.effect = ""
		r.unchecked(found, why)
	case arm.Known(found.details) != nil:
		r.unchecked(found, arm.Known(found.details))
	default:
		if testsMoreThanType(arm.Field(policyRule, "if")) {
			r.note(found.assignment.object(), found.String(), "its `if` tests the cluster's Azure resource, and is taken to hold")
		}
		return []rule{found}
	}
	return nil
}

// overridden returns the value of the last override of a kind that selects the rule, and those of the
// overrides whose selectors cannot be decided here.
func overridden(rule rule, kind string) (value string, open []string) {
	for _, override := range arm.List(rule.assignment.properties, "overrides") {
		selected, decided := strings.EqualFold(arm.Text(override, "kind"), kind), true
		for _, selector := range arm.List(override, "selectors") {
			if !strings.EqualFold(arm.Text(selector, "kind"), "policyDefinitionReferenceId") {
				decided = false
				continue
			}
			listed := func(name string) bool {
				return slices.ContainsFunc(arm.List(selector, name), func(id any) bool {
					return strings.EqualFold(arm.Text(id), rule.origin.Reference)
				})
			}
			onlyExcludes := len(arm.List(selector, "in")) == 0 && arm.Field(selector, "notIn") != nil
			selected = selected && !listed("notIn") && (listed("in") || onlyExcludes)
		}
		if selected && decided {
			value = arm.Text(override, "value")
		} else if selected {
			open = append(open, arm.Text(override, "value"))
		}
	}
	return value, open
}

func testsMoreThanType(condition any) bool {
	for _, name := range []string{"allOf", "anyOf"} {
		if parts := arm.List(condition, name); parts != nil {
			return slices.ContainsFunc(parts, testsMoreThanType)
		}
	}
	return len(arm.Object(condition)) > 0 && !strings.EqualFold(arm.Text(condition, "field"), "type")
}

// noteReach records what could keep an assignment from this cluster, and passes its rules on.
func (r *resolver) noteReach(assignment *resource, rules []rule) []rule {
	if len(rules) == 0 {
		return nil
	}
	for _, name := range []string{"notScopes", "resourceSelectors"} {
		if value := arm.Field(assignment.properties, name); len(arm.List(value)) > 0 || arm.Known(value) != nil {
			r.note(assignment.object(), subject(assignment), fmt.Sprintf("its %s are taken to leave this cluster covered", name))
		}
	}
	switch mode := arm.Text(assignment.properties, "enforcementMode"); strings.ToLower(mode) {
	case "", "default", "donotenforce":
	case "enroll":
		r.note(assignment.object(), subject(assignment), "its enforcementMode is Enroll, and this cluster is taken to be enrolled")
	default:
		r.warn(finding.AzureAssignmentInvalid, assignment, assignment.locate("enforcementMode"),
			fmt.Sprintf("the enforcementMode is %q, and Azure allows only Default, DoNotEnforce and Enroll", mode), "")
	}
	return rules
}
