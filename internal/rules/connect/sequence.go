package connect

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/rules"
)

// Sequence is what only the install loop knows: who sends each step, and what the API server makes of it.
type Sequence interface {
	Step(index int) Step
	// Waiter names the installer that would wait for ever if an object stayed as it is given, and what makes it wait. It may be "".
	Waiter(sent *rules.Sent, stalled kube.Object) string
	// Follows reports whether an application starts only after another is healthy.
	Follows(later, earlier string) bool
	// Intercepting names the webhooks of a configuration that match an object, which replaces old unless that is nil.
	Intercepting(configuration, object, old kube.Object) []string
}

// Step is one of the installer's.
type Step struct {
	Sender Sender
	// Hook names the event of a step of hooks.
	Hook string
	// Waits means that the step's workloads must be healthy before the next step.
	Waits bool
	// Wave is the same for the steps of an application that are sent before any of them is waited for.
	Wave string
}

// Sender is the kind of installer that sends a step.
type Sender int

// Kubectl and Helm are commands, which try once. The others try again.
const (
	Kubectl Sender = iota
	Helm
	ArgoCD
	Flux
)

// sender is Kubectl for what is installed already.
func (s *Subject) sender() Sender {
	if s.Sent == nil {
		return Kubectl
	}
	return s.Sequence.Step(s.Sent.Step).Sender
}

// previous returns what the cluster held in an object's place before the install, or nil.
func (in *Install) previous(object kube.Object) kube.Object {
	if old, changed := in.Before[cluster.IDOf(object)]; changed {
		return old
	}
	return object
}

// hang ends a message about a Service or Ingress that gets no address with what that does to its installer.
func (s *Subject) hang() string {
	if s.Sent == nil {
		return ""
	}
	if waiter := s.Sequence.Waiter(s.Sent, s.Object); waiter != "" {
		return "; " + waiter + " waits for the address, and never becomes healthy"
	}
	// A sync does not wait for its last wave, but the Application's health does.
	if step := s.Sequence.Step(s.Sent.Step); step.Sender == ArgoCD && !step.Waits {
		return "; Argo CD's health check needs the address, so " + s.Sent.Application + " stays Progressing"
	}
	if service, isService := s.Object.(*corev1.Service); isService && s.sender() == Helm && len(service.Spec.ExternalIPs) == 0 {
		return "; Helm 3 with --wait, and Helm 4 with --wait=legacy, wait for the address until they time out"
	}
	return ""
}

// addressPatience is longer than clouds take to make a load balancer.
const addressPatience = 10 * time.Minute

// overdue says for how long an installed Service or Ingress has waited for an address, or is "" if that is not long.
func (s *Subject) overdue() string {
	created := s.Object.GetCreationTimestamp().Time
	if s.Sent != nil || s.Now.IsZero() || created.IsZero() || s.Now.Sub(created) < addressPatience {
		return ""
	}
	return duration.HumanDuration(s.Now.Sub(created))
}

type placesInInput map[*manifest.Object]int

// isSentBefore compares two objects of the input.
func isSentBefore(v *rules.View, a, b *rules.Sent) bool {
	places := rules.Memo(v, "places", func() placesInInput {
		places := placesInInput{}
		for i, sent := range v.Input().Objects() {
			places[sent.Written] = i
		}
		return places
	})
	return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(places[a.Written], places[b.Written])) < 0
}

type sentByApplication map[string][]*rules.Sent

// siblings returns what the subject's application sends, in order.
func (s *Subject) siblings(v *rules.View) []*rules.Sent {
	return rules.Memo(v, "siblings", func() sentByApplication {
		all, input := sentByApplication{}, v.Input().Objects()
		for i, sent := range input {
			all[sent.Application] = append(all[sent.Application], &input[i])
		}
		return all
	})[s.Sent.Application]
}

// waitsBetween reports whether the installer waits for an object's health before it sends another.
func (in *Install) waitsBetween(earlier, later *rules.Sent) bool {
	return in.isInLaterStep(earlier, later) && in.Sequence.Step(earlier.Step).Waits
}

// isInLaterStep takes the steps of one of Argo CD's waves for one, since it sends them all before it waits.
func (in *Install) isInLaterStep(earlier, later *rules.Sent) bool {
	wave := func(sent *rules.Sent) string {
		number := cmp.Or(sent.Written.Annotation("argocd.argoproj.io/sync-wave"), sent.Written.Annotation("helm.sh/hook-weight"), "0")
		return cmp.Or(in.Sequence.Step(sent.Step).Hook, "Sync") + number
	}
	return earlier.Step < later.Step && (in.Sequence.Step(earlier.Step).Sender != ArgoCD || wave(earlier) != wave(later))
}
