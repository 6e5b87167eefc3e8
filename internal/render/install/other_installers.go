package install

import (
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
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

// The ways to have checked what willrun does not follow.
const (
	CheckTheChart     = "check the chart itself, with `willrun check CHART -f VALUES`"
	CheckTheManifests = "give willrun the manifests that it applies"
)

var otherInstallerKinds = map[schema.GroupKind]otherInstaller{
	{Group: "helm.cattle.io", Kind: "HelmChart"}:                     {"k3s or RKE2", "spec.targetNamespace", CheckTheChart},
	{Group: "helm.cattle.io", Kind: "HelmChartConfig"}:               {"k3s or RKE2", "metadata.namespace", CheckTheChart},
	{Group: "helm.k0sproject.io", Kind: "Chart"}:                     {"k0s", "spec.namespace", CheckTheChart},
	{Group: "helm.fluxcd.io", Kind: "HelmRelease"}:                   {"Flux 1's Helm operator", "spec.targetNamespace", CheckTheChart},
	{Group: "fleet.cattle.io", Kind: "GitRepo"}:                      {"Fleet", "spec.targetNamespace", CheckTheManifests},
	{Group: "fleet.cattle.io", Kind: "Bundle"}:                       {"Fleet", "spec.namespace", CheckTheManifests},
	{Group: "fleet.cattle.io", Kind: "HelmOp"}:                       {"Fleet", "spec.namespace", CheckTheChart},
	{Group: "kappctrl.k14s.io", Kind: "App"}:                         {"kapp-controller", "", CheckTheManifests},
	{Group: "packaging.carvel.dev", Kind: "PackageInstall"}:          {"kapp-controller", "", CheckTheManifests},
	{Group: "helm.crossplane.io", Kind: "Release"}:                   {"Crossplane", "spec.forProvider.namespace", CheckTheChart},
	{Group: "helm.m.crossplane.io", Kind: "Release"}:                 {"Crossplane", "spec.forProvider.namespace", CheckTheChart},
	{Group: "kubernetes.crossplane.io", Kind: "Object"}:              {"Crossplane", "", CheckTheManifests},
	{Group: "kubernetes.m.crossplane.io", Kind: "Object"}:            {"Crossplane", "", CheckTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Provider"}:                   {"Crossplane", "", CheckTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Configuration"}:              {"Crossplane", "", CheckTheManifests},
	{Group: "pkg.crossplane.io", Kind: "Function"}:                   {"Crossplane", "", CheckTheManifests},
	{Group: "config.projectsveltos.io", Kind: "ClusterProfile"}:      {"Sveltos", "", CheckTheManifests},
	{Group: "config.projectsveltos.io", Kind: "Profile"}:             {"Sveltos", "", CheckTheManifests},
	{Group: "operators.coreos.com", Kind: "Subscription"}:            {"OLM", "metadata.namespace", CheckTheManifests},
	{Group: "operators.coreos.com", Kind: "ClusterServiceVersion"}:   {"OLM", "metadata.namespace", CheckTheManifests},
	{Group: "olm.operatorframework.io", Kind: "ClusterExtension"}:    {"OLM", "spec.namespace", CheckTheManifests},
	{Group: "gitops.kluctl.io", Kind: "KluctlDeployment"}:            {"Kluctl", "", "pipe in what `kluctl render --print-all` gives"},
	{Group: "addons.cluster.x-k8s.io", Kind: "HelmChartProxy"}:       {"Cluster API", "spec.namespace", CheckTheChart},
	{Group: "addons.cluster.x-k8s.io", Kind: "ClusterResourceSet"}:   {"Cluster API", "", CheckTheManifests},
	{Group: "apps.open-cluster-management.io", Kind: "Subscription"}: {"Open Cluster Management", "", CheckTheManifests},
	{Group: "work.open-cluster-management.io", Kind: "ManifestWork"}: {"Open Cluster Management", "", CheckTheManifests},
	{Group: "configsync.gke.io", Kind: "RootSync"}:                   {"Config Sync", "", CheckTheManifests},
	{Group: "configsync.gke.io", Kind: "RepoSync"}:                   {"Config Sync", "metadata.namespace", CheckTheManifests},
	{Group: "core.oam.dev", Kind: "Application"}:                     {"KubeVela", "", "pipe in what `vela dry-run` gives"},
	{Group: "packages.glasskube.dev", Kind: "Package"}:               {"Glasskube", "", CheckTheManifests},
	{Group: "packages.glasskube.dev", Kind: "ClusterPackage"}:        {"Glasskube", "", CheckTheManifests},
	{Group: "package-operator.run", Kind: "Package"}:                 {"Package Operator", "metadata.namespace", CheckTheManifests},
	{Group: "package-operator.run", Kind: "ClusterPackage"}:          {"Package Operator", "", CheckTheManifests},
}

// NoteOtherInstaller gives a gap for an object that installs others. The object itself is judged like any.
func (o *Output) NoteOtherInstaller(object *manifest.Object, key Key) {
	other, installs := otherInstallerKinds[key.GroupKind]
	if !installs {
		return
	}
	part := Unseen{Application: o.Part.Application, Through: key}
	if other.namespaceAt != "" {
		part.Confine(gjson.GetBytes(object.JSON, other.namespaceAt).Str)
	}
	// Whether its kind has namespaces is not known here, so it is named as it is written.
	what := "what " + object.String() + " installs"
	why := other.name + " installs it, and willrun does not follow that; " + other.instead
	o.AddUnrenderedPart(part, finding.Gap{Code: finding.NotRendered, Subject: key.Object(), What: what, Why: why})
}
