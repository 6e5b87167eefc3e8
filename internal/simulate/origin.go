package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/rules"
)

var definitionKind = cluster.KindFor[apiextensionsv1.CustomResourceDefinition]()

var podKind = cluster.KindFor[corev1.Pod]()

// originOf gives an object the namespace that it will be in. A kind that nothing defines keeps the one that it names.
func (s *Simulation) originOf(written *manifest.Object, defaultNamespace string) rules.Origin {
	id := cluster.ID{GroupKind: written.GVK.GroupKind(), Namespace: written.Namespace, Name: written.Name}
	if scope := s.scopeOf(written.GVK); scope.known && scope.namespaced {
		id.Namespace = cmp.Or(written.Namespace, defaultNamespace, metav1.NamespaceDefault)
	} else if scope.known {
		id.Namespace = ""
	}
	return rules.Origin{Written: written, ID: id}
}

// installs returns a test for the objects that a plan brings.
func installs(plan *render.Plan) func(kind schema.GroupKind, namespace, name string) bool {
	brought := map[cluster.ID]bool{}
	for _, step := range plan.Steps {
		for _, written := range step.Objects {
			kind := written.GVK.GroupKind()
			// The scope of a kind may not be known yet, so both readings count.
			for _, namespace := range []string{"", cmp.Or(written.Namespace, step.Namespace, metav1.NamespaceDefault)} {
				brought[cluster.ID{GroupKind: kind, Namespace: namespace, Name: written.Name}] = true
			}
		}
	}
	return func(kind schema.GroupKind, namespace, name string) bool {
		return brought[cluster.ID{GroupKind: kind, Namespace: namespace, Name: name}]
	}
}

// listedInput is the plan's objects, with the scope that each custom kind among them was taken to have.
type listedInput struct {
	objects []rules.Sent
	custom  map[schema.GroupVersionKind]scope
	// revision is that of the cluster when they were last known to be right.
	revision int
}

// input lists the plan's objects for the rules, which must not change the list. It is made anew once a step has changed
// what is known of the scope of a kind.
func (s *Simulation) input() []rules.Sent {
	if s.listed.custom == nil || s.listed.revision != s.cluster.Revision() && s.scopesChanged() {
		s.listed = s.listInput()
	}
	s.listed.revision = s.cluster.Revision()
	return s.listed.objects
}

func (s *Simulation) scopesChanged() bool {
	for kind, known := range s.listed.custom {
		if s.scopeOf(kind) != known {
			return true
		}
	}
	return false
}

type scope struct{ known, namespaced bool }

func (s *Simulation) scopeOf(kind schema.GroupVersionKind) scope {
	if versions := kube.BuiltInVersions(kind.GroupKind()); len(versions) > 0 {
		return scope{true, versions[0].Namespaced}
	}
	api, known := s.server.API(kind)
	return scope{known, api.Namespaced}
}

func (s *Simulation) listInput() listedInput {
	listed := listedInput{custom: map[schema.GroupVersionKind]scope{}}
	for i, step := range s.plan.Steps {
		for _, written := range step.Objects {
			if _, seen := listed.custom[written.GVK]; !seen && len(kube.BuiltInVersions(written.GVK.GroupKind())) == 0 {
				listed.custom[written.GVK] = s.scopeOf(written.GVK)
			}
			listed.objects = append(listed.objects, rules.Sent{
				Origin: s.originOf(written, step.Namespace), Step: i, IsHook: step.Hook != "", Application: step.Application,
				IsAwaited: step.Wait,
			})
		}
	}
	listed.objects = slices.Clip(listed.objects)
	return listed
}

// actFor makes the objects that the cluster awaits those which unrendered parts of the input may bring to one application.
func (s *Simulation) actFor(application string) {
	if len(s.plan.Unseen) == 0 {
		return
	}
	s.cluster.Awaited = func(kind schema.GroupKind, namespace, name string) string {
		return s.plan.MayBring(application, kind, namespace, name)
	}
}

// sendersOf gives the application of each object of a plan. What an operator makes has none.
func sendersOf(plan *render.Plan) map[*manifest.Object]string {
	senders := map[*manifest.Object]string{}
	for _, step := range plan.Steps {
		for _, object := range step.Objects {
			senders[object] = step.Application
		}
	}
	return senders
}
