package simulate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

// actFor makes the objects that the cluster awaits those which unrendered parts of the input may bring to one application.
func (s *simulation) actFor(application string) {
	if len(s.plan.Unseen) == 0 {
		return
	}
	s.cluster.Awaited = func(kind schema.GroupKind, namespace, name string) string {
		return s.plan.MayBring(application, kind, namespace, name)
	}
}

// actForSenderOf is actFor with the application that sends an object. What an operator makes has none.
func (s *simulation) actForSenderOf(written *manifest.Object) {
	if s.senders == nil {
		s.senders = map[*manifest.Object]string{}
		for _, step := range s.plan.Steps {
			for _, object := range step.Objects {
				s.senders[object] = step.Application
			}
		}
	}
	s.actFor(s.senders[written])
}
