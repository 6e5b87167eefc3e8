package simulate

import (
	"cmp"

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
	api, known := s.server.API(written.GVK)
	if versions := kube.BuiltInVersions(id.GroupKind); len(versions) > 0 {
		api, known = versions[0].API, true
	}
	if known && api.Namespaced {
		id.Namespace = cmp.Or(written.Namespace, defaultNamespace, metav1.NamespaceDefault)
	} else if known {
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

// input lists the plan's objects for the rules. It is made anew each time, since a step may define the scope of a kind.
func (s *Simulation) input() (objects []rules.Sent) {
	for i, step := range s.plan.Steps {
		for _, written := range step.Objects {
			objects = append(objects, rules.Sent{
				Origin: s.originOf(written, step.Namespace), Step: i, IsHook: step.Hook != "", Application: step.Application,
				IsAwaited: step.Wait,
			})
		}
	}
	return objects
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
