package admission

import (
	"context"
	"fmt"
	"reflect"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// review is one request on its way through the server.
type review struct {
	*Server
	Response
	ctx context.Context
	api kube.API
	// object and old are internal if the kind is built in, and else unstructured. Admission changes object in place.
	object     kube.Object
	old        kube.Object
	attributes admission.Attributes
	objects    admission.ObjectInterfaces
	// mutated and withoutDoubted are the request's.
	mutated, withoutDoubted bool
	// isSent marks what the installer sends, and no controller or operator makes.
	isSent bool
	// injectors are the sidecar injectors that get the request, and have yet to answer.
	injectors []hook
	// constrained is what OpenShift's constraints make of a pod, if they judge it.
	constrained *scc.Verdict
	// forWebhooks is the request as the present round of webhooks gets it, or nil once the object has changed.
	forWebhooks *admissionv1.AdmissionRequest
}

// RandomSuffix stands in for the five random characters of a generated name.
const RandomSuffix = "xxxxx"

// creationTime is fixed, so that every run gives the same bytes, and later than that of any real object.
var creationTime = metav1.NewTime(time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC))

func (s *Server) newReview(ctx context.Context, in Request) (*review, error) {
	r := &review{Server: s, api: in.API, mutated: in.mutated, withoutDoubted: in.withoutDoubted}
	r.isSent = in.size > 0 && isInstaller(in.User)
	var err error
	if r.object, err = r.toWorkingForm(in.Object); err != nil {
		return nil, err
	}
	operation, verb := admission.Create, "create"
	var options, old runtime.Object = &metav1.CreateOptions{}, nil
	if in.Old != nil {
		if r.old, err = r.toWorkingForm(in.Old); err != nil {
			return nil, err
		}
		operation, verb, options, old = admission.Update, "update", &metav1.UpdateOptions{}, r.old
	}
	namespace := r.object.GetNamespace()
	r.ctx = request.WithRequestInfo(request.WithUser(request.WithNamespace(ctx, namespace), in.User), &request.RequestInfo{
		IsResourceRequest: true, Verb: verb, APIGroup: in.API.Group, APIVersion: in.API.Version,
		Resource: in.API.Resource, Namespace: namespace, Name: r.object.GetName(),
	})
	if r.isNamespace() {
		namespace = r.object.GetName()
	}
	r.attributes = admission.NewAttributesRecord(r.object, old, in.API.GroupVersionKind, namespace, r.object.GetName(),
		in.API.GroupVersionResource(), "", operation, options, false, in.User)
	r.objects = s.cel.ObjectInterfaces(r.attributes)
	return r, nil
}

func (r *review) isNamespace() bool { return r.api.GroupKind() == cluster.KindFor[corev1.Namespace]() }

func (r *review) toWorkingForm(object kube.Object) (kube.Object, error) {
	if !kube.IsTyped(r.api.GroupVersionKind) {
		return object.DeepCopyObject().(kube.Object), nil
	}
	return kube.ToInternal(object)
}

// versioned returns the object or the old one as a webhook would see it.
func (r *review) versioned(object kube.Object) (kube.Object, error) {
	if !kube.IsTyped(r.api.GroupVersionKind) {
		return object, nil
	}
	return kube.ToVersion(object, r.api.GroupVersion())
}

// replace puts a webhook's result in the place of the object, which the attributes point to.
func (r *review) replace(data []byte) error {
	decoded, _, err := kube.Decode(r.api.GroupVersionKind, data)
	if err != nil {
		return err
	}
	r.attributes.GetReinvocationContext().SetShouldReinvoke()
	return r.become(decoded)
}

// become changes the object in place to one of the request's version.
func (r *review) become(object kube.Object) error {
	working, err := r.toWorkingForm(object)
	if err != nil {
		return err
	}
	reflect.ValueOf(r.object).Elem().Set(reflect.ValueOf(working).Elem())
	r.forWebhooks = nil
	return nil
}

func (r *review) mutate() error {
	r.mutateByPlugins()
	failures, gaps := r.cel.Mutate(r.ctx, r.attributes)
	for _, failure := range failures {
		r.refuse(finding.MutatingPolicyFailed, "", "%s", failure)
	}
	before := len(r.Gaps)
	r.Gaps = append(r.Gaps, gaps...)
	r.ignoreMutations(before)
	if err := r.constrain(); err != nil || r.attributes.GetReinvocationContext().IsReinvoke() {
		return err
	}
	return r.callMutatingWebhooks()
}

// fillSystemFields does what the registry's store does between mutation and validation.
func (r *review) fillSystemFields() {
	if r.old != nil {
		r.object.SetResourceVersion(r.old.GetResourceVersion())
		r.object.SetUID(r.old.GetUID())
		return
	}
	if prefix := r.object.GetGenerateName(); r.object.GetName() == "" && prefix != "" {
		r.object.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + RandomSuffix)
		// Validating admission sees the generated name.
		was := r.attributes
		r.attributes = admission.NewAttributesRecord(r.object, nil, was.GetKind(), was.GetNamespace(), r.object.GetName(),
			was.GetResource(), "", was.GetOperation(), was.GetOperationOptions(), false, was.GetUserInfo())
	}
	r.object.SetResourceVersion("")
	r.object.SetDeletionTimestamp(nil)
	r.object.SetCreationTimestamp(creationTime)
	r.object.SetUID(cluster.UIDFor(r.api.GroupKind(), r.object.GetNamespace(), r.object.GetName()))
}

func (r *review) validateByPolicies() error {
	r.validateByBindings()
	r.noteUnevaluatedEngines()
	return r.callValidatingWebhooks()
}

func (r *review) validateByBindings() {
	for _, bound := range r.cel.Bindings() {
		if r.coveredByEngine(kube.KindOf(bound.Policy), bound.Policy.Name) {
			continue
		}
		violations, gaps := r.cel.Validate(r.ctx, bound, r.attributes)
		r.Gaps = append(r.Gaps, gaps...)
		name := "ValidatingAdmissionPolicy " + bound.Policy.Name
		if bound.Binding.Name != bound.Policy.Name {
			name += " (binding " + bound.Binding.Name + ")"
		}
		before := len(r.Findings)
		for _, violation := range violations {
			if violation.Denies {
				r.refuse(finding.AdmissionPolicyViolated, "", "%s denies it: %s", name, violation.Message)
			} else {
				r.report(finding.Warning, finding.AdmissionPolicyViolated, "", "%s admits it but objects: %s", name, violation.Message)
			}
		}
		if len(violations) > 0 && bound.ReadsNamespace() {
			r.doubtByLabels(before)
		}
	}
}

func (r *review) finish() (Response, error) {
	versioned, err := r.versioned(r.object)
	if err == nil {
		r.Object, err = kube.ToPreferred(versioned)
	}
	if err != nil {
		return Response{}, fmt.Errorf("converting %s %s: %w", r.api.Kind, r.object.GetName(), err)
	}
	if r.isNamespace() && !r.Refused() {
		r.missingNamespaces.Delete(r.object.GetName())
	}
	return r.Response, nil
}
