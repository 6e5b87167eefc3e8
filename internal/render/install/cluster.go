package install

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

// Cluster is the target as the steps so far leave it.
type Cluster struct {
	// Target's API versions grow with the CRDs of each step.
	Target Target
	// Planned holds the objects of the steps so far, for installers that read them.
	Planned map[Key]*manifest.Object
}

// NewCluster returns the target before any step.
func NewCluster(target Target) *Cluster {
	target.APIVersions = slices.Clone(target.APIVersions)
	return &Cluster{Target: target, Planned: map[Key]*manifest.Object{}}
}

// ServedVersion returns an apiVersion at which the cluster, or a CRD of the steps so far, serves a kind, or "".
func (c *Cluster) ServedVersion(kind schema.GroupKind) string {
	if kind.Group == "" {
		return "v1"
	}
	for _, served := range c.Target.APIVersions {
		if apiVersion, found := strings.CutSuffix(served, "/"+kind.Kind); found && strings.HasPrefix(served, kind.Group+"/") {
			return apiVersion
		}
	}
	return ""
}

// Find returns an object as the steps so far or else the cluster have it, or nil.
func (c *Cluster) Find(key Key) *manifest.Object {
	if object := c.Planned[key]; object != nil || key.Name == "" {
		return object
	}
	objects := c.lookUp(key)
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// lookUp asks the cluster for one object, or with no name for all in a namespace. What it cannot tell is left out.
func (c *Cluster) lookUp(key Key) []*manifest.Object {
	apiVersion := c.ServedVersion(key.GroupKind)
	if apiVersion == "" || c.Target.Lookup == nil {
		return nil
	}
	read := c.Target.Read
	if read == nil {
		read = c.Target.Lookup
	}
	answer, _ := read(apiVersion, key.Kind, key.Namespace, key.Name)
	items := []any{answer}
	if key.Name == "" {
		items, _ = answer["items"].([]any)
	}
	var objects []*manifest.Object
	for _, item := range items {
		content, _ := item.(map[string]any)
		if object, err := manifest.FromContent(content, manifest.Source{}); err == nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// All returns the objects of a kind in a namespace, from the steps so far and the cluster, by name.
func (c *Cluster) All(kind schema.GroupKind, namespace string) []*manifest.Object {
	objects := slices.DeleteFunc(c.lookUp(Key{GroupKind: kind, Namespace: namespace}), func(object *manifest.Object) bool {
		return c.Planned[Key{kind, namespace, object.Name}] != nil
	})
	for key, object := range c.Planned {
		if key.GroupKind == kind && key.Namespace == namespace {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b *manifest.Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects
}

// Has reports whether an object exists, or for a key with no name, whether its kind is served.
func (c *Cluster) Has(key Key) bool {
	if key.Name == "" {
		return c.ServedVersion(key.GroupKind) != ""
	}
	return c.Find(key) != nil
}

// Lists reports whether every object of a kind in a namespace can be seen.
func (c *Cluster) Lists(apiVersion, kind, namespace string) bool {
	return c.Target.Listed == nil || c.Target.Listed(apiVersion, kind, namespace)
}
