package gatekeeper

import (
	"context"
	"errors"
	"slices"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/controller/config/process"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/policy"
)

// Validate follows validationHandler.Handle of Gatekeeper's webhook package.
func (e *Engine) Validate(ctx context.Context, request *admissionv1.AdmissionRequest) (policy.Decision, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var decision policy.Decision
	kind := requestKind(request)
	if len(e.constraints) == 0 && len(e.others) == 0 && !Owns(kind) {
		return decision, nil
	}
	a, err := e.receive(validatingWebhook, request)
	if a == nil {
		return decision, err
	}
	if Owns(kind) && request.Operation != admissionv1.Delete {
		decision.Findings = e.validateOwn(a.object)
	}
	settings := e.currentSettings()
	if settings.excludes(process.Webhook, a.object) {
		return decision, nil
	}

	generated, err := a.expand(settings.expansion, a.object, request.UserInfo.Username)
	if err != nil {
		message := "Gatekeeper fails to expand it: " + describeFailure(err)
		decision.Findings = append(decision.Findings, refusal(finding.GatekeeperFailed, message))
	}
	webhook := judge{
		rules:    e.allRules(),
		action:   (*rule).admissionAction,
		prepare:  e.loadInventory,
		evaluate: e.evaluate,
	}
	verdict := Verdict{Gaps: slices.Clone(settings.gaps)}
	for _, s := range append([]*subject{&a.subject}, generated...) {
		webhook.judge(ctx, s, &verdict)
	}
	decision.Findings, decision.Gaps = append(decision.Findings, findings(verdict.Violations)...), verdict.Gaps
	if len(decision.Findings)+len(decision.Gaps) > 0 && e.switchedOff(validatingWebhook) {
		unenforce(&decision)
	}
	return decision, ctx.Err()
}

// unenforce turns what would refuse a request into what only shows in Gatekeeper's audit.
func unenforce(decision *policy.Decision) {
	for i := range decision.Findings {
		if found := &decision.Findings[i]; found.Severity == finding.Error {
			found.Code, found.Severity = finding.GatekeeperWarns, finding.Warning
			found.Message = "if the cluster had Gatekeeper's validating webhook: " + found.Message
		}
	}
	for i := range decision.Gaps {
		decision.Gaps[i].Blocking = false
	}
}

func (e *Engine) evaluate(ctx context.Context, p *program, matched []*Constraint, s *subject) (messages map[string][]string, err error) {
	err = guarded(ctx, e.timeLimit, func(ctx context.Context) (err error) {
		messages, err = p.reviewOnce(ctx, s)
		return err
	})
	if errors.Is(err, errTooSlow) && e.OnLimit != nil {
		e.OnLimit(limit.Exceeded("Gatekeeper constraint %s/%s: %v", matched[0].Kind, matched[0].Name, err))
	}
	if err != nil {
		return nil, err
	}
	return messages, nil
}

func requestKind(request *admissionv1.AdmissionRequest) schema.GroupKind {
	return schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}
}
