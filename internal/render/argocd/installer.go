// Package argocd installs Applications and ApplicationSets. It follows Argo CD's reposerver/repository and
// gitops-engine/pkg/sync, at 3.5, whose module cannot be imported without replace lines.
package argocd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/render/values"
)

var (
	applicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	applicationSetKind = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	appProjectKind     = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}
)

// Installer is Argo CD.
type Installer struct {
	install.NoFiles
	// destination is the --destination flag.
	destination  string
	destinations destinations
	memory       *memory
}

// New returns an Argo CD that deploys to the named destination, or with "", to the one that it finds to be the checked cluster.
func New(destination string) *Installer {
	return &Installer{destination: destination, memory: newMemory(map[install.Key]lateObject{})}
}

// controller is Argo CD during one call.
type controller struct {
	env          install.Env
	destination  string
	destinations *destinations
	memory       *memory
}

func (*Installer) Name() string { return "Argo CD" }

func (*Installer) Namespace() string { return "argocd" }

func (*Installer) Role(kind schema.GroupKind) install.Role {
	switch kind {
	case applicationKind, applicationSetKind:
		return install.Deploys
	case appProjectKind:
		return install.Configures
	}
	return install.Foreign
}

func (i *Installer) Declare(resource *install.Resource) (declared install.Declared) {
	spec := gjson.GetBytes(resource.JSON, "spec")
	switch {
	case resource.Key.GroupKind == applicationKind:
		declared.WaveOf = func(delivered *manifest.Object) int { return waveOf(delivered.Annotation) }
	case spec.Get("templatePatch").Exists():
		return declared
	default:
		spec = spec.Get("template.spec")
	}
	sources := spec.Get("[source,sources,sourceHydrator.drySource].@flatten").Array()
	declared.Part.OfFiles = slices.ContainsFunc(sources, func(source gjson.Result) bool { return source.Get("path").Exists() })
	for _, source := range sources {
		declared.Part.SourceNames += source.Get("chart").Str + " " + source.Get("path").Str + " "
	}
	// Argo CD wants a namespace, and files that all name their own are commonly given the default one.
	if namespace := spec.Get("destination.namespace").Str; !declared.Part.OfFiles || namespace != "default" {
		declared.Part.Confine(namespace, resource.Key.Namespace, i.Namespace())
	}
	return declared
}

func (i *Installer) Install(env install.Env, resource *install.Resource) ([]install.Step, error) {
	c := controller{env, i.destination, &i.destinations, i.memory}
	if resource.Key.GroupKind == applicationSetKind {
		steps, err := c.expandApplicationSet(resource)
		// Another resource may deliver the Secret of the cluster that the set is for.
		resource.Empty = len(resource.Generated) == 0
		return steps, err
	}
	env.WarnOfStrayFields(resource, applicationFields)
	steps, err := c.syncApplication(resource)
	const advice = "Add CreateNamespace=true to the Application's syncOptions, for its destination's namespace."
	for i := range steps {
		steps[i].NamespaceAdvice = advice + install.OtherNamespaces
	}
	return steps, err
}

func (i *Installer) Rehearse(env install.Env, resource *install.Resource) bool {
	return resource.Key.GroupKind == applicationKind && i.destinations.last != nil && i.destinations.last.rehearse(env, resource)
}

func (i *Installer) Finish(env install.Env) error {
	ended := i.destinations
	learnt := !env.Files.Surveying() && i.memory.learnLate(env)
	i.destinations, i.memory = destinations{routed: ended.routed}, newMemory(i.memory.late)
	switch {
	case env.Files.Surveying():
		if slices.Contains(ended.met, appset.InClusterName) {
			i.destinations.chosen = appset.InClusterName
		}
		return nil
	case learnt, ended.routed && ended.guessed:
		// A chart has delivered a project, or the first Application that names a cluster, after others went without that.
		return install.ErrRenderAgain
	case i.destination == "" || ended.used || len(env.Out.Unseen) > 0:
		return nil
	case len(ended.met) == 0:
		return fmt.Errorf("--destination %s: no input is an Argo CD Application", source.Redact(i.destination))
	}
	return fmt.Errorf("--destination %s: the Applications go to %s", source.Redact(i.destination), strings.Join(ended.met, ", "))
}

func (*Installer) Sources(name finding.Object) *install.Sources {
	switch name.Kind {
	case applicationKind.Kind:
		return &install.Sources{
			Advice:  "Commit and push the change (or apply the Application, if nothing syncs it), and sync:",
			Command: []string{"argocd", "app", "sync", name.Name},
		}
	case applicationSetKind.Kind:
		return &install.Sources{Generates: applicationKind.Kind, Template: values.Path{"spec", "template"}}
	}
	return nil
}

func (*Installer) HasInstalled(object kube.Object) bool {
	return object.GetLabels()["argocd.argoproj.io/instance"] != "" || object.GetAnnotations()[trackingAnnotation] != ""
}
