package connect

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

const gatewayGroup = "gateway.networking.k8s.io"

func gatewayAPIKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: gatewayGroup, Kind: kind}
}

var (
	gatewayKind      = gatewayAPIKind("Gateway")
	gatewayClassKind = gatewayAPIKind("GatewayClass")
	grantKind        = gatewayAPIKind("ReferenceGrant")
	routeKinds       = kinds(
		gatewayAPIKind("HTTPRoute"), gatewayAPIKind("GRPCRoute"),
		gatewayAPIKind("TLSRoute"), gatewayAPIKind("TCPRoute"), gatewayAPIKind("UDPRoute"),
	)
)

// routeReads name the fields of the types below. A filter's headers may hold credentials, and are not among them.
func routeReads() []rules.Read {
	read := func(kind schema.GroupKind, fields ...string) rules.Read {
		return rules.Read{Kind: kind, Fields: fields, As: redact.Names, IfUnread: rules.PlainGap}
	}
	reads := []rules.Read{
		read(gatewayClassKind, ".spec.controllerName", ".status.supportedFeatures"),
		read(gatewayKind, ".spec.gatewayClassName",
			".spec.listeners.{name,hostname,port,protocol,allowedRoutes,tls.mode,tls.certificateRefs}"),
		read(grantKind, ".spec.{from,to}"),
	}
	for _, kind := range routeKinds {
		reads = append(reads, read(kind, ".spec.{parentRefs,hostnames}", ".spec.rules.backendRefs.{group,kind,namespace,name,port,weight}",
			".spec.rules{,.backendRefs}.filters.{type,extensionRef,requestMirror.backendRef}"))
	}
	return reads
}

// gatewayRef is any of the Gateway API's references. Each field has its own defaults.
type gatewayRef struct {
	Group                              *string
	Kind, Namespace, Name, SectionName string
	Port                               int32
}

// id fills in the defaults.
func (r gatewayRef) id(kind schema.GroupKind, namespace string) cluster.ID {
	kind = schema.GroupKind{Group: ptr.Deref(r.Group, kind.Group), Kind: cmp.Or(r.Kind, kind.Kind)}
	if kind.Group == "core" {
		kind.Group = ""
	}
	return cluster.ID{GroupKind: kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

type gateway struct {
	id   cluster.ID
	Spec struct {
		GatewayClassName string
		Listeners        []listener
	}
}

type listener struct {
	Name, Hostname, Protocol string
	Port                     int32
	TLS                      *struct {
		Mode            string
		CertificateRefs []gatewayRef
	}
	AllowedRoutes struct {
		Namespaces struct {
			From     string
			Selector *metav1.LabelSelector
		}
		Kinds []gatewayRef
	}
}

type route struct {
	id   cluster.ID
	Spec struct {
		ParentRefs []gatewayRef
		Hostnames  []string
		Rules      []struct {
			Filters     []routeFilter
			BackendRefs []struct {
				gatewayRef
				Weight  *int
				Filters []routeFilter
			}
		}
	}
}

type routeFilter struct {
	Type          string
	ExtensionRef  *gatewayRef
	RequestMirror *struct{ BackendRef gatewayRef }
}

// readCustom reads a custom resource into a struct. It fails if a snapshot has not kept what is read.
func readCustom(object kube.Object, into any) bool {
	text, err := json.Marshal(object)
	if err != nil || object == nil || json.Unmarshal(text, into) != nil {
		return false
	}
	text, err = json.Marshal(into)
	return err == nil && !redact.Is(string(text))
}

// routeOf returns nil for a subject that is no route, or that cannot be read. The rule declares routeReads.
func routeOf(v *rules.View, s *Subject) *route {
	if !slices.Contains(routeKinds, s.ID.GroupKind) {
		return nil
	}
	r := &route{id: s.ID}
	if !readCustom(s.Object, r) {
		v.Get(s.ID.GroupKind, s.ID.Namespace, s.ID.Name) // The view gives the gap.
		return nil
	}
	return r
}

// gatewayOf is like routeOf. The object may be nil.
func gatewayOf(v *rules.View, object kube.Object) *gateway {
	if object == nil || kube.KindOf(object) != gatewayKind {
		return nil
	}
	g := &gateway{id: cluster.IDOf(object)}
	if !readCustom(object, g) {
		v.Get(gatewayKind, g.id.Namespace, g.id.Name)
		return nil
	}
	return g
}

// gatewayNamed returns nil for a Gateway that does not exist, or cannot be read.
func gatewayNamed(v *rules.View, id cluster.ID) *gateway {
	if id.GroupKind != gatewayKind {
		return nil
	}
	return rules.Memo(v, id, func() *gateway { return gatewayOf(v, v.Get(gatewayKind, id.Namespace, id.Name)) })
}

func (r *route) parent(index int) cluster.ID {
	return r.Spec.ParentRefs[index].id(gatewayKind, r.id.Namespace)
}

// placedFilter is a filter with the path to it.
type placedFilter struct {
	routeFilter
	at []any
}

func (r *route) filters() (all []placedFilter) {
	for i, own := range r.Spec.Rules {
		for j, filter := range own.Filters {
			all = append(all, placedFilter{filter, []any{"spec", "rules", i, "filters", j}})
		}
		for j, backend := range own.BackendRefs {
			for k, filter := range backend.Filters {
				all = append(all, placedFilter{filter, []any{"spec", "rules", i, "backendRefs", j, "filters", k}})
			}
		}
	}
	return all
}

// backends returns each Service and port that gets requests, once.
func (r *route) backends() (refs []backendRef) {
	add := func(written gatewayRef, at []any) {
		id, port := written.id(serviceRead.Kind, r.id.Namespace), intstr.FromInt32(written.Port)
		isIt := func(other backendRef) bool {
			return other.namespace == id.Namespace && other.name == id.Name && other.port == port
		}
		if id.GroupKind == serviceRead.Kind && !slices.ContainsFunc(refs, isIt) {
			refs = append(refs, backendRef{id.Namespace, id.Name, port, below(at, "name"), below(at, "port")})
		}
	}
	for i, own := range r.Spec.Rules {
		for j, backend := range own.BackendRefs {
			if ptr.Deref(backend.Weight, 1) > 0 {
				add(backend.gatewayRef, []any{"spec", "rules", i, "backendRefs", j})
			}
		}
	}
	for _, filter := range r.filters() {
		if filter.RequestMirror != nil {
			add(filter.RequestMirror.BackendRef, below(filter.at, "requestMirror", "backendRef"))
		}
	}
	return refs
}

// certificates returns the Secrets of the listeners that end TLS.
func (g *gateway) certificates() (refs []backendRef) {
	for i, l := range g.Spec.Listeners {
		for j := 0; l.TLS != nil && l.TLS.Mode != "Passthrough" && j < len(l.TLS.CertificateRefs); j++ {
			if id := l.TLS.CertificateRefs[j].id(tlsSecretKind, g.id.Namespace); id.GroupKind == tlsSecretKind {
				at := []any{"spec", "listeners", i, "tls", "certificateRefs", j, "name"}
				refs = append(refs, backendRef{namespace: id.Namespace, name: id.Name, namePath: at})
			}
		}
	}
	return refs
}

// namespaceLabels is nil for a namespace that was not read. The rule declares namespaceRead.
func namespaceLabels(v *rules.View, name string) labels.Set {
	own := labels.Set{corev1.LabelMetadataName: name}
	if namespace := v.Get(namespaceRead.Kind, "", name); namespace != nil {
		return labels.Merge(namespace.GetLabels(), own)
	} else if v.MayExist(cluster.ID{GroupKind: namespaceRead.Kind, Name: name}) {
		return nil
	}
	return own
}
