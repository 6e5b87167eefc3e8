// Package flux installs Kustomizations and HelmReleases, and Flux Operator's FluxInstances and ResourceSets.
// It follows kustomize-controller 1.9 and helm-controller 1.6.
package flux

import (
	"cmp"
	"maps"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/render/values"
)

var (
	helmReleaseKind   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	kustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	resourceSetKind   = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
	instanceKind      = schema.GroupKind{Group: resourceSetKind.Group, Kind: "FluxInstance"}
	definitionKind    = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: install.CRDKind}
)

// Installer is Flux.
type Installer struct {
	install.NoFiles
	// ignoreFiles holds the patterns of the .sourceignore files, by tree and by folder in it.
	ignoreFiles map[[2]string][]gitignore.Pattern
	// running are the controllers that the cluster has, or nil, and fromInstance those of a FluxInstance, by name.
	running      map[install.Key]*controller
	fromInstance map[string]*controller
	exists       map[install.Key]bool
	// dropped is what has left each resource's source.
	dropped map[install.Key][]install.Key
	// scratch is where Flux's generator reads a kustomization.
	scratch *source.Tree
	// bootstrapDir is the folder that is taken for Flux's own GitRepository, once one is.
	bootstrapDir string
}

// New returns a Flux that has read nothing yet.
func New() *Installer {
	return &Installer{
		ignoreFiles: map[[2]string][]gitignore.Pattern{}, running: map[install.Key]*controller{},
		exists: map[install.Key]bool{}, dropped: map[install.Key][]install.Key{},
	}
}

// reconciler is Flux while it works on one resource.
type reconciler struct {
	*Installer
	env        install.Env
	resource   *install.Resource
	controller *controller
}

func (*Installer) Name() string { return "Flux" }

func (*Installer) Namespace() string { return bootstrapName }

func (*Installer) Role(kind schema.GroupKind) install.Role {
	isFlux := strings.HasSuffix(kind.Group, ".fluxcd.io")
	switch {
	case kind == helmReleaseKind, kind == kustomizationKind, kind == resourceSetKind, kind == instanceKind:
		return install.Deploys
	case isFlux && strings.HasPrefix(kind.Group, "source."):
		return install.Locates
	case isFlux, kind.Group == resourceSetKind.Group:
		return install.Configures
	}
	return install.Foreign
}

func (i *Installer) Declare(resource *install.Resource) install.Declared {
	key, spec := resource.Key, gjson.GetBytes(resource.JSON, "spec")
	declared := install.Declared{Waits: spec.Get("wait").Bool()}
	for _, dependency := range spec.Get("dependsOn").Array() {
		kind := key.GroupKind
		if kind == resourceSetKind {
			kind = schema.FromAPIVersionAndKind(dependency.Get("apiVersion").Str, dependency.Get("kind").Str).GroupKind()
		}
		if namespace := cmp.Or(dependency.Get("namespace").Str, key.Namespace); i.Role(kind) == install.Deploys {
			declared.DependsOn = append(declared.DependsOn, install.NewKey(kind, namespace, dependency.Get("name").Str))
		}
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
		if !declared.Waits {
			declared.Checks = namedKeys(spec.Get("healthChecks"), "")
		}
	case instanceKind:
		declared.Waits, declared.Bootstraps = false, true
	}
	return declared
}

func (i *Installer) Install(env install.Env, resource *install.Resource) ([]install.Step, error) {
	r := &reconciler{Installer: i, env: env, resource: resource}
	if resource.Key.GroupKind == instanceKind {
		return r.reconcileInstance()
	}
	r.controller = r.findController()
	if !env.Files.Surveying() {
		r.checkFields(resource)
		r.reportUnmodelled(resource.Object, resource.Key)
		r.checkWatched()
		r.checkDependencies()
	}
	switch resource.Key.GroupKind {
	case helmReleaseKind:
		return r.reconcileHelmRelease()
	case kustomizationKind:
		return r.reconcileKustomization()
	}
	return r.reconcileResourceSet()
}

func (i *Installer) Rehearse(env install.Env, resource *install.Resource) bool {
	if resource.Key.GroupKind != helmReleaseKind {
		return false
	}
	own := *i
	own.running, own.exists = maps.Clone(i.running), maps.Clone(i.exists)
	r := &reconciler{Installer: &own, env: env, resource: resource}
	r.controller = r.findController()
	_, _ = r.reconcileHelmRelease() // Install meets the same fault.
	return true
}

func (i *Installer) Finish(env install.Env) error {
	if i.bootstrapDir != "" {
		env.Out.AddNote("GitRepository %s is not defined here, so the folder %s is taken for it", bootstrapName, i.bootstrapDir)
	}
	i.finalize(env)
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
