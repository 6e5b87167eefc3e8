package simulate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/scrub"
)

// followGatekeeper returns an engine that has the cluster's Gatekeeper objects, now and as they change.
func followGatekeeper(c *cluster.Cluster, scrubber *scrub.Scrubber) *gatekeeper.Engine {
	engine := gatekeeper.New(gatekeeper.Cluster{
		Scrubber:  scrubber,
		Installed: slices.ContainsFunc(c.Discovered, func(api kube.API) bool { return api.Group == gatekeeper.TemplateGroup }),
		Namespace: func(name string) *corev1.Namespace { return cluster.Get[corev1.Namespace](c, "", name) },
		List: func(kind schema.GroupKind) ([]*unstructured.Unstructured, bool) {
			var objects []*unstructured.Unstructured
			for _, object := range c.List(kind, "") {
				content, err := kube.ToUnstructured(object)
				if err != nil {
					return nil, false
				}
				objects = append(objects, content)
			}
			return objects, c.Unlisted(kind, "") == ""
		},
	})
	follow := func(old, current kube.Object) {
		if object, ok := current.(*unstructured.Unstructured); ok && gatekeeper.Owns(kube.KindOf(object)) {
			engine.Put(object)
			serveConstraints(c, object)
		} else if object, ok := old.(*unstructured.Unstructured); ok && current == nil && gatekeeper.Owns(kube.KindOf(object)) {
			engine.Delete(object)
		}
	}
	for _, kind := range c.Kinds() {
		if gatekeeper.Owns(kind) {
			for _, object := range c.List(kind, "") {
				follow(nil, object)
			}
		}
	}
	c.Watch(follow)
	return engine
}

// serveConstraints adds the CRD that Gatekeeper generates for a template. The engine reports a broken template.
func serveConstraints(c *cluster.Cluster, object *unstructured.Unstructured) {
	if object.GroupVersionKind().Group != gatekeeper.TemplateGroup {
		return
	}
	if definition, err := gatekeeper.ConstraintCRD(object); err == nil {
		definition.SetGroupVersionKind(kube.BuiltInVersions(definitionKind)[0].GroupVersionKind)
		kube.Scheme.Default(definition)
		c.Put(definition)
	}
}

// gatekeeperAPI gives one of Gatekeeper's own kinds, where a snapshot shows that Gatekeeper runs and lacks its CRDs.
func gatekeeperAPI(c *cluster.Cluster, kind schema.GroupVersionKind) (kube.API, bool) {
	implied := gatekeeper.Owns(kind.GroupKind()) && kind.Group != gatekeeper.ConstraintGroup && c.Discovered == nil &&
		c.Definition(kind.GroupKind()) == nil && slices.ContainsFunc(c.Kinds(), gatekeeper.Owns)
	return kube.API{GroupVersionKind: kind, Resource: strings.ToLower(kind.Kind) + "s", Namespaced: kind.Kind == "Config"}, implied
}
