package connect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var webhookBlocksItself = finding.Define(finding.Entry{
	Code:    "webhook-blocks-itself",
	Summary: "A webhook that fails closed matches the pods that serve it.",
	Explanation: `While none of its pods is ready, the API server refuses every pod that the webhook matches, and so its own too. ` +
		`Nothing ends that but an edit by hand. It is an error if the webhook is in force before its first pod is made. Otherwise the ` +
		`install works, and the deadlock comes when all its pods are gone at once, as after the loss of a node.`,
	Advice: "Leave the webhook's own pods out, with an objectSelector or a namespaceSelector.",
})

func init() {
	Rules.Add(rule{Code: webhookBlocksItself, Stage: finding.Connect, For: webhookKinds, Check: checkOwnPods, Reads: webhookReads()})
}

func checkOwnPods(v *rules.View, s *Subject) {
	if s.Sent == nil {
		return // A pod that it refuses has a finding of its own.
	}
	for _, c := range webhooksOf(s.Object) {
		service := cluster.Get[corev1.Service](v, c.namespace, c.name)
		if service == nil || !c.failsClosed {
			continue
		}
		backends := s.backends(v, service)
		escapes := func(w *Workload) bool {
			return !slices.Contains(s.Sequence.Intercepting(s.Object, w.Pod, nil), c.hook.GetName())
		}
		if len(backends) == 0 || slices.ContainsFunc(backends, escapes) {
			continue
		}
		w := backends[0]
		found := finding.Finding{
			Severity: finding.Warning, Field: fmt.Sprintf("webhooks[%d]", c.index), Facts: leaveOut(s, c, service),
			Message: fmt.Sprintf("%s fails closed and matches the pods of %s, which serve it", c.title, w.ID),
		}
		comesFirst := s.previous(s.Object) != nil ||
			w.Sent != nil && w.Sent.Application == s.Sent.Application && isSentBefore(v, s.Sent, w.Sent)
		if comesFirst && w.Sent != nil && !s.readyBefore(v, service.Namespace, service.Spec.Selector) {
			found.Severity, found.Message = finding.Error, found.Message+"; none is ready, so none can ever be made"
		} else {
			found.Message += "; whenever none of them is ready, no new one can be made"
		}
		v.Add(found)
	}
}

// leaveOut exempts by a label where the webhook only changes pods. Anyone can give a pod that label, so a webhook that judges pods
// exempts its namespace.
func leaveOut(s *Subject, c call, service *corev1.Service) finding.Facts {
	field, key, value := "namespaceSelector", corev1.LabelMetadataName, service.Namespace
	summary, cost := "leave namespace "+value+" out of "+c.title, "The webhook no longer judges anything in namespace "+value+"."
	if _, mutates := c.hook.GetMutatingWebhook(); mutates {
		keys := slices.Concat(nameLabels, slices.Sorted(maps.Keys(service.Spec.Selector)))
		keys = slices.DeleteFunc(keys, func(key string) bool { return service.Spec.Selector[key] == "" })
		if len(keys) > 0 {
			field, key, value = "objectSelector", keys[0], service.Spec.Selector[keys[0]]
			summary = fmt.Sprintf("leave the pods with %s=%s out of %s", key, value, c.title)
			cost = "The webhook no longer changes any object with that label, in any namespace."
		}
	}
	selector, _ := gjson.GetBytes(s.Sent.Written.JSON, fmt.Sprintf("webhooks.%d.%s", c.index, field)).Value().(map[string]any)
	if selector == nil {
		selector = map[string]any{}
	}
	expressions, _ := selector["matchExpressions"].([]any)
	selector["matchExpressions"] = append(expressions, map[string]any{"key": key, "operator": "NotIn", "values": []any{value}})
	facts := setField(summary, []any{"webhooks", c.index, field}, selector)
	facts.Edit.Cost = cost
	return facts
}
