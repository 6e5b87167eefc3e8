package live

import (
	"context"
	"errors"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Source answers a cluster.Cluster's queries from the API server, each at most once. So all the clusters
// of one Source see the same objects; take a new Source for a fresh look.
type Source struct {
	client  *Client
	ctx     context.Context
	fail    context.CancelCauseFunc
	answers sync.Map // of cluster.Query to func() ([]kube.Object, error)
}

// Source returns a source whose requests end with ctx.
func (c *Client) Source(ctx context.Context) *Source {
	ctx, fail := context.WithCancelCause(ctx)
	return &Source{client: c, ctx: ctx, fail: fail}
}

// Cluster returns a new cluster that fetches what is read from it.
func (s *Source) Cluster() *cluster.Cluster {
	c := cluster.FromSource(s.client.Name, s.client.Version, s.client.APIs, s)
	c.GitVersion = s.client.GitVersion
	return c
}

// DiscoveryGaps names the API versions whose kinds are not known.
func DiscoveryGaps(undiscovered []string) []finding.Gap {
	if len(undiscovered) == 0 {
		return nil
	}
	return []finding.Gap{{
		Code: finding.NotRead, Subject: finding.ResourcesNamed(undiscovered...),
		What: "the kinds of " + strings.Join(undiscovered, ", "), Why: "the server behind that API does not answer",
	}}
}

// Fetch implements cluster.Source. After one failure the rest fail at once, and do not each wait out the time limit.
func (s *Source) Fetch(query cluster.Query) ([]kube.Object, error) {
	answer, _ := s.answers.LoadOrStore(query, sync.OnceValues(func() ([]kube.Object, error) {
		var objects []kube.Object
		err := s.client.Each(s.ctx, query, func(item Item) error {
			object, err := item.Held()
			objects = append(objects, object)
			return err
		})
		if err != nil && !errors.As(err, new(*cluster.UnreadError)) {
			s.fail(err)
			return nil, context.Cause(s.ctx)
		}
		return objects, err
	}))
	return answer.(func() ([]kube.Object, error))()
}

// eventSelectors select the Warnings, and the Normal events that say why a claim or a pod still waits.
var eventSelectors = []string{
	"type=Warning",
	"type=Normal,involvedObject.kind=PersistentVolumeClaim",
	"type=Normal,source=cluster-autoscaler",
}

// ListsEvent reports whether a list of Events would hold this one.
func ListsEvent(event *corev1.Event) bool {
	saysWhyPending := event.InvolvedObject.Kind == "PersistentVolumeClaim" || event.Source.Component == "cluster-autoscaler"
	return event.Type == corev1.EventTypeWarning || saysWhyPending
}

// Each calls yield for the objects of a query. Of Events it reads only those that can tell of a failure.
func (c *Client) Each(ctx context.Context, query cluster.Query, yield func(Item) error) error {
	api, served := c.listable[query.Kind]
	if !served {
		return nil
	}
	if query.Name != "" {
		return c.get(ctx, api, query.Namespace, query.Name, yield)
	}
	if query.Namespace != "" && (!api.Namespaced || strings.ContainsAny(query.Namespace, "/%.")) {
		return nil
	}
	selectors := []string{""}
	if query.Kind == (schema.GroupKind{Kind: "Event"}) {
		selectors = eventSelectors
	}
	for _, fields := range selectors {
		if err := c.List(ctx, Selection{API: api, Namespace: query.Namespace, Labels: query.Labels, Fields: fields}, yield); err != nil {
			return err
		}
	}
	return nil
}
