package admission

import (
	"context"

	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/willrun/willrun/internal/kube"
)

// Intercepting names the webhooks of a configuration that match a request. The cluster need not hold the configuration.
func (s *Server) Intercepting(ctx context.Context, configuration kube.Object, request Request) (names []string, err error) {
	r, err := s.newReview(ctx, request)
	if err != nil || rules.IsExemptAdmissionConfigurationResource(r.attributes) {
		return nil, err
	}
	for _, accessor := range kube.WebhooksOf(configuration) {
		if r.matches(hook{accessor, configuration}) {
			names = append(names, accessor.GetName())
		}
	}
	return names, nil
}
