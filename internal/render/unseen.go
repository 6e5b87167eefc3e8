package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Unseen is a part of the input that would install objects, and could not be rendered. With only a name, it may bring anything.
type Unseen struct {
	Name string
	// application is the installer that it is, or is a part of.
	application string
	// namespace is where it installs, or "" if that may be anywhere.
	namespace string
	// ofFiles marks manifests as opposed to a chart. They may name other namespaces for those who wait for them.
	ofFiles bool
	// object is set if it is that one object and no more.
	object objectKey
	// through is set if it is what that object installs, which so cannot be waiting for it.
	through objectKey
	chart   *chartContent
	// sentAfter lists the applications that the command line puts before it.
	sentAfter []string
	// absent marks a dependency that is defined nowhere, and elsewhere a part that goes to another cluster.
	absent, elsewhere bool
}

const (
	argoHome       = "argocd"
	definitionName = "CustomResourceDefinition"
)

// providedKinds are those of which one add-on commonly makes objects for another.
var providedKinds = []string{
	definitionName, "Namespace", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim",
	"PriorityClass", "RuntimeClass", "StorageClass",
}

// MayBring says which unrendered part may yet make an object that an application needs, or returns "".
// A CRD's name is the KIND.GROUP that it defines. With no name, it asks for any object of the kind.
func (p *Plan) MayBring(application string, kind schema.GroupKind, namespace, name string) (why string) {
	if !kube.IsBuiltInGroup(kind.Group) || !slices.Contains(providedKinds, kind.Kind) {
		return ""
	}
	var names []string
	for _, part := range p.Unseen {
		if needed := (objectKey{kind, namespace, name}); part.mayHold(needed) && p.reaches(part, application, needed) {
			names = append(names, part.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	first := names[0]
	if others := len(slices.Compact(slices.Sorted(slices.Values(names)))) - 1; others > 0 {
		return fmt.Sprintf("it may come from %s or %d more that were not rendered", first, others)
	}
	return "it may come from " + first + ", which was not rendered"
}

// home is the namespace that an object is in, or is.
func (k objectKey) home() string {
	if k.Kind == "Namespace" {
		return k.name
	}
	return k.namespace
}

// mayHold goes by what is known of the part's content.
func (u Unseen) mayHold(needed objectKey) bool {
	switch {
	case u.elsewhere:
		return false
	case u.through.name != "" && needed.Kind == definitionName:
		return needed.name != u.through.GroupKind.String()
	case u.through.name != "" && needed.Kind == "Namespace":
		return needed.name != u.through.namespace
	case u.object.name == "":
		return u.chart == nil || u.chart.mayRender(needed)
	case !kube.IsBuiltInGroup(u.object.Group):
		// A custom resource, such as an ExternalSecret or a Certificate, has its operator make these.
		return needed.Kind == "Secret" || needed.Kind == "ConfigMap"
	case needed.Kind == definitionName:
		_, group, _ := strings.Cut(u.object.name, ".")
		return u.object.Kind == definitionName && (schema.ParseGroupKind(needed.name).Group == group || !isLiteral(u.object.name))
	}
	return needed.Kind == u.object.Kind && (needed.name == "" || needed.name == u.object.name || !isLiteral(u.object.name))
}

// reaches goes by where and when the part installs.
func (p *Plan) reaches(part Unseen, application string, needed objectKey) bool {
	// Without these the application is not even sent, whereas its pods wait for the rest.
	toSend := needed.Kind == definitionName || needed.Kind == "Namespace"
	inReach := part.namespace == "" || needed.home() == "" || needed.home() == part.namespace
	switch {
	case part.absent, !inReach && part.ofFiles:
		return p.order.follows(application, part.application)
	case !inReach, toSend && slices.Contains(part.sentAfter, application):
		return false
	}
	sent, healthy := p.order.waitsFor(part.application, application)
	return !healthy && (!sent || !toSend)
}

// isLiteral is false for a name that a template, a variable or SOPS hides.
func isLiteral(name string) bool {
	return !strings.ContainsAny(name, "{$[") && !strings.Contains(name, standIn)
}

// confine narrows a part to a namespace. What goes to an installer's own may be Applications or releases, and install anywhere.
func (u *Unseen) confine(namespace string, installers ...string) {
	if isLiteral(namespace) && namespace != "" && !slices.Contains(installers, namespace) {
		u.namespace = namespace
	}
}

// partOf is what an installer's spec tells of its objects.
func partOf(one *installer) Unseen {
	part, spec := Unseen{application: one.key.String()}, gjson.GetBytes(one.JSON, "spec")
	switch one.key.GroupKind {
	case helmReleaseKind:
		part.confine(cmp.Or(spec.Get("targetNamespace").Str, one.key.namespace))
	case kustomizationKind:
		part.ofFiles = true
		part.confine(spec.Get("targetNamespace").Str, one.key.namespace, fluxHome)
	case applicationSetKind:
		if spec.Get("templatePatch").Exists() {
			break
		}
		spec = spec.Get("template.spec")
		fallthrough
	case applicationKind:
		sources := spec.Get("[source,sources,sourceHydrator.drySource].@flatten").Array()
		part.ofFiles = slices.ContainsFunc(sources, func(source gjson.Result) bool { return source.Get("path").Exists() })
		// Argo CD wants a namespace, and files that all name their own are commonly given the default one.
		if namespace := spec.Get("destination.namespace").Str; !part.ofFiles || namespace != "default" {
			part.confine(namespace, one.key.namespace, argoHome)
		}
	}
	return part
}

// partOfInput is what the command line tells of an input's objects. Charts are installed in their turn.
func (r *renderer) partOfInput(item inputItem) (part Unseen) {
	if item.chart == nil && !item.unfetched {
		return part
	}
	part.confine(item.namespace(), argoHome)
	for _, step := range r.plan.Steps {
		part.sentAfter = append(part.sentAfter, step.Application)
	}
	return part
}

// addUnseen records that the part which is being rendered has fallen short.
func (r *renderer) addUnseen(name string) {
	part := r.part
	part.Name = name
	r.plan.Unseen = append(r.plan.Unseen, part)
}

// addGapFor is addGap for a part that is not the one being rendered.
func (r *renderer) addGapFor(part Unseen, what, why string) {
	current := r.part
	r.part = part
	r.addGap(what, why)
	r.part = current
}

// addObjectGap is addGap for one object of which the kind and the name are known. The namespace is its step's.
func (r *renderer) addObjectGap(object *manifest.Object, namespace, what, why string) {
	part, key := Unseen{application: r.part.application}, keyOf(object, namespace)
	switch _, installs := otherInstallerKinds[key.GroupKind]; {
	case isInstaller(key.GroupKind):
		part = partOf(&installer{Object: object, key: key})
		part.application = r.part.application
	case !installs:
		part.object = key
		part.confine(key.namespace)
	}
	r.addGapFor(part, what, why)
}
