package gatekeeper

import (
	"fmt"
	"strings"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/match"
	mutationtypes "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	labelWebhook = "check-ignore-label.gatekeeper.sh"
	ignoreLabel  = "admission.gatekeeper.sh/ignore"
)

func configurationKind(webhook string) schema.GroupKind {
	if webhook == mutatingWebhook {
		return schema.GroupKind{Group: registrationv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	}
	return schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingWebhookConfiguration"}
}

// switchedOff reports whether Gatekeeper is known to run without a webhook.
func (e *Engine) switchedOff(webhook string) bool {
	if !e.cluster.Installed || e.findWebhook(webhook) != nil {
		return false
	}
	_, known := e.cluster.List(configurationKind(webhook))
	return known
}

// findWebhook returns one of Gatekeeper's webhooks as the cluster has it, or nil.
func (e *Engine) findWebhook(name string) map[string]any {
	configurations, _ := e.cluster.List(configurationKind(name))
	for _, configuration := range configurations {
		webhooks, _ := configuration.Object["webhooks"].([]any)
		for _, entry := range webhooks {
			if webhook, _ := entry.(map[string]any); webhook["name"] == name {
				return webhook
			}
		}
	}
	return nil
}

// namespace is the one that Gatekeeper is installed in.
func (e *Engine) namespace() string {
	if name, _, _ := unstructured.NestedString(e.findWebhook(validatingWebhook), "clientConfig", "service", "namespace"); name != "" {
		return name
	}
	return defaultNamespace
}

// admission is a request, decoded.
type admission struct {
	subject
	// object has the request's namespace even if the sender left it out.
	object *unstructured.Unstructured
}

// receive decodes a request. It returns nil for one that the webhook would not get, or lets pass unseen.
func (e *Engine) receive(webhook string, request *admissionv1.AdmissionRequest) (*admission, error) {
	a := &admission{subject: subject{source: mutationtypes.SourceTypeOriginal, operation: request.Operation}}
	for _, raw := range [][]byte{request.Object.Raw, request.OldObject.Raw} {
		if object := (&unstructured.Unstructured{}); len(raw) > 0 {
			if object.UnmarshalJSON(raw) != nil {
				return nil, fmt.Errorf("the request for %s %s holds no Kubernetes object", request.Kind.Kind, request.Name)
			}
			if a.objects = append(a.objects, object); a.document == nil {
				a.document = raw
			}
		}
	}
	if len(a.objects) == 0 {
		return nil, nil
	}
	sent := *request
	a.object = a.objects[0].DeepCopy()
	if match.IsNamespace(a.object) {
		sent.Namespace = ""
	}
	a.object.SetNamespace(sent.Namespace)
	a.setNamespace(e.cluster, sent.Namespace)
	a.review = func() (any, error) {
		return &target.AugmentedReview{AdmissionRequest: &sent, Namespace: a.namespace, Source: a.source, IsAdmission: true}, nil
	}
	if !a.reachesDefaultWebhook(request) && e.findWebhook(webhook) == nil {
		return nil, nil
	}
	if user := request.UserInfo.Username; strings.HasSuffix(user, serviceAccountSuffix) && user == serviceAccount(e.namespace()) {
		return nil, nil
	}
	return a, nil
}

const serviceAccountSuffix = ":gatekeeper-admin"

func serviceAccount(namespace string) string {
	return "system:serviceaccount:" + namespace + serviceAccountSuffix
}

// reachesDefaultWebhook applies the rules and selectors that Gatekeeper's chart gives its webhooks.
func (a *admission) reachesDefaultWebhook(request *admissionv1.AdmissionRequest) bool {
	if request.Operation != admissionv1.Create && request.Operation != admissionv1.Update || request.SubResource == "status" {
		return false
	}
	var namespace corev1.Namespace
	if match.IsNamespace(a.object) {
		namespace.Name, namespace.Labels = a.object.GetName(), a.object.GetLabels()
	} else if a.namespace != nil {
		namespace = *a.namespace
	}
	_, ignored := namespace.Labels[ignoreLabel]
	return !ignored && namespace.Name != defaultNamespace
}
