package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"net/http"
	"path"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
)

// Selection is the objects of one API that a list asks for. An empty field does not narrow it.
type Selection struct {
	API       kube.API
	Namespace string
	// Labels and Fields are selectors.
	Labels, Fields string
}

const (
	largestPage = 500
	// pageBytes is the size that pages are kept near. Memory follows the largest page, and a Secret can be a MiB.
	pageBytes     = 4 << 20
	firstBulkPage = 20
	// restarts is how often a continue token may expire before the list has got any further.
	restarts = 5
)

// List calls yield for each object, once, page by page. What the user may not list is a cluster.UnreadError.
func (c *Client) List(ctx context.Context, selection Selection, yield func(Item) error) error {
	seed, seen := maphash.MakeSeed(), map[uint64]struct{}{}
	limit, token := firstLimit(selection.API), ""
	for expired := 0; ; {
		request := c.request(http.MethodGet, selection.API, selection.Namespace, "").Param("limit", strconv.Itoa(limit))
		parameters := map[string]string{"continue": token, "labelSelector": selection.Labels, "fieldSelector": selection.Fields}
		for name, value := range parameters {
			if value != "" {
				request.Param(name, value)
			}
		}
		body, err := send(ctx, request)
		var status apierrors.APIStatus
		if errors.As(err, &status) && status.Status().Code == http.StatusGone && token != "" && expired < restarts {
			// The server offers a token that goes on from the same object at a newer revision. Without one, start again.
			token, expired = status.Status().Continue, expired+1
			continue
		} else if err != nil {
			return c.readFailure(selection.API, err)
		}
		items, next, err := decodePage(selection.API, body)
		if err != nil {
			return c.Explain("listing "+resourceOf(selection.API), err)
		}
		for _, item := range items {
			key := maphash.String(seed, item.key())
			if _, repeated := seen[key]; repeated {
				continue
			}
			seen[key], expired = struct{}{}, 0
			if err := yield(item); err != nil {
				return err
			}
		}
		if token = next; token == "" {
			return nil
		}
		limit = max(1, min(largestPage, 2*limit, pageBytes*max(len(items), 1)/len(body)))
	}
}

func firstLimit(api kube.API) int {
	if !kube.IsTyped(api.GroupVersionKind) || api.Kind == "Secret" || api.Kind == "ConfigMap" || api.Kind == "CustomResourceDefinition" {
		return firstBulkPage
	}
	return largestPage
}

// get calls yield with the object, if there is one.
func (c *Client) get(ctx context.Context, api kube.API, namespace, name string, yield func(Item) error) error {
	if len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(namespace)) > 0 || api.Namespaced == (namespace == "") {
		return nil
	}
	body, err := send(ctx, c.request(http.MethodGet, api, namespace, name))
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		// Only a Status says that the object is absent. A bare 404 is about the path, and may be a proxy's.
		return nil
	} else if err != nil {
		return c.readFailure(api, err)
	}
	item, err := decodeItem(api, body)
	if err != nil {
		return c.Explain("reading "+resourceOf(api), err)
	}
	return yield(item)
}

// readFailure is a cluster.UnreadError where the work can go on without the kind.
func (c *Client) readFailure(api kube.API, err error) error {
	var status apierrors.APIStatus
	switch {
	case apierrors.IsNotFound(err):
		// Discovery names the kind, and an empty list is no 404.
		return &cluster.UnreadError{Cause: cluster.Unavailable, Resource: resourceOf(api)}
	case apierrors.IsForbidden(err):
		return &cluster.UnreadError{Cause: cluster.Forbidden, Resource: resourceOf(api)}
	case errors.As(err, &status) && status.Status().Code >= http.StatusInternalServerError && !kube.IsBuiltInGroup(api.Group):
		// An add-on's API server or conversion webhook is down, which is no reason to give up on the cluster.
		return &cluster.UnreadError{Cause: cluster.Unavailable, Resource: resourceOf(api)}
	}
	return c.Explain("reading "+resourceOf(api), err)
}

func resourceOf(api kube.API) string { return cluster.ResourceName(api.Group, api.Resource) }

func (c *Client) request(method string, api kube.API, namespace, name string) *rest.Request {
	prefix := path.Join("/apis", api.Group, api.Version)
	if api.Group == "" {
		prefix = path.Join("/api", api.Version)
	}
	request := c.rest.Verb(method).AbsPath(prefix).NamespaceIfScoped(namespace, api.Namespaced && namespace != "").Resource(api.Resource)
	if name != "" {
		request.Name(name)
	}
	accept := runtime.ContentTypeJSON
	// Decoding protobuf would drop the fields of a newer release without a word.
	if kube.IsTyped(api.GroupVersionKind) && c.Version.Minor() <= kube.Embedded.Minor() {
		accept = runtime.ContentTypeProtobuf + ", " + accept
	}
	return request.SetHeader("Accept", accept)
}

func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	return limit.UnlessDone(ctx, func() ([]byte, error) {
		result := request.Do(ctx)
		body, _ := result.Raw()
		return body, result.Error()
	})
}

var (
	protobufMagic = []byte("k8s\x00")
	protobufCodec = protobuf.NewSerializer(kube.Scheme, kube.Scheme)
)

func decodePage(api kube.API, body []byte) (items []Item, next string, err error) {
	if !bytes.HasPrefix(body, protobufMagic) {
		var page struct {
			Kind     string
			Metadata metav1.ListMeta
			Items    []json.RawMessage
		}
		// An answer that is no list, such as a proxy's login page, must not pass for an empty one.
		if json.Unmarshal(body, &page) != nil || page.Kind == "" || page.Kind == "Status" {
			return nil, "", errors.New("the answer is not a list of Kubernetes objects")
		}
		for _, text := range page.Items {
			items = append(items, Item{api: api, text: text})
		}
		return items, page.Metadata.Continue, nil
	}
	list, err := runtime.Decode(protobufCodec, body)
	if err != nil {
		return nil, "", err
	}
	page, err := meta.ListAccessor(list)
	if err != nil {
		return nil, "", err
	}
	err = meta.EachListItem(list, func(object runtime.Object) error {
		item, err := typedItem(api, object)
		items = append(items, item)
		return err
	})
	return items, page.GetContinue(), err
}
