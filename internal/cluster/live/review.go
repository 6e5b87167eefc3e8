package live

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/willrun/willrun/internal/cluster/access"
)

// Reviewer returns a function that asks what `kubectl auth can-i --as` asks.
func (c *Client) Reviewer() access.Reviewer {
	runner := &dryRunner{Client: c}
	return func(ctx context.Context, asked access.Request) (allowed, answered bool, err error) {
		review := authorizationv1.SelfSubjectAccessReview{}
		review.SetGroupVersionKind(accessReviews.GroupVersionKind)
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: asked.Verb, Group: asked.APIGroup, Resource: asked.Resource, Namespace: asked.Namespace, Name: asked.Name,
		}
		as := asked.User.GetName()
		if as == c.config.Impersonate.UserName {
			as = "" // The connection is that user's, groups included.
		} else if !access.IsServiceAccount(asked.User) && !onlyAuthenticated(asked.User) {
			return false, false, nil
		}
		body, err := send(ctx, runner.dryRun(accessReviews, "", "", as, review))
		if apierrors.IsForbidden(err) {
			return false, false, nil
		} else if err != nil {
			return false, false, c.Explain("asking for the rights of "+asked.User.GetName(), err)
		}
		err = json.Unmarshal(body, &review)
		return review.Status.Allowed, true, err
	}
}

func onlyAuthenticated(who user.Info) bool {
	return len(who.GetGroups()) == 1 && who.GetGroups()[0] == user.AllAuthenticated
}

// ReadAsSelfToo makes a connection that impersonates an installer read with its own credentials what the installer may not.
// Whether a tenant's pods find a node does not depend on whether the tenant may list nodes.
func ReadAsSelfToo(config *rest.Config) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return selfTransport{next} })
}

type selfTransport struct{ next http.RoundTripper }

func (t selfTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden || request.Method != http.MethodGet ||
		request.Header.Get(transport.ImpersonateUserHeader) == "" {
		return response, err
	}
	_, _ = io.Copy(io.Discard, response.Body)
	_ = response.Body.Close()
	request = request.Clone(request.Context())
	maps.DeleteFunc(request.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Impersonate-") })
	return t.next.RoundTrip(request)
}
