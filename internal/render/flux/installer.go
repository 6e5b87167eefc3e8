// Package flux installs Kustomizations and HelmReleases. It follows kustomize-controller 1.9 and helm-controller 1.6.
// The generator in fluxcd/pkg/kustomize reads and writes the real disk, and fluxcd/pkg/chartutil forgets where each value
// came from, so those two are imitated.
package flux

import (
	"cmp"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

var (
	helmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	resourceSetKind   = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
)

// Installer is Flux.
type Installer struct {
	install.NoFiles
	// ignoreFiles holds the patterns of each tree's .sourceignore files.
	ignoreFiles map[string][]gitignore.Pattern
	// bootstrapDir is the folder that is taken for Flux's own GitRepository, once one is.
	bootstrapDir string
}

// New returns a Flux that has read nothing yet.
func New() *Installer { return &Installer{ignoreFiles: map[string][]gitignore.Pattern{}} }

// reconciler is Flux while it works on one resource.
type reconciler struct {
	*Installer
	env      install.Env
	resource *install.Resource
}

func (*Installer) Name() string { return "Flux" }

func (*Installer) Namespace() string { return bootstrapName }

func (*Installer) Role(kind schema.GroupKind) install.Role {
	isFlux := strings.HasSuffix(kind.Group, ".fluxcd.io")
	switch {
	case kind == helmReleaseKind, kind == kustomizationKind, kind == resourceSetKind:
		return install.Deploys
	case isFlux && strings.HasPrefix(kind.Group, "source."):
		return install.Locates
	case isFlux, kind.Group == resourceSetKind.Group:
		return install.Configures
	}
	return install.Foreign
}

func (*Installer) Declare(resource *install.Resource) install.Declared {
	key, spec := resource.Key, gjson.GetBytes(resource.JSON, "spec")
	declared := install.Declared{Waits: spec.Get("wait").Bool()}
	for _, dependency := range spec.Get("dependsOn").Array() {
		namespace := cmp.Or(dependency.Get("namespace").Str, key.Namespace)
		declared.DependsOn = append(declared.DependsOn, install.NewKey(key.GroupKind, namespace, dependency.Get("name").Str))
	}
	declared.Part.SourceNames = spec.Get("[chart.spec.chart,chartRef.name,path]").Raw
	switch target := spec.Get("targetNamespace").Str; key.GroupKind {
	case helmReleaseKind:
		declared.Waits = declared.Waits || !spec.Get("install.disableWait").Bool()
		declared.Part.Confine(cmp.Or(target, key.Namespace))
	case kustomizationKind:
		declared.AtOnce = true
		declared.Bootstraps = key.Namespace == bootstrapName && key.Name == bootstrapName
		declared.Part.OfFiles = true
		declared.Part.Confine(target, key.Namespace, bootstrapName)
	}
	return declared
}

func (i *Installer) Install(env install.Env, resource *install.Resource) ([]install.Step, error) {
	r := &reconciler{i, env, resource}
	switch resource.Key.GroupKind {
	case helmReleaseKind:
		env.WarnOfStrayFields(resource, helmReleaseFields)
		return r.reconcileHelmRelease()
	case kustomizationKind:
		env.WarnOfStrayFields(resource, kustomizationFields)
		return r.reconcileKustomization()
	}
	const why = "willrun does not render the templates of Flux Operator"
	env.Out.AddUnrendered(finding.Gap{Code: finding.NotRendered, Subject: resource.Identity(), What: resource.Key.String(), Why: why})
	return nil, nil
}

func (i *Installer) Finish(env install.Env) error {
	if i.bootstrapDir != "" {
		env.Out.AddNote("GitRepository %s is not defined here, so the folder %s is taken for it", bootstrapName, i.bootstrapDir)
	}
	*i = *New()
	return nil
}

func (*Installer) Sources(name finding.Object) *install.Sources {
	sources := &install.Sources{
		Advice:    "Commit and push the change, and reconcile:",
		Command:   []string{"flux", "reconcile", strings.ToLower(name.Kind), name.Name, "--with-source"},
		OnCluster: true,
	}
	switch name.Kind {
	case helmReleaseKind.Kind:
		sources.AddPatch = addToPostRenderer
	case kustomizationKind.Kind:
		sources.AddPatch = func(_, patch any) (values.Path, any) { return values.Path{"spec", "patches"}, patch }
	default:
		return nil
	}
	return sources
}

func (*Installer) HasInstalled(object kube.Object) bool {
	return object.GetLabels()[kustomizationKind.Group+"/name"] != ""
}

// HelmReleaseOf returns the HelmRelease that an object's labels name. It has no name if they name none.
func HelmReleaseOf(object kube.Object) finding.Object {
	labels, group := object.GetLabels(), helmReleaseKind.Group
	return finding.Object{Kind: helmReleaseKind.Kind, Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]}
}
