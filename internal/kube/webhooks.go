package kube

import (
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
)

// WebhooksOf returns the webhooks of a mutating or a validating configuration, in its order.
func WebhooksOf(configuration Object) (hooks []webhook.WebhookAccessor) {
	switch c := configuration.(type) {
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			hooks = append(hooks, webhook.NewMutatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			hooks = append(hooks, webhook.NewValidatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	}
	return hooks
}
