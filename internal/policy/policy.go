// Package policy is the contract between the API server in miniature and the policy engines that it can
// evaluate in place of their webhooks.
package policy

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Decision is what an engine says of one request.
type Decision struct {
	// Findings carry a code, a message, advice and, where known, a field. An Error refuses the request.
	// The caller fills in the object, the stage and the location.
	Findings []finding.Finding
	// Gaps are rules that match the request but could not be evaluated. One that could refuse it is Blocking.
	Gaps []finding.Gap
	// ServerChecks are gaps too, which a dry run on a live cluster may close.
	ServerChecks []ServerCheck
}

// ServerCheck is a rule that only the engine in the cluster can evaluate.
type ServerCheck struct {
	Gap finding.Gap
	// Source is the policy that has the rule.
	Source kube.Object
}

// Engine answers admission requests as a policy engine's webhooks would.
type Engine interface {
	// Mutate returns the request's object as JSON after mutation, or nil if it is unchanged.
	Mutate(ctx context.Context, request *admissionv1.AdmissionRequest) ([]byte, Decision, error)
	// Validate judges the request.
	Validate(ctx context.Context, request *admissionv1.AdmissionRequest) (Decision, error)
	// Webhooks names the engine's mutating and validating webhooks. Where the cluster has one of them,
	// its rules and selectors decide which requests the engine sees.
	Webhooks() (mutating, validating string)
	// Covers reports whether the engine already answers for a webhook or a ValidatingAdmissionPolicy.
	Covers(kind schema.GroupKind, name string) bool
}
