package netpol

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

const adminGroup = "policy.networking.k8s.io"

// adminSpec is that of AdminNetworkPolicy, BaselineAdminNetworkPolicy, and ClusterNetworkPolicy which replaces both.
type adminSpec struct {
	Tier            string
	Priority        float64
	Subject         adminPeer
	Ingress, Egress []adminRule
}

type adminRule struct {
	Action   string
	From, To []adminPeer
	Ports    []adminPort
	// Protocols takes the place of Ports in a ClusterNetworkPolicy.
	Protocols []adminProtocol
}

type adminPeer struct {
	Namespaces, Nodes *metav1.LabelSelector
	Pods              *struct{ NamespaceSelector, PodSelector metav1.LabelSelector }
	Networks          []string
}

type adminPort struct {
	PortNumber, PortRange *struct {
		Protocol         corev1.Protocol
		Port, Start, End int32
	}
	NamedPort string
}

type adminProtocol struct {
	TCP, UDP, SCTP *struct {
		DestinationPort *struct {
			Number int32
			Range  struct{ Start, End int32 }
		}
	}
	DestinationNamedPort string
}

var adminActions = map[string]action{"Allow": allow, "Accept": allow, "Deny": deny, "Pass": pass}

func adminPolicy(_ *Evaluator, _ Lister, object kube.Object) []*policy {
	var written struct{ Spec adminSpec }
	if !decode(object, &written) {
		return opaque(object, everyPod)
	}
	spec := written.Spec
	p := &policy{id: cluster.IDOf(object), tier: adminTier, order: spec.Priority, selects: spec.Subject.compile()}
	if strings.HasPrefix(p.id.Kind, "Baseline") || spec.Tier == "Baseline" {
		p.tier = baselineTier
	}
	for direction, rules := range [2][]adminRule{Egress: spec.Egress, Ingress: spec.Ingress} {
		for _, r := range rules {
			what, known := adminActions[r.Action]
			if !known {
				return opaque(object, p.selects)
			}
			p.rules[direction] = append(p.rules[direction], rule{what, r.compile()})
		}
	}
	return []*policy{p}
}

func (r adminRule) compile() func(*Flow, *Endpoint) match {
	var peers []func(*Endpoint) match
	for _, peer := range append(r.From, r.To...) {
		peers = append(peers, peer.compile())
	}
	return func(flow *Flow, peer *Endpoint) match {
		return min(anyOf(peers, func(test func(*Endpoint) match) match { return test(peer) }),
			anyOrEmpty(r.Ports, flow.usesAdminPort), anyOrEmpty(r.Protocols, flow.usesAdminProtocol))
	}
}

func (p adminPeer) compile() func(*Endpoint) match {
	namespaces, pods := selectorOf(p.Namespaces), selector(nil)
	if p.Pods != nil {
		namespaces, pods = selectorOf(&p.Pods.NamespaceSelector), selectorOf(&p.Pods.PodSelector)
	}
	return func(e *Endpoint) match {
		switch {
		case namespaces != nil:
			return min(is(e.Place == Pod), namespaces(e.NamespaceLabels), pods.matches(e.Labels))
		case p.Nodes != nil:
			return min(e.isNode(), selectorOf(p.Nodes)(nil))
		case p.Networks != nil:
			return anyOf(p.Networks, func(cidr string) match { return e.inBlock(cidr, nil) })
		}
		return min(maybe, is(e.Place != Pod)) // It names domains.
	}
}

func (e *Endpoint) isNode() match { return map[Place]match{Node: yes, NodeOrOutside: maybe}[e.Place] }

func (f *Flow) usesAdminPort(port adminPort) match {
	isOf := func(protocol corev1.Protocol) match {
		return is(protocol == f.Protocol || protocol == "" && f.Protocol == corev1.ProtocolTCP)
	}
	switch {
	case port.PortNumber != nil:
		return min(isOf(port.PortNumber.Protocol), is(port.PortNumber.Port == f.Port))
	case port.PortRange != nil:
		return min(isOf(port.PortRange.Protocol), f.usesPort(intstr.FromInt32(port.PortRange.Start), port.PortRange.End))
	case port.NamedPort != "":
		return f.usesPort(intstr.FromString(port.NamedPort), 0)
	}
	return maybe
}

func (f *Flow) usesAdminProtocol(written adminProtocol) match {
	own := written.TCP
	switch f.Protocol {
	case corev1.ProtocolUDP:
		own = written.UDP
	case corev1.ProtocolSCTP:
		own = written.SCTP
	}
	switch {
	case written.DestinationNamedPort != "":
		return f.usesPort(intstr.FromString(written.DestinationNamedPort), 0)
	case own == nil:
		return no
	case own.DestinationPort == nil:
		return yes
	}
	port := own.DestinationPort
	return max(is(port.Number == f.Port), f.usesPort(intstr.FromInt32(port.Range.Start), port.Range.End))
}

// antreaPolicy reads only which pods a policy is for.
func antreaPolicy(_ *Evaluator, _ Lister, object kube.Object) []*policy {
	type target struct{ PodSelector, NamespaceSelector *metav1.LabelSelector }
	var written struct{ Spec struct{ AppliedTo []target } }
	if !decode(object, &written) {
		return opaque(object, everyPod)
	}
	return opaque(object, func(pod *Endpoint) match {
		return anyOrEmpty(written.Spec.AppliedTo, func(t target) match {
			return min(selectorOf(t.PodSelector).matches(pod.Labels), selectorOf(t.NamespaceSelector).matches(pod.NamespaceLabels))
		})
	})
}
