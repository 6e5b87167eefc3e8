package connect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/rules"
)

var backendBlocked = finding.Define(finding.Entry{
	Code:    "backend-blocked",
	Summary: "A network policy keeps an ingress controller, a Gateway or a load balancer from its backend.",
	Explanation: `The proxy runs in another namespace, or outside the cluster, and the backend's policies do not let it in. Requests ` +
		`end in a time-out, often as 504. A policy sees the port of the pods, and not that of the Service.`,
	Advice: "Allow ingress from the proxy's pods to the backend's port.",
})

func init() {
	Rules.Add(rule{
		Code: backendBlocked, Stage: finding.Connect, For: append(kinds(ingressRead.Kind, serviceRead.Kind), routeKinds...),
		Check: reportBlocked(fromProxies), Reads: proxyReads(),
	})
}

func proxyReads() []rules.Read { return slices.Concat(networkReads(), ingressReads(), routeReads()) }

// proxies are the ends from which one controller sends requests. isKnown is false if they are a guess.
type proxies struct {
	title   string
	parties []party
	isKnown bool
}

func fromProxies(v *rules.View, s *Subject) (connections []connection) {
	add := func(from proxies, refs []backendRef) {
		for _, ref := range refs {
			if service := cluster.Get[corev1.Service](v, ref.namespace, ref.name); service != nil {
				connections = append(connections, connection{
					from: from.title, to: cluster.IDOf(service).String(), field: fieldName(ref.namePath), isNeeded: from.isKnown,
					attempts: s.toService(v, from.parties, service, ref.port),
				})
			}
		}
	}
	switch object := s.Object.(type) {
	case *corev1.Service:
		if object.Spec.Type == corev1.ServiceTypeLoadBalancer && hasPolicies(v, s.ID.Namespace) {
			// Which clients are meant is not known, so any block of addresses will do.
			connections = append(connections, connection{
				from: "clients outside the cluster", to: ownPods, field: "spec.type", isVague: true,
				attempts: s.toService(v, []party{someHost}, object, intstr.IntOrString{}),
			})
		}
	case *networkingv1.Ingress:
		add(s.ingressProxies(v, object), ingressBackends(object))
	default:
		if r := routeOf(v, s); r != nil {
			for i := range r.Spec.ParentRefs {
				if g := gatewayNamed(v, r.parent(i)); g != nil {
					add(s.gatewayProxies(v, g, r), r.backends())
				}
			}
		}
	}
	return connections
}

func (s *Subject) ingressProxies(v *rules.View, ingress *networkingv1.Ingress) (from proxies) {
	scene := s.ingressScene(v)
	for _, c := range scene.serversOf(ingress) {
		if !c.watches(ingress.Namespace) || !hasPolicies(v, ingress.Namespace, c.ID.Namespace) {
			continue
		}
		n := s.network(v)
		from.title = c.title
		switch {
		case c.image == albImage:
			from.title, from.parties = "the load balancer", append(from.parties, someHost)
		case c.proxy == c.image:
			from.title += " in namespace " + c.ID.Namespace
			from.parties = append(from.parties, n.partyOf(v, c.Workload))
			from.isKnown = !c.Pod.Spec.HostNetwork
		default:
			from.parties = append(from.parties, n.somePodIn(v, c.ID.Namespace))
		}
	}
	return from
}

// somePodIn is an end of which only the namespace is known.
func (n *network) somePodIn(v *rules.View, namespace string) party {
	return party{Endpoint: netpol.Endpoint{Namespace: namespace, NamespaceLabels: namespaceLabels(v, namespace), Addresses: n.pods}}
}

// gatewayLabels name the Gateway on the pods that a controller makes for it.
var gatewayLabels = []string{"gateway.networking.k8s.io/gateway-name", "gateway.envoyproxy.io/owning-gateway-name"}

// gatewayProxies finds the pods beside the Gateway or its controller. Before they exist, it takes any pod there for one.
func (s *Subject) gatewayProxies(v *rules.View, g *gateway, r *route) proxies {
	from, class := proxies{title: g.id.String()}, gatewayClassNamed(v, g.Spec.GatewayClassName)
	if class == nil {
		return from
	}
	image := gatewayControllers[class.Spec.ControllerName]
	if image == nil || image == ciliumImage {
		return from // Its proxies may be anywhere, or are the plugin's own.
	}
	guarded := []string{g.id.Namespace}
	for _, ref := range r.backends() {
		guarded = append(guarded, ref.namespace)
	}
	if !hasPolicies(v, guarded...) {
		return from
	}
	n, namespaces := s.network(v), []string{g.id.Namespace}
	for _, controller := range s.programs(v).running(image) {
		if image == traefikImage {
			from.parties = append(from.parties, n.partyOf(v, controller.Workload))
		} else if !slices.Contains(namespaces, controller.ID.Namespace) {
			namespaces = append(namespaces, controller.ID.Namespace)
		}
	}
	for _, namespace := range namespaces {
		for _, key := range gatewayLabels {
			for _, w := range s.labelled(v, namespace, map[string]string{key: g.id.Name}) {
				from.parties = append(from.parties, n.partyOf(v, w))
			}
		}
	}
	if from.isKnown = len(from.parties) > 0; !from.isKnown {
		for _, namespace := range namespaces {
			from.parties = append(from.parties, n.somePodIn(v, namespace))
		}
	}
	return from
}
