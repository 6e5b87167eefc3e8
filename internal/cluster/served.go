package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/kube"
)

// Definition returns the CRD of a kind, or nil.
func (c *Cluster) Definition(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	if api, served := c.discovered(kind); served && !kube.IsBuiltInGroup(kind.Group) {
		Get[apiextensionsv1.CustomResourceDefinition](c, "", api.Resource+"."+api.Group)
	}
	return c.heldDefinition(kind)
}

// heldDefinitions spares a live cluster's CRDs, which are large, from being listed.
func (c *Cluster) heldDefinitions() (definitions []*apiextensionsv1.CustomResourceDefinition) {
	for _, object := range c.held(KindFor[apiextensionsv1.CustomResourceDefinition](), "") {
		if definition, typed := object.(*apiextensionsv1.CustomResourceDefinition); typed {
			definitions = append(definitions, definition)
		}
	}
	return definitions
}

func (c *Cluster) heldDefinition(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, definition := range c.heldDefinitions() {
		if definition.Spec.Group == kind.Group && definition.Spec.Names.Kind == kind.Kind {
			return definition
		}
	}
	return nil
}

// API returns how the cluster serves a kind, if it is known to.
func (c *Cluster) API(kind schema.GroupVersionKind) (kube.API, bool) {
	if builtIn, found := kube.LookupBuiltIn(kind); found && c.Discovered == nil {
		// An object of an optional kind shows that it was switched on.
		optional := !c.servesByDefault(kind.GroupKind()) && c.Has(kind.GroupKind())
		return builtIn.API, builtIn.ExistsIn(c.Version) && (builtIn.OnByDefault() || optional)
	}
	candidates := c.Discovered
	if !kube.IsBuiltInGroup(kind.Group) {
		if definition := c.heldDefinition(kind.GroupKind()); definition != nil {
			candidates = definedAPIs(definition)
		} else if candidates == nil {
			candidates = c.impliedAPIs(kind.GroupKind())
		}
	}
	for _, api := range candidates {
		if api.GroupVersionKind == kind {
			return api, true
		}
	}
	return kube.API{}, false
}

func (c *Cluster) servesByDefault(kind schema.GroupKind) bool {
	return slices.ContainsFunc(kube.BuiltInVersions(kind), func(api kube.BuiltIn) bool {
		return api.ExistsIn(c.Version) && api.OnByDefault()
	})
}

// APIs returns everything that the cluster is known to serve, in order.
func (c *Cluster) APIs() []kube.API {
	candidates := slices.Concat(c.Discovered, kube.DefaultAPIs(c.Version))
	for _, definition := range c.heldDefinitions() {
		candidates = append(candidates, definedAPIs(definition)...)
	}
	for _, kind := range c.Kinds() {
		for _, builtIn := range kube.BuiltInVersions(kind) {
			candidates = append(candidates, builtIn.API)
		}
		if !kube.IsBuiltInGroup(kind.Group) {
			candidates = append(candidates, c.impliedAPIs(kind)...)
		}
	}
	served := map[string]kube.API{}
	for _, candidate := range candidates {
		if api, found := c.API(candidate.GroupVersionKind); found {
			served[api.String()] = api
		}
	}
	var apis []kube.API
	for _, name := range slices.Sorted(maps.Keys(served)) {
		apis = append(apis, served[name])
	}
	return apis
}

// APIVersions lists what is served as Helm's capabilities do: each GROUP/VERSION, and GROUP/VERSION/KIND.
func (c *Cluster) APIVersions() []string {
	var names []string
	for _, api := range c.APIs() {
		groupVersion := api.GroupVersion().String()
		names = append(names, groupVersion, groupVersion+"/"+api.Kind)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func definedAPIs(definition *apiextensionsv1.CustomResourceDefinition) []kube.API {
	var apis []kube.API
	kind := schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}
	for _, version := range definition.Spec.Versions {
		if version.Served {
			apis = append(apis, kube.API{
				GroupVersionKind: kind.WithVersion(version.Name),
				Resource:         definition.Spec.Names.Plural,
				Namespaced:       definition.Spec.Scope == apiextensionsv1.NamespaceScoped,
			})
		}
	}
	return apis
}

// impliedAPIs are those of a custom kind whose objects the cluster holds without their CRD.
func (c *Cluster) impliedAPIs(kind schema.GroupKind) []kube.API {
	var apis []kube.API
	for _, object := range c.held(kind, "") {
		versioned := object.GetObjectKind().GroupVersionKind()
		plural, _ := meta.UnsafeGuessKindToResource(versioned)
		api := kube.API{GroupVersionKind: versioned, Resource: plural.Resource, Namespaced: object.GetNamespace() != ""}
		if !slices.Contains(apis, api) {
			apis = append(apis, api)
		}
	}
	return apis
}

// SupposeVersion takes the cluster to run another release. A live one then serves that release's built-in kinds.
func (c *Cluster) SupposeVersion(release *version.Version) {
	if c.Discovered != nil && release.Minor() != c.Version.Minor() {
		served := slices.DeleteFunc(slices.Clone(c.Discovered), func(api kube.API) bool {
			builtIn, known := kube.LookupBuiltIn(api.GroupVersionKind)
			return known && !builtIn.ExistsIn(release)
		})
		c.Discovered = append(served, kube.DefaultAPIs(release)...)
	}
	suffix := vendorSuffix.FindString(c.GitVersion)
	if c.Version, c.GitVersion = release, ""; suffix != "" {
		c.GitVersion = fmt.Sprintf("v%d.%d.%d%s", release.Major(), release.Minor(), release.Patch(), suffix)
	}
}

// vendorSuffix matches what a provider adds to every release's version.
var vendorSuffix = regexp.MustCompile(`-(eks|gke)\b.*`)
