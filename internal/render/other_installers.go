package render

import (
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

// otherInstaller is a controller that installs what one of its objects names, and that willrun does not follow.
type otherInstaller struct {
	name string
	// namespaceAt is the field that says where it installs, if one does.
	namespaceAt string
	// instead says how to have that checked.
	instead string
}

const (
	checkTheChart     = "check the chart itself, with `willrun check CHART -f VALUES`"
	checkTheManifests = "give willrun the manifests that it applies"
)

var otherInstallerKinds = map[schema.GroupKind]otherInstaller{
	{Group: "helm.cattle.io", Kind: "HelmChart"}:                     {"k3s or RKE2", "spec.targetNamespace", checkTheChart},
	{Group: "helm.cattle.io", Kind: "HelmChartConfig"}:               {"k3s or RKE2", "metadata.namespace", checkTheChart},
	{Group: "helm.k0sproject.io", Kind: "Chart"}:                     {"k0s", "spec.namespace", checkTheChart},
	{Group: "helm.fluxcd.io", Kind: "HelmRelease"}:                   {"Flux 1's Helm operator", "spec.targetNamespace", checkTheChart},
	{Group: "fleet.cattle.io", Kind: "GitRepo"}:                      {"Fleet", "spec.targetNamespace", checkTheManifests},
	{Group: "fleet.cattle.io", Kind: "Bundle"}:                       {"Fleet", "spec.namespace", checkTheManifests},
	{Group: "fleet.cattle.io", Kind: "HelmOp"}:                       {"Fleet", "spec.namespace", checkTheChart},
	{Group: "kappctrl.k14s.io", Kind: "App"}:                         {"kapp-controller", "", checkTheManifests},
	{Group: "packaging.carvel.dev", Kind: "PackageInstall"}:          {"kapp-controller", "", checkTheManifests},
	{Group: "helm.crossplane.io", Kind: "Release"}:                   {"Crossplane", "spec.forProvider.namespace", checkTheChart},
	{Group: "helm.m.crossplane.io", Kind: "Release"}:                 {"Crossplane", "spec.forProvider.namespace", checkTheChart},
	{Group: "kubernetes.crossplane.io", Kind: "Object"}:              {"Crossplane", "", checkTheManifests},
	{Group: "kubernetes.m.crossplane.io", Kind: "Object"}:            {"Crossplane", "", checkTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Provider"}:                   {"Crossplane", "", checkTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Configuration"}:              {"Crossplane", "", checkTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Function"}:                   {"Crossplane", "", checkTheManifests},
	{Group: "config.projectsveltos.io", Kind: "ClusterProfile"}:      {"Sveltos", "", checkTheManifests},
	{Group: "config.projectsveltos.io", Kind: "Profile"}:             {"Sveltos", "", checkTheManifests},
	{Group: "operators.coreos.com", Kind: "Subscription"}:            {"OLM", "metadata.namespace", checkTheManifests},
	{Group: "operators.coreos.com", Kind: "ClusterServiceVersion"}:   {"OLM", "metadata.namespace", checkTheManifests},
	{Group: "olm.operatorframework.io", Kind: "ClusterExtension"}:    {"OLM", "spec.namespace", checkTheManifests},
	{Group: "gitops.kluctl.io", Kind: "KluctlDeployment"}:            {"Kluctl", "", "pipe in what `kluctl render --print-all` gives"},
	{Group: "addons.cluster.x-k8s.io", Kind: "HelmChartProxy"}:       {"Cluster API", "spec.namespace", checkTheChart},
	{Group: "addons.cluster.x-k8s.io", Kind: "ClusterResourceSet"}:   {"Cluster API", "", checkTheManifests},
	{Group: "apps.open-cluster-management.io", Kind: "Subscription"}: {"Open Cluster Management", "", checkTheManifests},
	{Group: "work.open-cluster-management.io", Kind: "ManifestWork"}: {"Open Cluster Management", "", checkTheManifests},
	{Group: "configsync.gke.io", Kind: "RootSync"}:                   {"Config Sync", "", checkTheManifests},
	{Group: "configsync.gke.io", Kind: "RepoSync"}:                   {"Config Sync", "metadata.namespace", checkTheManifests},
	{Group: "core.oam.dev", Kind: "Application"}:                     {"KubeVela", "", "pipe in what `vela dry-run` gives"},
	{Group: "packages.glasskube.dev", Kind: "Package"}:               {"Glasskube", "", checkTheManifests},
	{Group: "packages.glasskube.dev", Kind: "ClusterPackage"}:        {"Glasskube", "", checkTheManifests},
	{Group: "package-operator.run", Kind: "Package"}:                 {"Package Operator", "metadata.namespace", checkTheManifests},
	{Group: "package-operator.run", Kind: "ClusterPackage"}:          {"Package Operator", "", checkTheManifests},
}

// noteOtherInstaller gives a gap for an object that installs others. The object itself is judged like any.
func (r *renderer) noteOtherInstaller(object *manifest.Object, key objectKey) {
	other, installs := otherInstallerKinds[key.GroupKind]
	if !installs {
		return
	}
	part := Unseen{application: r.part.application, through: key}
	if other.namespaceAt != "" {
		part.confine(gjson.GetBytes(object.JSON, other.namespaceAt).Str)
	}
	// Whether its kind has namespaces is not known here, so it is named as it is written.
	what := "what " + object.String() + " installs"
	r.addGapFor(part, what, other.name+" installs it, and willrun does not follow that; "+other.instead)
}
