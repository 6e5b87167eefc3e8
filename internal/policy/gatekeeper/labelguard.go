package gatekeeper

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy"
)

// LabelGuard answers for Gatekeeper's third webhook, which keeps a namespace from exempting itself.
func (e *Engine) LabelGuard() policy.Engine { return labelGuard{e} }

type labelGuard struct{ engine *Engine }

func (labelGuard) Webhooks() (mutating, validating string) { return "", labelWebhook }

func (labelGuard) Covers(kind schema.GroupKind, name string) bool {
	return kind.Kind == "ValidatingWebhookConfiguration" && name == labelWebhook
}

func (labelGuard) Mutate(context.Context, *admissionv1.AdmissionRequest) ([]byte, policy.Decision, error) {
	return nil, policy.Decision{}, nil
}

// Validate follows namespaceLabelHandler.Handle of Gatekeeper's webhook package.
func (g labelGuard) Validate(_ context.Context, request *admissionv1.AdmissionRequest) (decision policy.Decision, _ error) {
	labelled := func(raw []byte) bool {
		return gjson.GetBytes(raw, "metadata.labels."+gjson.Escape(ignoreLabel)).Exists()
	}
	// A namespace that has the label was let through before.
	if requestKind(request) != (schema.GroupKind{Kind: "Namespace"}) || !labelled(request.Object.Raw) || labelled(request.OldObject.Raw) {
		return decision, nil
	}
	e := g.engine
	e.mutex.Lock()
	defer e.mutex.Unlock()
	configured := e.findWebhook(labelWebhook) != nil
	if request.Name == e.namespace() || !configured && (e.cluster.Installed || len(e.templates) == 0) {
		return decision, nil
	}
	server, found := e.webhookServer()
	switch {
	case !found && configured:
		decision.Gaps = []finding.Gap{{
			Code: finding.WebhookNotCalled, Subject: finding.WebhookNamed(labelWebhook),
			What: "webhook " + labelWebhook, Blocking: true,
			Why: "Gatekeeper's Deployment, whose flags say which namespaces may have the label " + ignoreLabel + ", is not known",
		}}
	case !exempts(server.arguments, request.Name):
		refused := refusal(finding.GatekeeperDenies, "Gatekeeper denies it: only an exempt namespace can have the label "+ignoreLabel)
		refused.Field = "metadata.labels[" + ignoreLabel + "]"
		refused.Advice = "Remove the label, or have the namespace added to controllerManager.exemptNamespaces in Gatekeeper's values."
		decision.Findings = []finding.Finding{refused}
	}
	return decision, nil
}

func exempts(arguments []string, namespace string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(namespace, prefix) }
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(namespace, suffix) }
	return slices.Contains(flagValues(arguments, "exempt-namespace"), namespace) ||
		slices.ContainsFunc(flagValues(arguments, "exempt-namespace-prefix"), hasPrefix) ||
		slices.ContainsFunc(flagValues(arguments, "exempt-namespace-suffix"), hasSuffix)
}
