package admission

import (
	"encoding/json"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/object"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/policy/celpolicy"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

// hook is one webhook of a configuration.
type hook struct {
	webhook.WebhookAccessor
	configuration kube.Object
}

func (h hook) String() string { return "webhook " + h.GetName() }

func (h hook) gap(why string, blocking bool) finding.Gap {
	return finding.Gap{
		Code: finding.WebhookNotCalled, Subject: finding.WebhookNamed(h.GetName()), What: h.String(), Why: why, Blocking: blocking,
	}
}

func (h hook) failsClosed() bool {
	return h.GetFailurePolicy() == nil || *h.GetFailurePolicy() == registrationv1.Fail
}

func (r *review) callMutatingWebhooks() error {
	var hooks []hook
	for _, configuration := range cluster.List[registrationv1.MutatingWebhookConfiguration](r.cluster, "") {
		for _, accessor := range kube.WebhooksOf(configuration) {
			hooks = append(hooks, hook{accessor, configuration})
		}
	}
	name := func(engine policy.Engine) string { mutating, _ := engine.Webhooks(); return mutating }
	r.injectWithoutWebhooks()
	var reinvoked []policy.Engine
	err := r.callWebhooks(hooks, name, func(engine policy.Engine) error {
		configuration := ""
		if i := slices.IndexFunc(hooks, func(h hook) bool { return h.GetName() == name(engine) }); i >= 0 {
			configuration = hooks[i].configuration.GetName()
			own, _ := hooks[i].GetMutatingWebhook()
			if own.ReinvocationPolicy != nil && *own.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy {
				reinvoked = append(reinvoked, engine)
			}
		} else if _, isKyverno := engine.(*kyverno.Engine); isKyverno && kyverno.HasPolicies(r.cluster) {
			configuration, reinvoked = kyverno.MutatingConfiguration, append(reinvoked, engine)
		}
		if configuration != "" {
			r.injectBefore(configuration)
		}
		return r.mutateBy(engine, name(engine))
	})
	if err != nil || !r.injectBefore("") {
		return err
	}
	// The engines that came before a sidecar, and asked to, get to see it.
	for _, engine := range reinvoked {
		if err := r.mutateBy(engine, name(engine)); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) mutateBy(engine policy.Engine, name string) error {
	request, err := r.webhookRequest()
	if err != nil {
		return err
	}
	mutated, decision, err := engine.Mutate(r.ctx, request)
	before := len(r.Gaps)
	r.add(decision)
	r.ignoreMutations(before)
	if err != nil || mutated == nil {
		return err
	}
	if err := r.replace(mutated); err != nil {
		r.refuse(finding.MutatingPolicyFailed, "", "webhook %s returns an object that cannot be decoded: %s", name, err)
	}
	return nil
}

func (r *review) callValidatingWebhooks() error {
	var hooks []hook
	for _, configuration := range cluster.List[registrationv1.ValidatingWebhookConfiguration](r.cluster, "") {
		for _, accessor := range kube.WebhooksOf(configuration) {
			hooks = append(hooks, hook{accessor, configuration})
		}
	}
	name := func(engine policy.Engine) string { _, validating := engine.Webhooks(); return validating }
	return r.callWebhooks(hooks, name, func(engine policy.Engine) error {
		request, err := r.webhookRequest()
		if err != nil {
			return err
		}
		decision, err := engine.Validate(r.ctx, request)
		r.add(decision)
		return err
	})
}

// callWebhooks asks each engine in the place of its webhook, and says what is known of every other that matches.
func (r *review) callWebhooks(hooks []hook, webhookOf func(policy.Engine) string, ask func(policy.Engine) error) error {
	if rules.IsExemptAdmissionConfigurationResource(r.attributes) {
		return nil
	}
	r.forWebhooks = nil
	called := map[string]bool{}
	for _, h := range hooks {
		reached := r.matches(h) && r.reach(h)
		if called[h.GetName()] = reached || called[h.GetName()]; reached && r.meshOf(h) != nil {
			r.injectors = append(r.injectors, h)
		}
	}
	for _, engine := range r.engines {
		if isCalled, configured := called[webhookOf(engine)]; configured && !isCalled {
			continue
		}
		if err := ask(engine); err != nil {
			return err
		}
	}
	return nil
}

// reach reports whether a matching webhook gets the request. If no engine or profile answers for it, that is a gap.
func (r *review) reach(h hook) bool {
	covered := r.coveredByEngine(kube.KindOf(h.configuration), h.GetName()) || r.meshOf(h) != nil
	absent, coming := r.backend(h.GetClientConfig().Service)
	switch {
	case covered && (absent == "" || coming || r.cluster.HandWritten && !h.failsClosed()):
		if kyverno.IsWebhook(h.GetName()) {
			r.serverChecks = append(r.serverChecks, serverCheck{gap: h.gap("", false), source: h.configuration, answered: true})
		}
		return true
	case coming || r.Installing(kube.KindOf(h.configuration), "", h.configuration.GetName()):
		r.Gaps = append(r.Gaps, h.gap("the input itself installs it", false))
	case absent != "" && h.failsClosed():
		r.refuse(finding.WebhookUnreachable, "", "%s fails closed and has no backend: %s", h, absent)
		r.Findings[len(r.Findings)-1].Webhook = h.GetName()
		r.advise("Bring its backend up, or delete %s %s if an uninstall left it behind.",
			kube.KindOf(h.configuration).Kind, h.configuration.GetName())
		if !policy.SelectsByNameAlone(h.GetNamespaceSelector()) {
			r.doubtByLabels(len(r.Findings) - 1)
		}
	case absent == "":
		r.leaveToServer(r.uncalledGap(h), h.configuration)
	}
	return false
}

func (s *Server) coveredByEngine(kind schema.GroupKind, name string) bool {
	return slices.ContainsFunc(s.engines, func(engine policy.Engine) bool { return engine.Covers(kind, name) })
}

// matches follows the webhook plugins' ShouldCallHook.
func (r *review) matches(h hook) bool {
	if !slices.ContainsFunc(h.GetRules(), func(rule registrationv1.RuleWithOperations) bool { return r.matchesRule(h, rule) }) {
		return false
	}
	namespaces := namespace.Matcher{NamespaceLister: r.cluster.Informers().Core().V1().Namespaces().Lister(), Client: cluster.EmptyClient()}
	if matches, err := namespaces.MatchNamespaceSelector(h, r.attributes); err == nil && !matches {
		return false
	}
	if matches, err := (&object.Matcher{}).MatchObjectSelector(h, r.attributes); err == nil && !matches {
		return false
	}
	if len(h.GetMatchConditions()) == 0 {
		return true
	}
	versioned, err := admission.NewVersionedAttributes(r.attributes, r.api.GroupVersionKind, r.objects)
	if err != nil {
		return true
	}
	var authorizer celpolicy.AbsentAuthorizer
	result := h.GetCompiledMatcher(cel.NewConditionCompiler(celpolicy.Environment())).Match(r.ctx, versioned, nil, &authorizer)
	return result.Matches || result.Error != nil || authorizer.Asked
}

func (r *review) matchesRule(h hook, rule registrationv1.RuleWithOperations) bool {
	if h.GetMatchPolicy() == nil || *h.GetMatchPolicy() == registrationv1.Equivalent {
		for _, equivalent := range r.objects.GetEquivalentResourceMapper().EquivalentResourcesFor(r.attributes.GetResource(), "") {
			if slices.Contains(rule.APIVersions, equivalent.Version) {
				rule.APIVersions = []string{"*"}
			}
		}
	}
	return (&rules.Matcher{Rule: rule, Attr: r.attributes}).Matches()
}

func (r *review) webhookRequest() (*admissionv1.AdmissionRequest, error) {
	if r.forWebhooks != nil {
		return new(*r.forWebhooks), nil
	}
	kind, resource := metav1.GroupVersionKind(r.api.GroupVersionKind), metav1.GroupVersionResource(r.api.GroupVersionResource())
	user := r.attributes.GetUserInfo()
	request := &admissionv1.AdmissionRequest{
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		Name: r.attributes.GetName(), Namespace: r.attributes.GetNamespace(),
		Operation: admissionv1.Operation(r.attributes.GetOperation()), DryRun: new(false),
		UserInfo: authenticationv1.UserInfo{Username: user.GetName(), Groups: user.GetGroups()},
	}
	var err error
	if request.Object, err = r.raw(r.object); err == nil && r.old != nil {
		request.OldObject, err = r.raw(r.old)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %s %s: %w", r.api.Kind, r.object.GetName(), err)
	}
	r.forWebhooks = request
	return new(*request), nil
}

func (r *review) raw(object kube.Object) (runtime.RawExtension, error) {
	versioned, err := r.versioned(object)
	if err != nil {
		return runtime.RawExtension{}, err
	}
	data, err := json.Marshal(versioned)
	return runtime.RawExtension{Raw: data}, err
}
