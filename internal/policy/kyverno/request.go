package kyverno

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/policy/celpolicy"
)

// request is one object to judge.
type request struct {
	kind               schema.GroupVersionKind
	resource           schema.GroupVersionResource
	name, generateName string
	labels             map[string]string
	// namespace is nil for an object that is in none. A Namespace is in itself.
	namespace *corev1.Namespace
	// labelsUnknown means that the namespace may have labels that the cluster does not show.
	labelsUnknown bool
	operation     admissionv1.Operation
	user          authenticationv1.UserInfo
	object, old   []byte
}

func newRequest(c *cluster.Cluster, in *admissionv1.AdmissionRequest) *request {
	metadata := gjson.GetBytes(in.Object.Raw, "metadata")
	r := &request{
		kind: schema.GroupVersionKind(in.Kind), resource: schema.GroupVersionResource(in.Resource),
		name: in.Name, generateName: metadata.Get("generateName").Str, labels: map[string]string{},
		operation: in.Operation, user: in.UserInfo, object: in.Object.Raw, old: in.OldObject.Raw,
	}
	for key, value := range metadata.Get("labels").Map() {
		r.labels[key] = value.Str
	}
	switch {
	case r.isNamespace():
		r.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.name, Labels: r.labels}}
	case in.Namespace != "":
		r.namespace = &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: in.Namespace, Labels: map[string]string{corev1.LabelMetadataName: in.Namespace}},
		}
		if held := cluster.Get[corev1.Namespace](c, "", in.Namespace); held != nil {
			r.namespace.Labels, r.namespace.Annotations = held.Labels, held.Annotations
		}
		r.labelsUnknown = len(r.namespace.Labels) <= 1 && c.MayAppear(cluster.KindFor[corev1.Namespace](), "", in.Namespace) != ""
	}
	return r
}

func (r *request) isNamespace() bool {
	return r.kind.GroupKind() == schema.GroupKind{Kind: "Namespace"}
}

func (r *request) namespaceName() string {
	if r.namespace == nil {
		return ""
	}
	return r.namespace.Name
}

// userKnown is true of a controller. Who installs the input, or made a stored object, is not known.
func (r *request) userKnown() bool {
	return strings.HasPrefix(r.user.Username, serviceaccount.ServiceAccountUsernamePrefix)
}

func (r *request) namespaceMatches(selector *metav1.LabelSelector) match {
	switch {
	case r.namespace == nil:
		return surely
	case r.labelsUnknown && !policy.SelectsByNameAlone(selector):
		return perhaps
	}
	return selects(selector, r.namespace.Labels)
}

func (r *request) attributes(object, old runtime.Object) admission.Attributes {
	who := &user.DefaultInfo{Name: r.user.Username, Groups: r.user.Groups}
	operation := admission.Operation(r.operation)
	return admission.NewAttributesRecord(object, old, r.kind, r.namespaceName(), r.name, r.resource, "", operation, nil, false, who)
}

// conditions are a webhook's match conditions, compiled.
type conditions struct{ matchconditions.Matcher }

func compileConditions(written []registrationv1.MatchCondition) conditions {
	if len(written) == 0 {
		return conditions{}
	}
	var expressions []cel.ExpressionAccessor
	for i := range written {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&written[i]))
	}
	compiler := cel.NewConditionCompiler(celpolicy.Environment())
	compiled := compiler.CompileCondition(expressions, cel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions)
	return conditions{matchconditions.NewMatcher(compiled, new(registrationv1.Fail), "webhook", "validate", "kyverno")}
}

func (c conditions) hold(ctx context.Context, r *request) match {
	if c.Matcher == nil {
		return surely
	}
	var objects [2]runtime.Object
	for i, text := range [][]byte{r.object, r.old} {
		if content := new(unstructured.Unstructured); text != nil && content.UnmarshalJSON(text) == nil {
			objects[i] = content
		}
	}
	versioned := &admission.VersionedAttributes{
		Attributes: r.attributes(objects[0], objects[1]), VersionedKind: r.kind, VersionedObject: objects[0],
		VersionedOldObject: objects[1],
	}
	var authorizer celpolicy.AbsentAuthorizer
	result := c.Match(ctx, versioned, nil, &authorizer)
	if result.Error != nil || authorizer.Asked {
		return perhaps
	}
	return matchIf(result.Matches)
}

// hasImage reports whether an image of the object matches a pattern, as it is written or as Kyverno completes it.
func (r *request) hasImage(patterns, skipped []string) (found bool) {
	walk(gjson.ParseBytes(r.object), func(key string, value gjson.Result) {
		if key != "image" || value.Type != gjson.String {
			return
		}
		forms := []string{
			value.Str, "docker.io/" + value.Str, "docker.io/library/" + value.Str, "index.docker.io/" + value.Str,
			"index.docker.io/library/" + value.Str,
		}
		if first, _, hasPath := strings.Cut(value.Str, "/"); hasPath && (strings.ContainsAny(first, ".:") || first == "localhost") {
			forms = forms[:1]
		}
		found = found || slices.ContainsFunc(forms, func(image string) bool {
			return (matchesAny(patterns, image) || matchesAny(patterns, image+":latest")) && !matchesAny(skipped, image)
		})
	})
	return found
}

// walk visits every field of a document, at any depth.
func walk(document gjson.Result, visit func(key string, value gjson.Result)) {
	if !document.IsObject() && !document.IsArray() {
		return
	}
	document.ForEach(func(key, value gjson.Result) bool {
		if document.IsObject() {
			visit(key.Str, value)
		}
		walk(value, visit)
		return true
	})
}

// identity is the user of a request, in the form of the command's --userinfo.
type identity struct {
	Roles        []string                  `json:"roles,omitempty"`
	ClusterRoles []string                  `json:"clusterRoles,omitempty"`
	UserInfo     authenticationv1.UserInfo `json:"userInfo"`
}

// identityOf finds a controller's roles as Kyverno does, from the bindings.
func identityOf(c *cluster.Cluster, r *request) identity {
	id := identity{UserInfo: r.user}
	if !r.userKnown() {
		return identity{UserInfo: authenticationv1.UserInfo{Username: "unknown", Groups: []string{user.AllAuthenticated}}}
	}
	systemAccounts := serviceaccount.MakeUsername(metav1.NamespaceSystem, "")
	if controller, isController := strings.CutPrefix(r.user.Username, systemAccounts); isController {
		id.ClusterRoles = []string{"system:controller:" + controller}
	}
	bind := func(namespace string, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
		switch bound := slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.GroupKind && slices.Contains(r.user.Groups, s.Name) ||
				s.Kind == rbacv1.UserKind && s.Name == r.user.Username ||
				s.Kind == rbacv1.ServiceAccountKind && serviceaccount.MatchesUsername(s.Namespace, s.Name, r.user.Username)
		}); {
		case bound && role.Kind == "Role":
			id.Roles = append(id.Roles, namespace+":"+role.Name)
		case bound:
			id.ClusterRoles = append(id.ClusterRoles, role.Name)
		}
	}
	for _, binding := range cluster.List[rbacv1.ClusterRoleBinding](c, "") {
		bind("", binding.RoleRef, binding.Subjects)
	}
	for _, binding := range cluster.List[rbacv1.RoleBinding](c, "") {
		bind(binding.Namespace, binding.RoleRef, binding.Subjects)
	}
	return id
}
