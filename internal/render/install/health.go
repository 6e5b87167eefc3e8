package install

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Health says how an installer waits for a step's objects. It fails, or hangs, if one of them never becomes healthy.
//
// With Step.Wait they must be healthy before the next step. Otherwise they have until an application starts that
// waits for theirs, or until the end.
type Health struct {
	// IsHealthy is asked about each object that will stall, in the state in which it stays: a claim that is Pending,
	// a Service or Ingress without an address, a paused Deployment, a suspended Job, or an object that is being deleted.
	// It is not asked about a workload whose pods fail, since that is an error anyway.
	IsHealthy func(object kube.Object) bool
	// Awaits, unless it is nil, picks those of the step's objects that are waited for.
	Awaits func(object *manifest.Object) bool
	// Polls means that it gets each object again and again, with the rights of the step's user.
	Polls bool
	// Named are objects that are waited for, whoever makes them.
	Named []NamedObject
	// Owner is the resource that waits. It is NoOwner for a command.
	Owner finding.Object
	// Setting names what makes it wait, such as "spec.wait" or "sync wave 1".
	Setting string
	// Advice says how the user has it wait for less.
	Advice string
}

// NamedObject is an object that a field of an installer's resource names.
type NamedObject struct {
	Key
	At manifest.Source
}

// Covers reports whether one of the step's objects is waited for. The receiver may be nil.
func (h *Health) Covers(object *manifest.Object) bool {
	return h != nil && (h.Awaits == nil || h.Awaits(object))
}

// KStatus is the health that Flux and Helm 4 go by.
func KStatus(object kube.Object) bool {
	content, err := kube.ToUnstructured(object)
	if err != nil {
		return true
	}
	content.SetGroupVersionKind(kube.KindOf(object).WithVersion("v1"))
	result, err := status.Compute(content)
	return err != nil || result.Status == status.CurrentStatus
}
