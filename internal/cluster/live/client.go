// Package live reads a running cluster. It sends nothing that the API server stores.
package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	kubeversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
)

// DefaultTimeout is how long one request may take. kubectl's default, for ever, would hang a pipeline.
const DefaultTimeout = 30 * time.Second

// Client is a connection to one API server.
type Client struct {
	// Name is the context's.
	Name string
	// GitVersion is the server's version as it gives it, with any vendor's suffix.
	GitVersion string
	Version    *version.Version
	// APIs is everything that is served, in order.
	APIs []kube.API
	// Undiscovered names the API versions that are registered but whose server does not answer.
	Undiscovered []string

	config   *rest.Config
	rest     rest.Interface
	listable map[schema.GroupKind]kube.API
}

// Connect asks the API server for its version and what it serves.
func Connect(ctx context.Context, name string, config *rest.Config) (*Client, error) {
	c := &Client{Name: name, config: rest.CopyConfig(config)}
	if c.config.Timeout == 0 {
		c.config.Timeout = DefaultTimeout
	}
	// The server's own fairness, through 429, is what limits the rate.
	c.config.QPS, c.config.WarningHandler, c.config.UserAgent = -1, rest.NoWarnings{}, "willrun"
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryTransport{next} })
	client, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return nil, fmt.Errorf("context %s: %w", name, err)
	}
	c.rest = client.RESTClient()

	// No time limit of ours here: an auth plugin may be waiting for the user to log in.
	info, err := limit.UnlessDone(ctx, client.ServerVersion)
	if err != nil {
		return nil, c.Explain("asking for its version", err)
	}
	c.GitVersion = info.GitVersion
	if c.Version, err = version.ParseGeneric(info.GitVersion); err != nil {
		return nil, fmt.Errorf("%s gives no Kubernetes version", c.server())
	}
	// Discovery tries twice, and takes a little longer than its slowest group.
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout*11/10)
	defer cancel()
	lists, err := limit.UnlessDone(ctx, func() ([]*metav1.APIResourceList, error) {
		_, lists, err := discovery.ServerGroupsAndResources(client)
		return lists, err
	})
	if err := c.learn(lists, err); err != nil {
		return nil, c.Explain("asking what it serves", err)
	}
	return c, nil
}

// Config returns the connection's settings, for watches and logs. Its Timeout would end a watch, so clear that.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

func (c *Client) learn(lists []*metav1.APIResourceList, err error) error {
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return err
	}
	for groupVersion, err := range failed {
		// A broken add-on API, most often the metrics server, must not stop everything else.
		if kube.IsBuiltInGroup(groupVersion.Group) || apierrors.IsTooManyRequests(err) {
			return err
		}
		c.Undiscovered = append(c.Undiscovered, groupVersion.String())
	}
	slices.Sort(c.Undiscovered)
	c.listable = map[schema.GroupKind]kube.API{}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return err
		}
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") {
				continue
			}
			kind := groupVersion.WithKind(resource.Kind)
			api := kube.API{GroupVersionKind: kind, Resource: resource.Name, Namespaced: resource.Namespaced}
			c.APIs = append(c.APIs, api)
			if other, seen := c.listable[api.GroupKind()]; slices.Contains(resource.Verbs, "list") && (!seen || better(api, other)) {
				c.listable[api.GroupKind()] = api
			}
		}
	}
	if len(c.APIs) == 0 {
		return errors.New("it lists no API")
	}
	slices.SortFunc(c.APIs, func(a, b kube.API) int { return strings.Compare(a.String(), b.String()) })
	return nil
}

// better prefers a version that willrun has the type of, and then the newest.
func better(a, b kube.API) bool {
	if typed := kube.IsTyped(a.GroupVersionKind); typed != kube.IsTyped(b.GroupVersionKind) {
		return typed
	}
	return kubeversion.CompareKubeAwareVersionStrings(a.Version, b.Version) > 0
}

// Listable returns, in order, one version of each kind whose objects can be listed.
func (c *Client) Listable() []kube.API {
	return slices.DeleteFunc(slices.Clone(c.APIs), func(api kube.API) bool { return c.listable[api.GroupKind()] != api })
}
