package connect

import (
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var (
	webhookKinds = kinds(
		cluster.KindFor[registrationv1.MutatingWebhookConfiguration](), cluster.KindFor[registrationv1.ValidatingWebhookConfiguration](),
	)
	apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// call is the API server's, to a webhook or an APIService.
type call struct {
	backendRef
	title       string
	failsClosed bool
	// hook and index are those of a webhook.
	hook  webhook.WebhookAccessor
	index int
}

// webhooksOf returns the webhooks of a configuration that have a Service.
func webhooksOf(configuration kube.Object) (calls []call) {
	for i, hook := range kube.WebhooksOf(configuration) {
		if service := hook.GetClientConfig().Service; service != nil && len(hook.GetRules()) > 0 {
			calls = append(calls, call{
				backendRef: calledService(service.Namespace, service.Name, service.Port, "webhooks", i, "clientConfig", "service"),
				title:      "webhook " + hook.GetName(), hook: hook, index: i,
				failsClosed: ptr.Deref(hook.GetFailurePolicy(), registrationv1.Fail) == registrationv1.Fail,
			})
		}
	}
	return calls
}

func calledService(namespace, name string, port *int32, at ...any) backendRef {
	return backendRef{namespace, name, intstr.FromInt32(ptr.Deref(port, 443)), below(at, "name"), below(at, "port")}
}

// callsOf returns one call for each Service and port of a configuration or an APIService: one that fails closed, if there is any.
func callsOf(object kube.Object) (calls []call) {
	if kube.KindOf(object) == apiServiceKind {
		var api struct {
			Spec struct {
				Service *registrationv1.ServiceReference
			}
		}
		if !readCustom(object, &api) || api.Spec.Service == nil {
			return nil
		}
		service := api.Spec.Service
		return []call{{
			backendRef: calledService(service.Namespace, service.Name, service.Port, "spec", "service"),
			title:      "the API " + object.GetName(), failsClosed: true,
		}}
	}
	for _, own := range webhooksOf(object) {
		i := slices.IndexFunc(calls, func(c call) bool { return c.namespace == own.namespace && c.name == own.name && c.port == own.port })
		if i < 0 {
			calls = append(calls, own)
		} else if own.failsClosed && !calls[i].failsClosed {
			calls[i] = own
		}
	}
	return calls
}

// webhookReads are what the rules about the order of webhooks read.
func webhookReads() []rules.Read {
	reads := append(workloadReads(), serviceRead)
	for _, kind := range webhookKinds {
		reads = append(reads, rules.Read{Kind: kind, IfUnread: rules.NoGap})
	}
	return reads
}
