package admission

import (
	"context"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/willrun/willrun/internal/kube"
)

// Intercepting names the webhooks of a configuration that match a request. The cluster need not hold the configuration.
func (s *Server) Intercepting(ctx context.Context, configuration kube.Object, request Request) (names []string, err error) {
	r, err := s.newReview(ctx, request)
	if err != nil || rules.IsExemptAdmissionConfigurationResource(r.attributes) {
		return nil, err
	}
	var accessors []webhook.WebhookAccessor
	switch c := configuration.(type) {
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			accessors = append(accessors, webhook.NewMutatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			accessors = append(accessors, webhook.NewValidatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	}
	for _, accessor := range accessors {
		if r.matches(hook{accessor, configuration}) {
			names = append(names, accessor.GetName())
		}
	}
	return names, nil
}
