package gatekeeper

import (
	"context"
	"strings"

	"github.com/google/uuid"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/controller/config/process"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/match"
	mutationtypes "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/prose"
)

// describeFailure drops the id that Gatekeeper gives a mutation, which means nothing outside its log.
func describeFailure(err error) string {
	return prose.OneLine(strings.ReplaceAll(err.Error(), uuid.Nil.String(), ""))
}

// Mutate follows mutationHandler.Handle of Gatekeeper's webhook package.
func (e *Engine) Mutate(ctx context.Context, request *admissionv1.AdmissionRequest) ([]byte, policy.Decision, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var decision policy.Decision
	settings := e.currentSettings()
	supported := match.IsSupportedMutationOperation(request.Operation) && !Owns(requestKind(request))
	if !settings.mutates || !supported || e.switchedOff(mutatingWebhook) {
		return nil, decision, nil
	}
	a, err := e.receive(mutatingWebhook, request)
	if a == nil || settings.excludes(process.Mutation, a.object) {
		return nil, decision, err
	}
	mutable := &mutationtypes.Mutable{
		Object: a.object, Namespace: a.namespace, Username: request.UserInfo.Username, Source: a.source, Operation: request.Operation,
	}
	if match.IsNamespace(a.object) {
		mutable.Namespace = &corev1.Namespace{}
		mutable.Namespace.Name, mutable.Namespace.Labels = a.object.GetName(), a.object.GetLabels()
	}
	for _, mutator := range settings.external {
		if matches, _ := mutator.Matches(mutable); matches {
			decision.Gaps = append(decision.Gaps, finding.Gap{
				Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: mutator.ID().Kind, Name: mutator.ID().Name},
				What:     "Gatekeeper " + mutator.ID().Kind + " " + mutator.ID().Name,
				Why:      "it takes its value from an external data provider, and willrun lets no policy reach the network",
				Blocking: true,
			})
		}
	}
	var mutated bool
	if failure := guarded(ctx, e.timeLimit, func(ctx context.Context) (err error) {
		mutated, err = settings.mutation.Mutate(ctx, mutable)
		return err
	}); failure != nil {
		message := "Gatekeeper fails to mutate it: " + describeFailure(failure)
		decision.Findings = append(decision.Findings, refusal(finding.GatekeeperFailed, message))
	}
	if !mutated {
		return nil, decision, ctx.Err()
	}
	a.object.SetNamespace(a.objects[0].GetNamespace())
	document, err := a.object.MarshalJSON()
	return document, decision, err
}
