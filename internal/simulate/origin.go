package simulate

import (
	"cmp"

	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
)

var definitionKind = cluster.KindFor[apiextensionsv1.CustomResourceDefinition]()

// identity is what makes two objects the same one.
type identity struct {
	kind      schema.GroupKind
	namespace string
	name      string
}

func identityOf(object kube.Object) identity {
	return identity{kube.KindOf(object), object.GetNamespace(), object.GetName()}
}

// identify gives an object the namespace that it will be in. A kind that nothing defines keeps the one that it names.
func (s *simulation) identify(written *manifest.Object, defaultNamespace string) identity {
	id := identity{written.GVK.GroupKind(), written.Namespace, written.Name}
	api, known := s.server.API(written.GVK)
	if versions := kube.BuiltInVersions(id.kind); len(versions) > 0 {
		api, known = versions[0].API, true
	}
	if known && api.Namespaced {
		id.namespace = cmp.Or(written.Namespace, defaultNamespace, metav1.NamespaceDefault)
	} else if known {
		id.namespace = ""
	}
	return id
}

// installs returns a test for the objects that a plan brings.
func installs(plan *render.Plan) func(kind schema.GroupKind, namespace, name string) bool {
	brought := map[identity]bool{}
	for _, step := range plan.Steps {
		for _, written := range step.Objects {
			kind := written.GVK.GroupKind()
			// The scope of a kind may not be known yet, so both readings count.
			brought[identity{kind, cmp.Or(written.Namespace, step.Namespace, metav1.NamespaceDefault), written.Name}] = true
			brought[identity{kind, "", written.Name}] = true
		}
	}
	return func(kind schema.GroupKind, namespace, name string) bool {
		return brought[identity{kind, namespace, name}]
	}
}

// origin is an object as the user wrote it. Every finding is attributed to one.
type origin struct {
	written *manifest.Object
	id      identity
}

func (o origin) object() finding.Object {
	name := cmp.Or(o.id.name, gjson.GetBytes(o.written.JSON, "metadata.generateName").Str)
	return finding.Object{Kind: o.id.kind.Kind, Namespace: o.id.namespace, Name: name}
}

// attribute completes findings whose fields are relative to the path prefix.
func (o origin) attribute(stage finding.Stage, prefix string, findings []finding.Finding) []finding.Finding {
	var attributed []finding.Finding
	for _, found := range findings {
		if prefix != "" && found.Field != "" {
			found.Field = prefix + "." + found.Field
		}
		found.Stage, found.Object = stage, o.object()
		found.Location = finding.Location(o.written.Locate(found.Field))
		attributed = append(attributed, found)
	}
	return attributed
}
