package simulate

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render"
)

// Target is what an installer can learn about the cluster.
func Target(c *cluster.Cluster) render.Target {
	return render.Target{
		KubeVersion: fmt.Sprintf("v%d.%d.%d", c.Version.Major(), c.Version.Minor(), c.Version.Patch()),
		APIVersions: c.APIVersions(),
		Installed:   func(release render.Release) bool { return len(releasedObjects(c, release)) > 0 },
		Listed: func(apiVersion, kind, namespace string) bool {
			return c.Unlisted(schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), namespace) == ""
		},
		Lookup: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return lookup(c, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
		},
	}
}

func lookup(c *cluster.Cluster, kind schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	if api, served := c.API(kind); served && !api.Namespaced {
		namespace = ""
	}
	if name != "" {
		if object := c.Get(kind.GroupKind(), namespace, name); object != nil {
			return contentOf(object)
		}
		return map[string]any{}, nil
	}
	items := []any{}
	for _, object := range c.List(kind.GroupKind(), namespace) {
		content, err := contentOf(object)
		if err != nil {
			return nil, err
		}
		items = append(items, content)
	}
	return map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "items": items}, nil
}

func contentOf(object kube.Object) (map[string]any, error) {
	converted, err := kube.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	return converted.Object, nil
}
