package admission

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

type fieldErrors = field.ErrorList

// validateFields runs the kind's own registry strategy, as the API server does before it stores an object.
func (r *review) validateFields() {
	r.fillSystemFields()
	switch object := r.object.(type) {
	case *core.Service:
		defer r.allocate(object)()
	case *apiextensions.CustomResourceDefinition:
		r.implyStoredVersion()
	}
	var rules strategy
	if kube.IsTyped(r.api.GroupVersionKind) {
		rules = r.builtInStrategy(r.api.GroupKind())
	} else if schema := r.customSchema(r.api, &r.Response); schema != nil {
		rules = schema.strategy
	}
	if rules == nil {
		for _, err := range validation.ValidateObjectMetaAccessor(r.object, r.api.Namespaced, pathSegmentName, field.NewPath("metadata")) {
			r.invalid(err.Field, err.ErrorBody())
		}
		return
	}
	var err error
	if r.old == nil {
		err = rest.BeforeCreate(terseStrategy{rules}, r.ctx, r.object)
	} else {
		err = rest.BeforeUpdate(terseStrategy{rules}, r.ctx, r.object, r.old)
	}
	if status := (*apierrors.StatusError)(nil); errors.As(err, &status) && apierrors.IsInvalid(err) {
		causes := status.ErrStatus.Details.Causes
		// Validation ranges over maps.
		slices.SortFunc(causes, func(a, b metav1.StatusCause) int {
			return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
		})
		for _, cause := range causes {
			if !r.leavesToThePod(r.api.GroupKind(), cause.Field) {
				r.invalid(cause.Field, cause.Message)
			}
		}
	} else if err != nil {
		r.refuse(finding.InvalidField, "", "%s", err)
	} else {
		r.warn(rules)
	}
}

func (r *review) invalid(path, why string) {
	if path == "<nil>" {
		path = ""
	}
	message := strings.TrimPrefix(path+": "+why, ": ")
	switch {
	case strings.HasPrefix(path, "status.storedVersions") && r.old != nil:
		r.refuse(finding.StoredVersionDropped, "spec.versions", "objects are stored in a version that the new CRD drops: %s", message)
	case r.old != nil && describesUpdateRule(why):
		r.refuse(finding.ImmutableField, path, "the %s exists already, and this change is not allowed: %s", r.api.Kind, message)
	default:
		r.refuse(finding.InvalidField, path, "%s", message)
	}
}

// describesUpdateRule goes by wording, since a field error has no type for it. It picks only the advice.
func describesUpdateRule(why string) bool {
	for _, wording := range []string{"immutable", "updates to", "may not change", "cannot change", "may not be changed"} {
		if strings.Contains(why, wording) {
			return true
		}
	}
	return false
}

// implyStoredVersion gives a CRD that was written by hand the status that the cluster would have.
func (r *review) implyStoredVersion() {
	if old, ok := r.old.(*apiextensions.CustomResourceDefinition); ok && len(old.Status.StoredVersions) == 0 {
		if stored, err := apiextensions.GetCRDStorageVersion(old); err == nil {
			old.Status.StoredVersions = []string{stored}
		}
	}
}

// terseStrategy keeps whole structures out of messages. An immutable pod template would fill a screen, and may hold credentials.
type terseStrategy struct{ strategy }

func (t terseStrategy) Validate(ctx context.Context, object runtime.Object) fieldErrors {
	return omitStructures(t.strategy.Validate(ctx, object))
}

func (t terseStrategy) ValidateUpdate(ctx context.Context, object, old runtime.Object) fieldErrors {
	return omitStructures(t.strategy.ValidateUpdate(ctx, object, old))
}

func omitStructures(errs fieldErrors) fieldErrors {
	for _, err := range errs {
		switch reflect.Indirect(reflect.ValueOf(err.BadValue)).Kind() {
		case reflect.Struct, reflect.Map, reflect.Slice:
			err.BadValue = field.OmitValueType{}
		}
		// A diff of the two specs may follow.
		err.Detail, _, _ = strings.Cut(err.Detail, "\n")
	}
	return errs
}

// heldNamespaces serves the one call that the strategies for resource claims make.
type heldNamespaces struct {
	typedcorev1.NamespaceInterface
	cluster *cluster.Cluster
}

func (r *review) namespaceClient() typedcorev1.NamespaceInterface {
	return heldNamespaces{cluster: r.cluster}
}

func (h heldNamespaces) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	if namespace := cluster.Get[corev1.Namespace](h.cluster, "", name); namespace != nil {
		return namespace, nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), name)
}

// pathSegmentName is the rule for every kind's names: they must fit into a URL.
func pathSegmentName(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}
