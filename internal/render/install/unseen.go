package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Unseen is a part of the input that would install objects, and could not be rendered. With only a name, it may bring anything.
type Unseen struct {
	Name string
	// Application is the installer that it is, or is a part of.
	Application string
	// Namespace is where it installs, or "" if that may be anywhere.
	Namespace string
	// OfFiles marks manifests as opposed to a chart. They may name other namespaces for those who wait for them.
	OfFiles bool
	// Object is set if it is that one object and no more.
	Object Key
	// Through is set if it is what that object installs, which so cannot be waiting for it.
	Through Key
	Chart   Content
	Given   Given
	// SourceNames are those of its charts and folders, which is all that is known of one that was not fetched.
	SourceNames string
	// SentAfter lists the applications that the command line puts before it.
	SentAfter []string
	// Absent marks a dependency that is defined nowhere, and Elsewhere a part that goes to another cluster.
	Absent, Elsewhere bool
}

// Content is what can be told of a chart that was fetched and not rendered.
type Content interface{ MayRender(needed Key) bool }

// providedKinds are those of which one add-on commonly makes objects for another.
var providedKinds = []string{
	CRDKind, "Namespace", "ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim",
	"PriorityClass", "RuntimeClass", "StorageClass",
}

// MayBring says which unrendered part may yet make an object that an application needs, or returns "".
// A CRD's name is the KIND.GROUP that it defines. With no name, it asks for any object of the kind.
func (p *Plan) MayBring(application string, kind schema.GroupKind, namespace, name string) (why string) {
	if !kube.IsBuiltInGroup(kind.Group) || !slices.Contains(providedKinds, kind.Kind) {
		return p.mayBringForTraffic(Key{kind, namespace, name})
	}
	var names []string
	for _, part := range p.Unseen {
		if needed := (Key{kind, namespace, name}); part.mayHold(needed) && p.reaches(part, application, needed) {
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

// servesTraffic matches the names of the parts that may be an ingress controller, a gateway or a load balancer.
var servesTraffic = regexp.MustCompile(
	`(?i)cilium|metallb|kube-vip|ingress|gateway|traefik|nginx|envoy|istio|kong|contour|haproxy|load-?balancer|network|infra`)

// mayBringForTraffic is for what routes need only in the end: a backend, or a controller with its class.
func (p *Plan) mayBringForTraffic(needed Key) (why string) {
	for _, part := range p.Unseen {
		var may bool
		switch needed.Kind {
		case "Service":
			may = needed.Group == "" && (part.Namespace == "" || part.Namespace == needed.Namespace)
		case "Pod", "IngressClass", "GatewayClass":
			may = (needed.Kind != "Pod" || needed.Name == "") && servesTraffic.MatchString(part.Name+" "+part.SourceNames)
		}
		if may && !part.Absent && !part.Elsewhere && part.Object.Name == "" {
			return "it may come from " + part.Name + ", which was not rendered"
		}
	}
	return ""
}

// MayEverBring is MayBring for an object of any kind that nothing waits for, so that the order does not matter.
func (p *Plan) MayEverBring(kind schema.GroupKind, namespace, name string) (why string) {
	needed := Key{kind, namespace, name}
	for _, part := range p.Unseen {
		inReach := part.Namespace == "" || namespace == "" || part.Namespace == namespace || part.OfFiles
		isIt := part.Object.GroupKind == kind && (name == "" || part.Object.Name == name || !isLiteral(part.Object.Name))
		if inReach && (isIt || part.mayHold(needed)) {
			return "it may come from " + part.Name + ", which was not rendered"
		}
	}
	return ""
}

// namespaceOrName is the namespace that an object is in, or is.
func (k Key) namespaceOrName() string {
	if k.Kind == "Namespace" {
		return k.Name
	}
	return k.Namespace
}

// mayHold goes by what is known of the part's content.
func (u Unseen) mayHold(needed Key) bool {
	switch {
	case u.Elsewhere:
		return false
	case u.Through.Name != "" && needed.Kind == CRDKind:
		return needed.Name != u.Through.GroupKind.String()
	case u.Through.Name != "" && needed.Kind == "Namespace":
		return needed.Name != u.Through.Namespace
	case u.Object.Name == "":
		return u.Chart == nil || u.Chart.MayRender(needed)
	case !kube.IsBuiltInGroup(u.Object.Group):
		// A custom resource, such as an ExternalSecret or a Certificate, has its operator make these.
		return needed.Kind == "Secret" || needed.Kind == "ConfigMap"
	case needed.Kind == CRDKind:
		_, group, _ := strings.Cut(u.Object.Name, ".")
		return u.Object.Kind == CRDKind && (schema.ParseGroupKind(needed.Name).Group == group || !isLiteral(u.Object.Name))
	}
	return needed.Kind == u.Object.Kind && (needed.Name == "" || needed.Name == u.Object.Name || !isLiteral(u.Object.Name))
}

// makesNamespaces matches the names of the charts and folders whose job it is to make other applications' namespaces.
var makesNamespaces = regexp.MustCompile(`(?i)namespace|tenant|onboard|bootstrap`)

// reaches goes by where and when the part installs.
func (p *Plan) reaches(part Unseen, application string, needed Key) bool {
	// Without these the application is not even sent, whereas its pods wait for the rest.
	toSend := needed.Kind == CRDKind || needed.Kind == "Namespace"
	inReach := part.Namespace == "" || needed.namespaceOrName() == "" || needed.namespaceOrName() == part.Namespace
	inReach = inReach || needed.Kind == "Namespace" && makesNamespaces.MatchString(part.SourceNames)
	switch {
	case part.Absent, !inReach && part.OfFiles:
		return p.order.follows(application, part.Application)
	case !inReach, toSend && slices.Contains(part.SentAfter, application):
		return false
	}
	sent, healthy := p.order.waitsFor(part.Application, application)
	return !healthy && (!sent || !toSend)
}

// isLiteral is false for a name that a template, a variable or SOPS hides.
func isLiteral(name string) bool {
	return !strings.ContainsAny(name, "{$[") && !strings.Contains(name, StandIn)
}

// Confine narrows a part to a namespace. What goes to an installer's own may be Applications or releases, and install anywhere.
func (u *Unseen) Confine(namespace string, installers ...string) {
	if isLiteral(namespace) && namespace != "" && !slices.Contains(installers, namespace) {
		u.Namespace = namespace
	}
}

// AddUnrenderedObject is AddUnrendered for one object of which the kind and the name are known. The namespace is its step's.
func (e Env) AddUnrenderedObject(object *manifest.Object, namespace string, gap finding.Gap) {
	var part Unseen
	key := KeyOf(object, namespace)
	switch _, installs := otherInstallerKinds[key.GroupKind]; {
	case e.Installers.Role(key.GroupKind) == Deploys:
		part = e.Installers.Of(key.GroupKind).Declare(NewResource(object, key, nil)).Part
	case !installs:
		part.Object = key
		part.Confine(key.Namespace)
	}
	part.Application, gap.Subject = e.Out.Part.Application, key.Object()
	e.Out.AddUnrenderedPart(part, gap)
}
