package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/policy/celpolicy"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// admissionPolicies audits by ValidatingAdmissionPolicies: each object is judged as if it were created again.
type admissionPolicies struct {
	// mutex guards the cluster, which gains a namespace when an object is met in one that it lacks.
	mutex     sync.RWMutex
	cluster   *cluster.Cluster
	evaluator *celpolicy.Evaluator
	bound     []boundPolicy
	// listed holds the namespaces that the source had, or is nil if it has all.
	listed map[string]bool
	gaps   []finding.Gap
}

type boundPolicy struct {
	celpolicy.Bound
	constraint *Constraint
	// rules are those that match creation. There are none if the policy cannot be audited.
	rules          []registrationv1.NamedRuleWithOperations
	readsNamespace bool
	mentions       redact.Reader
}

func newAdmissionPolicies(
	c *cluster.Cluster, around *surroundings.Surroundings, engine *gatekeeper.Engine, redacted bool,
) *admissionPolicies {
	a := &admissionPolicies{cluster: c, evaluator: celpolicy.New(c, around)}
	for _, bound := range a.evaluator.Bindings() {
		if !engine.Covers(policyKind, bound.Policy.Name) {
			a.add(bound, redacted)
		}
	}
	if c.Unlisted(namespaceKind, "") != "" {
		a.listed = map[string]bool{}
		for _, namespace := range cluster.List[corev1.Namespace](c, "") {
			a.listed[namespace.Name] = true
		}
	}
	return a
}

func (a *admissionPolicies) add(bound celpolicy.Bound, redacted bool) {
	b := boundPolicy{Bound: bound, constraint: &Constraint{
		Kind: policyKind.Kind, Name: bound.Policy.Name, Binding: bound.Binding.Name, Action: gatekeeper.DryRun,
	}}
	if bound.Denies() {
		b.constraint.Action = gatekeeper.Deny
	} else if slices.Contains(bound.Binding.Spec.ValidationActions, registrationv1.Warn) {
		b.constraint.Action = gatekeeper.Warn
	}
	spec := bound.Policy.Spec
	code, _ := json.Marshal([]any{spec.MatchConditions, spec.Variables, spec.Validations}) // Plain strings cannot fail.
	byLabels := selectsByLabels(spec.MatchConstraints) || selectsByLabels(bound.Binding.Spec.MatchResources)
	b.readsNamespace = byLabels || strings.Contains(string(code), "namespaceObject")
	b.mentions = redact.Reads(string(code))
	if spec.MatchConstraints != nil {
		rules := slices.Clone(spec.MatchConstraints.ResourceRules)
		b.rules = slices.DeleteFunc(rules, func(rule registrationv1.NamedRuleWithOperations) bool {
			return !allows(rule.Operations, registrationv1.Create)
		})
	}
	if len(b.rules) == 0 {
		a.gaps = append(a.gaps, b.gap("it judges no creation, and an audit has no change or deletion to show it", false))
	} else if strings.Contains(string(code), "userInfo") {
		b.rules, a.gaps = nil, append(a.gaps, b.gap("it depends on who sends the request, which a stored object does not tell", false))
	} else if field := b.mentions.Dropped(); redacted && field != "" {
		b.rules, a.gaps = nil, append(a.gaps, b.gap(redact.Explain(field), b.Denies()))
	}
	a.bound = append(a.bound, b)
}

func (b boundPolicy) gap(why string, blocking bool) finding.Gap {
	return finding.Gap{
		Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: policyKind.Kind, Name: b.Policy.Name},
		What: policyKind.Kind + " " + b.Policy.Name, Why: why, Blocking: blocking,
	}
}

func selectsByLabels(match *registrationv1.MatchResources) bool {
	return match != nil && !policy.SelectsByNameAlone(match.NamespaceSelector)
}

func allows[T ~string](list []T, item T) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

func (a *admissionPolicies) parameterKinds() []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, b := range a.bound {
		if kind := b.Policy.Spec.ParamKind; kind != nil && len(b.rules) > 0 {
			kinds = append(kinds, schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).GroupKind())
		}
	}
	return kinds
}

// background asks for the CustomResourceDefinitions if a rule may name a custom resource.
func (a *admissionPolicies) background() []schema.GroupKind {
	for _, b := range a.bound {
		for _, rule := range b.rules {
			if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return !kube.IsBuiltInGroup(group) }) {
				return []schema.GroupKind{definitionKind}
			}
		}
	}
	return nil
}

func (a *admissionPolicies) constraints() []*Constraint {
	var all []*Constraint
	for _, b := range a.bound {
		all = append(all, b.constraint)
	}
	return all
}

func resourceOf(c *cluster.Cluster, kind schema.GroupKind) string {
	if versions := kube.BuiltInVersions(kind); len(versions) > 0 {
		return versions[0].Resource
	}
	if definition := c.Definition(kind); definition != nil {
		return definition.Spec.Names.Plural
	}
	guessed, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return guessed.Resource
}

func (b boundPolicy) matchesResource(group, resource string) bool {
	return slices.ContainsFunc(b.rules, func(rule registrationv1.NamedRuleWithOperations) bool {
		byWildcard := slices.Contains(rule.Resources, "*/*") || slices.Contains(rule.Resources, resource+"/*")
		return allows(rule.APIGroups, group) && (byWildcard || allows(rule.Resources, resource))
	})
}

func (a *admissionPolicies) audits(kind schema.GroupKind) bool {
	a.mutex.RLock()
	defer a.mutex.RUnlock()
	resource := resourceOf(a.cluster, kind)
	return slices.ContainsFunc(a.bound, func(b boundPolicy) bool { return b.matchesResource(kind.Group, resource) })
}

func (a *admissionPolicies) ensureNamespace(name string) {
	a.mutex.RLock()
	present := name == "" || a.cluster.Get(namespaceKind, "", name) != nil
	a.mutex.RUnlock()
	if !present {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.cluster.FillNamespace(name)
	}
}

func (a *admissionPolicies) review(ctx context.Context, object *manifest.Object) (results []result, gaps []finding.Gap, _ error) {
	content, err := object.Unstructured()
	if err != nil {
		return nil, nil, err
	}
	kind, namespace := object.GVK.GroupKind(), namespaceName(object)
	a.ensureNamespace(namespace)
	a.mutex.RLock()
	defer a.mutex.RUnlock()
	resource := object.GVK.GroupVersion().WithResource(resourceOf(a.cluster, kind))
	request := admission.NewAttributesRecord(content, nil, object.GVK, namespace, object.Name, resource, "",
		admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
	for _, b := range a.bound {
		if !b.matchesResource(kind.Group, resource.Resource) {
			continue
		}
		if b.readsNamespace && namespace != "" && a.listed != nil && !a.listed[namespace] {
			gaps = append(gaps, b.gap(fmt.Sprintf("it depends on Namespace %s, which is not known", namespace), b.Denies()))
			continue
		}
		if field := b.mentions.Needs(object.JSON); field != "" {
			gaps = append(gaps, b.gap(redact.Explain(field), b.Denies()))
			continue
		}
		violations, moreGaps := a.evaluator.Validate(ctx, b.Bound, request)
		gaps = append(gaps, moreGaps...)
		for _, violation := range violations {
			found := text{action: b.constraint.Action, message: violation.Message}
			if violation.Denies {
				found.action = gatekeeper.Deny
			}
			results = append(results, result{b.constraint, found})
		}
	}
	return results, gaps, ctx.Err()
}
