package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// traceWebhooks puts the workloads that a dead webhook stops beneath the failure of its backend.
func (e *examination) traceWebhooks(examined []*installedWorkload) {
	for _, w := range examined {
		for i := range w.findings {
			found := &w.findings[i]
			if found.Code != finding.WebhookUnreachable {
				continue
			}
			name, service := found.Webhook, e.serviceOf(found.Webhook)
			index := slices.IndexFunc(examined, func(other *installedWorkload) bool { return other != w && other.failsToServe(service) })
			if index < 0 {
				continue
			}
			effect := fmt.Sprintf("webhook %s does not answer, so the pods of %s are refused", name, w.summary)
			if found.AtNextRestart {
				effect = fmt.Sprintf("webhook %s does not answer, so %s could not replace a pod", name, w.summary)
			}
			root := examined[index].rootCause()
			root.Effects, found.CausedBy = append(root.Effects, effect), root.Object
		}
	}
}

var failedCall = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// backendOf returns the webhook that the API server says it could not call, and its Service or nil.
func (e *examination) backendOf(message string) (string, *corev1.Service) {
	match := failedCall.FindStringSubmatch(message)
	if match == nil {
		return "", nil
	}
	return match[1], e.serviceOf(match[1])
}

// serviceOf returns a webhook's Service, or nil.
func (e *examination) serviceOf(webhook string) *corev1.Service {
	clients := map[string]registrationv1.WebhookClientConfig{}
	for _, configuration := range cluster.List[registrationv1.ValidatingWebhookConfiguration](e.cluster, "") {
		for _, hook := range configuration.Webhooks {
			clients[hook.Name] = hook.ClientConfig
		}
	}
	for _, configuration := range cluster.List[registrationv1.MutatingWebhookConfiguration](e.cluster, "") {
		for _, hook := range configuration.Webhooks {
			clients[hook.Name] = hook.ClientConfig
		}
	}
	if service := clients[webhook].Service; service != nil {
		return cluster.Get[corev1.Service](e.cluster, service.Namespace, service.Name)
	}
	return nil
}

func (w *installedWorkload) failsToServe(service *corev1.Service) bool {
	root := w.rootCause()
	if service == nil || len(service.Spec.Selector) == 0 || service.Namespace != w.summary.Namespace ||
		root == nil || root.Code == finding.WebhookUnreachable || *w.summary.Ready > 0 {
		return false
	}
	template := kube.TemplateOf(w.object)
	return template != nil && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(template.Labels))
}
