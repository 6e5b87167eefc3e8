package connect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var webhookNotReady = finding.Define(finding.Entry{
	Code:    "webhook-not-ready",
	Summary: "An object is sent to a webhook of the same input before that can answer.",
	Explanation: "The webhook's configuration takes effect at once, but its pods need some seconds to become ready. If it " +
		"fails closed, the API server answers 'failed calling webhook' meanwhile. That is an error with Helm and kubectl, which " +
		"stop there. It is a warning with Argo CD and Flux, which may try again, and for a post-install hook. There is no finding " +
		"if the webhook has a ready pod today.",
	Advice: "Install the object once the webhook is ready: in a release, wave or Kustomization of its own that waits for it.",
})

func init() {
	Rules.Add(rule{Code: webhookNotReady, Stage: finding.Connect, Check: checkWebhookOrder, Reads: webhookReads()})
}

// startingWebhook fails closed, and gets its first ready pod from the input.
type startingWebhook struct {
	call
	configuration kube.Object
	// sent is nil if the configuration is in force from the start.
	sent    *rules.Sent
	backend *rules.Sent
}

func startingWebhooks(v *rules.View, s *Subject) []startingWebhook {
	return rules.Memo(v, s.Sent.Application, func() (all []startingWebhook) {
		for _, sent := range s.siblings(v) {
			if !slices.Contains(webhookKinds, sent.ID.GroupKind) {
				continue
			}
			configuration := v.Get(sent.ID.GroupKind, "", sent.ID.Name)
			for _, c := range webhooksOf(configuration) {
				service := cluster.Get[corev1.Service](v, c.namespace, c.name)
				if service == nil || !c.failsClosed || s.readyBefore(v, service.Namespace, service.Spec.Selector) {
					continue
				}
				backends := s.backends(v, service)
				if len(backends) == 0 || backends[0].Sent == nil || backends[0].Sent.Application != sent.Application {
					continue
				}
				own := startingWebhook{c, configuration, sent, backends[0].Sent}
				if s.previous(configuration) != nil {
					own.sent = nil
				}
				all = append(all, own)
			}
		}
		return all
	})
}

func checkWebhookOrder(v *rules.View, s *Subject) {
	if s.Sent == nil {
		return
	}
	old := s.previous(s.Object)
	if s.Sent.IsHook {
		old = nil
	}
	for _, w := range startingWebhooks(v, s) {
		if w.sent != nil && !isSentBefore(v, w.sent, s.Sent) || s.waitsBetween(w.backend, s.Sent) || s.followsHookJob(v, w.backend) ||
			!slices.Contains(s.Sequence.Intercepting(w.configuration, s.Object, old), w.hook.GetName()) {
			continue
		}
		found := finding.Finding{
			Severity: finding.Warning,
			Message:  fmt.Sprintf("it is sent before %s can be ready, and its %s fails closed", w.backend.Name(), w.title),
		}
		step := s.Sequence.Step(s.Sent.Step)
		switch {
		case step.Sender == ArgoCD || step.Sender == Flux:
			found.Message += "; the first attempt fails, and only a retry can succeed"
		case step.Sender == Helm && step.Hook != "" && w.backend.Step < s.Sent.Step:
			found.Message += "; the " + step.Hook + " hook fails unless Helm is run with --wait"
			found.Advice = "Run Helm with --wait, or install the object in a release of its own."
		case old != nil || step.Sender == Kubectl && w.sent != nil && w.sent.Written.Source.File != s.Sent.Written.Source.File:
			found.Message += "; it is refused if both are applied at once"
		default:
			found.Severity, found.Message = finding.Error, found.Message+", so the API server refuses it"
		}
		v.Add(found)
		return
	}
}

// followsHookJob reports whether a hook runs between a workload and the subject. Charts use one to wait for their webhook.
func (s *Subject) followsHookJob(v *rules.View, workload *rules.Sent) bool {
	return workload.Step+1 < s.Sent.Step && slices.ContainsFunc(s.siblings(v), func(sent *rules.Sent) bool {
		return sent.IsHook && rules.Finishes(sent.ID) && workload.Step < sent.Step && sent.Step < s.Sent.Step
	})
}
