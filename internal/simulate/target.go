package simulate

import (
	"cmp"
	"fmt"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// targetOf is what an installer can learn about the cluster. What it asks in vain is added to the gaps of the surroundings.
func targetOf(c *cluster.Cluster, around *surroundings.Surroundings) install.Target {
	return install.Target{
		KubeVersion:  cmp.Or(c.GitVersion, fmt.Sprintf("v%d.%d.%d", c.Version.Major(), c.Version.Minor(), c.Version.Patch())),
		APIVersions:  c.APIVersions(),
		Installed:    func(release install.Release) bool { return isInstalled(c, release) },
		StoredValues: func(release install.Release) map[string]any { return storedValues(c, around, release) },
		NextRevision: func(release install.Release) int {
			return helmstore.NextRevision(helmstore.History(c, release.Namespace, release.Name))
		},
		ChartOfRelease: func(release install.Release, other *chartv2.Chart) install.ChartComparison {
			current, _ := currentRevision(c, release) // checkRelease reports a record that cannot be read.
			if current == nil || current.Fingerprint == nil {
				return install.ChartComparison{}
			}
			differs := current.Fingerprint.Differs(helmstore.FingerprintOf(other))
			return install.ChartComparison{Name: current.Chart, Version: current.ChartVersion, Differs: differs}
		},
		LastMethod:  func(release install.Release) install.Method { return lastMethod(c, release) },
		HandWritten: c.HandWritten,
		Scope: func(apiVersion, kind string) apiextensionsv1.ResourceScope {
			if api, served := c.API(schema.FromAPIVersionAndKind(apiVersion, kind)); !served {
				return ""
			} else if api.Namespaced {
				return apiextensionsv1.NamespaceScoped
			}
			return apiextensionsv1.ClusterScoped
		},
		Listed: func(apiVersion, kind, namespace string) bool {
			return c.Unlisted(schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind(), namespace) == ""
		},
		Lookup: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return lookup(c, around, byTemplate, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
		},
		Unserved: func(apiVersion, kind, namespace, name string) *finding.Gap {
			return unserved(c, byTemplate, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
		},
		Read: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return lookup(c, around, byInstaller, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
		},
	}
}

func lastMethod(c *cluster.Cluster, release install.Release) install.Method {
	latest, _ := helmstore.Latest(c, release.Namespace, release.Name) // checkRelease reports a record that cannot be read.
	switch {
	case latest == nil || latest.ApplyMethod == "":
		return install.HelmAuto
	case latest.ApplyMethod == helmstore.ServerSide:
		return install.ServerSide
	}
	return install.HelmPatch
}
