package admission

import (
	"context"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// AdmitDelete judges the deletion of an object that the cluster holds. No webhook is asked, so each that matches is a gap.
func (s *Server) AdmitDelete(ctx context.Context, held kube.Object, who user.Info) (Response, error) {
	api, served := s.API(held.GetObjectKind().GroupVersionKind())
	if !served {
		return Response{}, nil
	}
	request := Request{API: api, Object: held, Old: held, User: who}
	r, err := s.newReview(ctx, request)
	if err != nil {
		return Response{}, err
	}
	was := r.attributes
	r.attributes = admission.NewAttributesRecord(nil, r.old, was.GetKind(), was.GetNamespace(), was.GetName(), was.GetResource(), "",
		admission.Delete, &metav1.DeleteOptions{}, false, who)
	r.validateByBindings()
	for _, configuration := range cluster.List[registrationv1.ValidatingWebhookConfiguration](s.cluster, "") {
		for _, accessor := range kube.WebhooksOf(configuration) {
			h := hook{accessor, configuration}
			if !rules.IsExemptAdmissionConfigurationResource(r.attributes) && r.matches(h) {
				r.Gaps = append(r.Gaps, h.gap("it judges deletions too, and the install deletes an object that it matches", false))
			}
		}
	}
	s.learnQuoted(request, r.Response)
	return r.Response, nil
}
