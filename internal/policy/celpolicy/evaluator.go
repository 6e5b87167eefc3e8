// Package celpolicy evaluates a cluster's ValidatingAdmissionPolicies and MutatingAdmissionPolicies
// with the API server's own compiler, matcher and patchers.
package celpolicy

import (
	"context"
	"fmt"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
)

// Evaluator applies the policies that a cluster holds at the time of each call.
// It is safe for concurrent use while the cluster does not change.
type Evaluator struct {
	cluster      *cluster.Cluster
	surroundings *surroundings.Surroundings
	matcher      *matching.Matcher
	// compiled is keyed by the policy's pointer, which changes when the policy does.
	compiled sync.Map
	// readers is keyed by the pointer of a policy's spec.
	readers sync.Map
}

// New returns an evaluator that compiles a policy when it first matches.
func New(c *cluster.Cluster, around *surroundings.Surroundings) *Evaluator {
	matcher := matching.NewMatcher(c.Informers().Core().V1().Namespaces().Lister(), cluster.EmptyClient())
	return &Evaluator{cluster: c, surroundings: around, matcher: matcher}
}

func compileOnce[P, C any](e *Evaluator, policy *P, compile func(*P) C) C {
	once, _ := e.compiled.LoadOrStore(policy, sync.OnceValue(func() C { return compile(policy) }))
	return once.(func() C)()
}

// Environment is the API server's CEL environment.
var Environment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// compileShared compiles what both kinds of policy have: variables and match conditions.
func compileShared(name string, variables []registrationv1.Variable, conditions []registrationv1.MatchCondition,
	onFailure *registrationv1.FailurePolicyType, declared cel.OptionalVariableDeclarations,
) (*cel.CompositedCompiler, matchconditions.Matcher, error) {
	compiler, err := cel.NewCompositedCompiler(Environment())
	if err != nil {
		return nil, nil, err
	}
	var named []cel.NamedExpressionAccessor
	for _, variable := range variables {
		named = append(named, &validating.Variable{Name: variable.Name, Expression: variable.Expression})
	}
	compiler.CompileAndStoreVariables(named, declared, environment.StoredExpressions)
	if len(conditions) == 0 {
		return compiler, nil, nil
	}
	var expressions []cel.ExpressionAccessor
	for i := range conditions {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	compiled := compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
	return compiler, matchconditions.NewMatcher(compiled, onFailure, "policy", "validate", name), nil
}

// parameters are the objects among which a binding picks a policy's parameters.
type parameters struct {
	informer informers.GenericInformer
	scope    meta.RESTScope
	// unlisted says why some may exist that the cluster does not hold.
	unlisted string
}

func (e *Evaluator) parameters(paramKind *registrationv1.ParamKind) parameters {
	if paramKind == nil {
		return parameters{}
	}
	kind := schema.FromAPIVersionAndKind(paramKind.APIVersion, paramKind.Kind)
	found := parameters{unlisted: e.cluster.MayAppear(kind.GroupKind(), "", ""), scope: meta.RESTScopeRoot}
	if api, served := e.cluster.API(kind); served {
		found.informer = heldObjects{cluster.NewInformer(e.cluster.List(kind.GroupKind(), "")), api.GroupVersionResource().GroupResource()}
		if api.Namespaced {
			found.scope = meta.RESTScopeNamespace
		}
	}
	return found
}

type heldObjects struct {
	informer cache.SharedIndexInformer
	resource schema.GroupResource
}

func (h heldObjects) Informer() cache.SharedIndexInformer { return h.informer }

func (h heldObjects) Lister() cache.GenericLister {
	return cache.NewGenericLister(h.informer.GetIndexer(), h.resource)
}

// AbsentAuthorizer stands in for the cluster's authorizer, which cannot be asked. It records the attempt.
type AbsentAuthorizer struct{ Asked bool }

// Authorize has no opinion.
func (a *AbsentAuthorizer) Authorize(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	a.Asked = true
	return authorizer.DecisionNoOpinion, "", nil
}

func authorizerGap(kind, name string, blocking bool) finding.Gap {
	return finding.Gap{
		Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: kind, Name: name},
		What: kind + " " + name, Why: "it asks the cluster's authorizer", Blocking: blocking,
	}
}

func parameterGap(kind, name, why string, blocking bool) finding.Gap {
	return finding.Gap{
		Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: kind, Name: name},
		What: kind + " " + name, Why: fmt.Sprintf("its parameters are not known: %s", why), Blocking: blocking,
	}
}
