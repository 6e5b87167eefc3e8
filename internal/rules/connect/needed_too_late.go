package connect

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{Code: finding.NeverHealthy, Stage: finding.Connect, Check: neededTooLate})
}

// neededTooLate finds a custom resource that its installer waits for, while what makes it ready comes only after that wait.
func neededTooLate(v *rules.View, s *Subject) {
	resource, isCustom := s.Object.(*unstructured.Unstructured)
	if s.Sent == nil || !isCustom || kube.IsBuiltInGroup(s.ID.Group) {
		return
	}
	wired, byArgoCD := v.Wiring().Check(resource), s.sender() == ArgoCD
	report := func(needed cluster.ID, field string, isCertain bool) {
		waiter := s.Sequence.Waiter(s.Sent, notReady(resource))
		if waiter == "" {
			return
		}
		found := finding.Finding{
			Severity: finding.Warning, Field: field,
			Message: fmt.Sprintf("it is not ready without %s, which comes only after %s has waited for it", needed, waiter),
			Advice:  fmt.Sprintf("Install it together with %s, or later.", needed),
		}
		if isCertain {
			found.Severity = finding.Error
		}
		v.Add(found)
	}
	// Flux takes a resource without a status as ready, so it may miss the fault, and does not wait for an operator.
	for _, named := range wired.Named {
		if s.comesAfterWait(named.ID) {
			report(named.ID, named.Field, byArgoCD && !kube.IsBuiltInGroup(named.ID.Group))
			return
		}
	}
	for _, operator := range wired.Controllers {
		if !s.comesAfterWait(operator) {
			return
		}
	}
	if byArgoCD && len(wired.Controllers) > 0 {
		report(wired.Controllers[0], "", true)
	}
}

// comesAfterWait reports whether the cluster lacked an object, and it is sent only once the subject's step is healthy.
func (s *Subject) comesAfterWait(id cluster.ID) bool {
	sent := s.Brought[id]
	if sent == nil || s.Before[id] != nil || sent.Step <= s.Sent.Step {
		return false
	}
	if sent.Application == s.Sent.Application {
		return s.Sequence.Step(s.Sent.Step).Wave != s.Sequence.Step(sent.Step).Wave && s.Sent.IsAwaited
	}
	return s.Sequence.Follows(sent.Application, s.Sent.Application)
}

func notReady(resource *unstructured.Unstructured) kube.Object {
	stalled := resource.DeepCopy()
	stalled.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "False"}}}
	return stalled
}
