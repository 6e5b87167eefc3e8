package admission

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// AskPolicies judges an object of a namespaced kind whose CRD is taken to come. Nothing but the cluster's policies can be asked.
func (s *Server) AskPolicies(ctx context.Context, written *manifest.Object, defaultNamespace string) (Response, error) {
	object, err := written.Unstructured()
	if err != nil {
		return Response{}, err
	}
	object.SetNamespace(cmp.Or(written.Namespace, defaultNamespace, "default"))
	resource, _ := meta.UnsafeGuessKindToResource(written.GVK)
	api := kube.API{GroupVersionKind: written.GVK, Resource: resource.Resource, Namespaced: true}
	r, err := s.newReview(ctx, Request{API: api, Object: object, User: Installer})
	if err != nil {
		return Response{}, err
	}
	err = r.validateByPolicies()
	return r.Response, err
}
