package install

import (
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/willrun/willrun/internal/finding"
)

// Target is what an installer can learn about the cluster.
type Target struct {
	// KubeVersion is such as "v1.34.3".
	KubeVersion string
	// APIVersions holds both "group/version" and "group/version/Kind", as Helm lists them.
	APIVersions []string
	// HandWritten means that the cluster is described by hand. It is taken as complete, but seldom has an installer's CRDs.
	HandWritten bool
	// Scope is Namespaced or Cluster for a kind that is served, and else "". It may be nil.
	Scope func(apiVersion, kind string) apiextensionsv1.ResourceScope
	// Lookup serves Helm's lookup function, and may be nil. The name "" asks for a list. What is not found is an empty map.
	Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// Unserved returns the gap of a lookup to which the installer would get another answer, or nil. It may be nil.
	Unserved func(apiVersion, kind, namespace, name string) *finding.Gap
	// Read is Lookup for what Argo CD and Flux read themselves. If it is nil, Lookup serves them too.
	Read func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// Listed reports whether Lookup sees every object of a kind in a namespace. If it is nil, Lookup does.
	Listed func(apiVersion, kind, namespace string) bool
	// Installed reports whether a release exists, which makes its install an upgrade. It may be nil.
	Installed func(Release) bool
	// NextRevision returns the revision that an installed release's upgrade will have. It may be nil.
	NextRevision func(Release) int
	// LastMethod is ServerSide or HelmPatch, as an installed release was last applied, or HelmAuto if that is not known. It may be nil.
	LastMethod func(Release) Method
	// StoredValues returns the values that an installed release was last given. It may be nil.
	StoredValues func(Release) map[string]any
	// ChartOfRelease compares an installed release's chart with another. It may be nil.
	ChartOfRelease func(Release, *chartv2.Chart) ChartComparison
	// Place says which of Argo CD's destinations the cluster is. It may be nil.
	Place func() Place
}

// ChartComparison has the name and version of an installed chart, and whether it is known to differ from another.
type ChartComparison struct {
	Name, Version string
	Differs       bool
}
