package celpolicy

import (
	"context"
	"errors"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/client-go/applyconfigurations"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

const mutatingKind = "MutatingAdmissionPolicy"

// Mutate changes the request's object in place, and returns the message of each policy that fails closed.
func (e *Evaluator) Mutate(ctx context.Context, request admission.Attributes) (failures []string, gaps []finding.Gap) {
	if rules.IsExemptAdmissionConfigurationResource(request) {
		return nil, nil
	}
	for _, binding := range cluster.List[registrationv1.MutatingAdmissionPolicyBinding](e.cluster, "") {
		policy := cluster.Get[registrationv1.MutatingAdmissionPolicy](e.cluster, "", binding.Spec.PolicyName)
		if policy == nil {
			continue
		}
		objects := e.ObjectInterfaces(request)
		accessor := mutating.NewMutatingAdmissionPolicyAccessor(policy)
		matches, _, _, err := generic.NewPolicyMatcher(e.matcher).DefinitionMatches(request, objects, accessor)
		if err == nil && !matches {
			continue
		}
		held := e.parameters(policy.Spec.ParamKind)
		if held.unlisted != "" && (held.informer == nil || len(held.informer.Informer().GetStore().List()) == 0) {
			gaps = append(gaps, parameterGap(mutatingKind, policy.Name, held.unlisted, true))
			continue
		}
		paramKind := mutating.NewMutatingAdmissionPolicyAccessor(policy).GetParamKind()
		paramRef := mutating.NewMutatingAdmissionPolicyBindingAccessor(binding).GetParamRef()
		// Dispatch reports a failure.
		params, _ := generic.CollectParams(paramKind, held.informer, held.scope, paramRef, request.GetNamespace())
		if redacted := e.redactedRead(mutatingKind, policy.Name, &policy.Spec, true, nil, params...); redacted != nil {
			gaps = append(gaps, redacted...)
			continue
		}
		var authorizer AbsentAuthorizer
		err = mutating.NewDispatcher(&authorizer, e.matcher, typeConverters{}).Dispatch(ctx, request, objects, []mutating.PolicyHook{{
			Policy: policy, Bindings: []*registrationv1.MutatingAdmissionPolicyBinding{binding},
			ParamInformer: held.informer, ParamScope: held.scope, Evaluator: compileOnce(e, policy, compileMutating),
		}})
		if authorizer.Asked {
			gaps = append(gaps, authorizerGap(mutatingKind, policy.Name, true))
		} else if err != nil {
			failures = append(failures, describeFailure(policy.Name, err))
		}
	}
	return failures, gaps
}

func describeFailure(policy string, err error) string {
	message := err.Error()
	if status := (*apierrors.StatusError)(nil); errors.As(err, &status) {
		message = status.ErrStatus.Message
	}
	if _, cause, found := strings.Cut(message, "denied request: "); found {
		message = cause
	}
	return mutatingKind + " " + policy + " fails: " + message
}

// compileMutating does what the mutating plugin's unexported compilePolicy does.
func compileMutating(policy *registrationv1.MutatingAdmissionPolicy) mutating.PolicyEvaluator {
	spec := policy.Spec
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compiler, matcher, err := compileShared(policy.Name, spec.Variables, spec.MatchConditions, spec.FailurePolicy, declared)
	if err != nil {
		return mutating.PolicyEvaluator{Error: err}
	}
	declared.HasPatchTypes = true
	compile := func(expression cel.ExpressionAccessor) cel.MutatingEvaluator {
		return compiler.CompileMutatingEvaluator(expression, declared, environment.StoredExpressions)
	}
	evaluator := mutating.PolicyEvaluator{Matcher: matcher, CompositedCompiler: compiler}
	for _, mutation := range spec.Mutations {
		if mutation.JSONPatch != nil {
			compiled := compile(&patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression})
			evaluator.Mutators = append(evaluator.Mutators, patch.NewJSONPatcher(compiled))
		} else if mutation.ApplyConfiguration != nil {
			condition := &patch.ApplyConfigurationCondition{Expression: mutation.ApplyConfiguration.Expression}
			evaluator.Mutators = append(evaluator.Mutators, patch.NewApplyConfigurationPatcher(compile(condition)))
		}
	}
	return evaluator
}

// typeConverters tell an apply configuration how lists merge. The API server reads that from its OpenAPI.
type typeConverters struct{}

var builtInConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(kube.Scheme) })

func (typeConverters) GetTypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	if kube.IsTyped(kind) && kind.Group != "apiextensions.k8s.io" && kind.Group != "apiregistration.k8s.io" {
		return builtInConverter()
	}
	return managedfields.NewDeducedTypeConverter()
}

func (typeConverters) Run(context.Context) {}
