package celpolicy

import (
	"context"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy"
)

const validatingKind = "ValidatingAdmissionPolicy"

// Bound is a ValidatingAdmissionPolicy with one of its bindings.
type Bound struct {
	Policy  *registrationv1.ValidatingAdmissionPolicy
	Binding *registrationv1.ValidatingAdmissionPolicyBinding
}

// Denies reports whether the binding refuses what fails the policy, rather than warning or auditing.
func (b Bound) Denies() bool {
	return slices.Contains(b.Binding.Spec.ValidationActions, registrationv1.Deny)
}

// Violation is one failed validation.
type Violation struct {
	Message string
	Denies  bool
}

// ReadsNamespace reports whether it takes more than the name of a request's namespace to judge the request.
func (b Bound) ReadsNamespace() bool {
	for _, match := range []*registrationv1.MatchResources{b.Policy.Spec.MatchConstraints, b.Binding.Spec.MatchResources} {
		if match != nil && !policy.SelectsByNameAlone(match.NamespaceSelector) {
			return true
		}
	}
	return strings.Contains(b.Policy.Spec.String(), "namespaceObject")
}

// Bindings lists the validating policies that are in force, once for each binding.
func (e *Evaluator) Bindings() []Bound {
	var bound []Bound
	for _, binding := range cluster.List[registrationv1.ValidatingAdmissionPolicyBinding](e.cluster, "") {
		if policy := cluster.Get[registrationv1.ValidatingAdmissionPolicy](e.cluster, "", binding.Spec.PolicyName); policy != nil {
			bound = append(bound, Bound{policy, binding})
		}
	}
	return bound
}

// Validate judges a request by one binding. It follows the validating plugin's dispatcher, which reports
// only the first failure. The request's object may be internal, or unstructured in the request's version.
func (e *Evaluator) Validate(ctx context.Context, bound Bound, request admission.Attributes) ([]Violation, []finding.Gap) {
	if rules.IsExemptAdmissionConfigurationResource(request) {
		return nil, nil
	}
	objects := e.ObjectInterfaces(request)
	matcher := generic.NewPolicyMatcher(e.matcher)
	accessor := validating.NewValidatingAdmissionPolicyAccessor(bound.Policy)
	matches, resource, kind, err := matcher.DefinitionMatches(request, objects, accessor)
	if matches && err == nil {
		matches, err = matcher.BindingMatches(request, objects, validating.NewValidatingAdmissionPolicyBindingAccessor(bound.Binding))
	}
	if err != nil {
		return bound.misconfigured(err), nil
	}
	if !matches {
		return nil, nil
	}
	versioned, err := admission.NewVersionedAttributes(request, kind, objects)
	if err != nil {
		return bound.misconfigured(err), nil
	}
	return e.validateMatched(ctx, bound, versioned, resource)
}

func (e *Evaluator) validateMatched(
	ctx context.Context, bound Bound, request *admission.VersionedAttributes, resource schema.GroupVersionResource,
) ([]Violation, []finding.Gap) {
	paramKind := bound.Policy.Spec.ParamKind
	held := e.parameters(paramKind)
	params, err := generic.CollectParams(paramKind, held.informer, held.scope, bound.Binding.Spec.ParamRef, request.GetNamespace())
	if len(params) == 0 && held.unlisted != "" {
		return nil, []finding.Gap{parameterGap(validatingKind, bound.Policy.Name, held.unlisted, bound.Denies())}
	} else if err != nil {
		return bound.misconfigured(err), nil
	}
	read := append([]runtime.Object{request.VersionedObject}, params...)
	gaps := e.redactedRead(validatingKind, bound.Policy.Name, &bound.Policy.Spec, bound.Denies(), request.VersionedOldObject, read...)
	if gaps != nil {
		return nil, gaps
	}
	var namespace *corev1.Namespace
	if request.GetKind().GroupKind() != cluster.KindFor[corev1.Namespace]() {
		namespace = cluster.Get[corev1.Namespace](e.cluster, "", request.GetNamespace())
	}
	validator := compileOnce(e, bound.Policy, compileValidating)
	var violations []Violation
	var authorizer AbsentAuthorizer
	for _, param := range params {
		if object, isObject := param.(kube.Object); isObject {
			// A message may quote it.
			e.surroundings.LearnHeld(object)
		}
		result := validator.Validate(ctx, resource, request, param, namespace, celconfig.RuntimeCELCostBudget, &authorizer)
		for _, decision := range result.Decisions {
			if decision.Action == validating.ActionDeny {
				violations = append(violations, Violation{Message: decision.Message, Denies: bound.Denies()})
			}
		}
		for _, annotation := range result.AuditAnnotations {
			if annotation.Action == validating.AuditAnnotationActionError {
				violations = append(violations, Violation{Message: annotation.Error, Denies: true})
			}
		}
	}
	if authorizer.Asked {
		return nil, []finding.Gap{authorizerGap(validatingKind, bound.Policy.Name, bound.Denies())}
	}
	return violations, nil
}

// misconfigured refuses the request if the policy fails closed, whatever the binding's actions.
func (b Bound) misconfigured(err error) []Violation {
	if onFailure := b.Policy.Spec.FailurePolicy; onFailure != nil && *onFailure == registrationv1.Ignore {
		return nil
	}
	return []Violation{{Message: "failed to configure binding: " + err.Error(), Denies: true}}
}

// compileValidating does what the validating plugin's unexported compilePolicy does.
func compileValidating(policy *registrationv1.ValidatingAdmissionPolicy) validating.Validator {
	spec := policy.Spec
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compiler, matcher, err := compileShared(policy.Name, spec.Variables, spec.MatchConditions, spec.FailurePolicy, declared)
	if err != nil {
		return validating.NewValidator(nil, nil, nil, nil, spec.FailurePolicy, err)
	}
	var checks, annotations []cel.ExpressionAccessor
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, check := range spec.Validations {
		checks = append(checks, &validating.ValidationCondition{Expression: check.Expression, Message: check.Message, Reason: check.Reason})
		if check.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: check.MessageExpression}
		}
	}
	for _, annotation := range spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{
			Key: annotation.Key, ValueExpression: annotation.ValueExpression,
		})
	}
	return validating.NewValidator(
		compiler.CompileCondition(checks, declared, environment.StoredExpressions),
		matcher,
		compiler.CompileCondition(annotations, declared, environment.StoredExpressions),
		compiler.CompileCondition(messages, cel.OptionalVariableDeclarations{HasParams: declared.HasParams}, environment.StoredExpressions),
		spec.FailurePolicy, nil)
}
