package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
)

// DryRunner returns a function that makes server-side dry runs, as far as the user's rights go.
// It sends each distinct request once, and may be called from several goroutines.
func (c *Client) DryRunner() surroundings.DryRunner {
	return (&dryRunner{Client: c}).run
}

type dryRunner struct {
	*Client
	rights, results sync.Map
}

// once asks a question unless it has been answered, or is being asked. A failure is not remembered.
func once[T any](answers *sync.Map, question any, ask func() (T, error)) (T, error) {
	answer, _ := answers.LoadOrStore(question, sync.OnceValues(ask))
	result, err := answer.(func() (T, error))()
	if err != nil {
		answers.Delete(question)
	}
	return result, err
}

func (d *dryRunner) run(ctx context.Context, request surroundings.DryRunRequest) (surroundings.DryRunResult, error) {
	request.Object = request.Object.DeepCopyObject().(kube.Object)
	request.Object.GetObjectKind().SetGroupVersionKind(request.API.GroupVersionKind)
	key, err := json.Marshal(request)
	if err != nil {
		return surroundings.DryRunResult{}, err
	}
	result, err := once(&d.results, string(key), func() (surroundings.DryRunResult, error) { return d.ask(ctx, request) })
	if err != nil {
		return result, d.Explain("making a dry run of "+resourceOf(request.API), err)
	}
	if result.Object != nil {
		result.Object = result.Object.DeepCopyObject().(kube.Object)
	}
	return result, nil
}

// ask learns the user's rights first, since a refusal by RBAC and one by admission are both "Forbidden".
func (d *dryRunner) ask(ctx context.Context, request surroundings.DryRunRequest) (result surroundings.DryRunResult, err error) {
	if namespace, name, notAccount := serviceaccount.SplitUsername(request.As); notAccount == nil {
		right := authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "serviceaccounts", Namespace: namespace, Name: name}
		may, err := d.may(ctx, "", right)
		if err != nil {
			return result, err
		}
		if !may {
			result.WrongUser = fmt.Sprintf("there is no permission to impersonate the service account %s/%s", namespace, name)
		}
	} else if request.As != "" {
		result.WrongUser = request.As + " cannot be impersonated"
	}
	if result.WrongUser != "" {
		request.As = ""
	}
	right := authorizationv1.ResourceAttributes{
		Verb: "create", Group: request.API.Group, Resource: request.API.Resource, Namespace: request.Object.GetNamespace(),
	}
	if request.Update {
		right.Verb, right.Name = "update", request.Object.GetName()
	}
	if may, err := d.may(ctx, request.As, right); err != nil || !may {
		unsent := fmt.Sprintf("there is no permission to %s %s", right.Verb, resourceOf(request.API))
		if right.Namespace != "" {
			unsent += " in namespace " + right.Namespace
		}
		return surroundings.DryRunResult{Unsent: unsent}, err
	}
	return result, d.try(ctx, request, &result)
}

var accessReviews = kube.API{
	GroupVersionKind: authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), Resource: "selfsubjectaccessreviews",
}

// may asks what `kubectl auth can-i` asks.
func (d *dryRunner) may(ctx context.Context, as string, right authorizationv1.ResourceAttributes) (bool, error) {
	key := right
	key.Subresource = as
	return once(&d.rights, key, func() (bool, error) { return d.review(ctx, as, right) })
}

func (d *dryRunner) review(ctx context.Context, as string, right authorizationv1.ResourceAttributes) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	review.SetGroupVersionKind(accessReviews.GroupVersionKind)
	body, err := send(ctx, d.dryRun(accessReviews, "", "", as, review))
	if err == nil {
		err = json.Unmarshal(body, &review)
	} else if apierrors.IsForbidden(err) {
		err = nil
	}
	return review.Status.Allowed, err
}

// dryRun builds every request of this package that is no GET, so that none can lack dryRun=All.
// With a name it is an update.
func (d *dryRunner) dryRun(api kube.API, namespace, name, as string, object any) *rest.Request {
	method := http.MethodPost
	if name != "" {
		method = http.MethodPut
	}
	// What fails to encode here has failed in run already.
	body, _ := json.Marshal(object)
	request := d.request(method, api, namespace, name).
		Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationIgnore).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	if as != "" {
		request.SetHeader(transport.ImpersonateUserHeader, as)
	}
	return request
}

func (d *dryRunner) try(ctx context.Context, request surroundings.DryRunRequest, result *surroundings.DryRunResult) error {
	object, name := request.Object, ""
	if request.Update {
		name = object.GetName()
	}
	answer := d.dryRun(request.API, object.GetNamespace(), name, request.As, object).Do(ctx)
	switch err := answer.Error(); {
	case isRefusal(err):
		result.Refusal = err.Error()
		return nil
	case apierrors.IsAlreadyExists(err) && object.GetName() != "":
		// It replaces one of its name, as a StatefulSet's pod or a hook does.
		object.SetGenerateName(object.GetName() + "-")
		object.SetName("")
		return d.try(ctx, request, result)
	case apierrors.IsConflict(err):
		result.Unsent = "the object was changed meanwhile"
		return nil
	case err != nil:
		return err
	}
	for _, warning := range answer.Warnings() {
		result.Warnings = append(result.Warnings, warning.Text)
	}
	body, _ := answer.Raw()
	item, err := decodeItem(request.API, body)
	if err == nil {
		result.Object, err = item.Held()
	}
	return err
}

// isRefusal tells admission's answer from a fault of the server or of a proxy. A webhook may answer with any code.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return strings.Contains(status.Status().Message, `webhook "`) || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}
