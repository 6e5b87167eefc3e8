package netpol

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

func kubernetesPolicy(e *Evaluator, _ Lister, object kube.Object) []*policy {
	written, ok := object.(*networkingv1.NetworkPolicy)
	if !ok {
		return opaque(object, everyPod)
	}
	pods := selectorOf(&written.Spec.PodSelector)
	p := &policy{
		id: cluster.IDOf(object), tier: defaultTier, order: kubernetesOrder,
		selects: func(pod *Endpoint) match { return pods.matches(pod.Labels) },
	}
	if p.isolates[Ingress] = slices.Contains(written.Spec.PolicyTypes, networkingv1.PolicyTypeIngress); p.isolates[Ingress] {
		for _, r := range written.Spec.Ingress {
			p.rules[Ingress] = append(p.rules[Ingress], e.kubernetesRule(written.Namespace, r.From, r.Ports))
		}
	}
	if p.isolates[Egress] = slices.Contains(written.Spec.PolicyTypes, networkingv1.PolicyTypeEgress); p.isolates[Egress] {
		for _, r := range written.Spec.Egress {
			p.rules[Egress] = append(p.rules[Egress], e.kubernetesRule(written.Namespace, r.To, r.Ports))
		}
	}
	return []*policy{p}
}

func (e *Evaluator) kubernetesRule(namespace string, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) rule {
	var tests []func(*Endpoint) match
	for _, peer := range peers {
		tests = append(tests, e.kubernetesPeer(namespace, peer))
	}
	return rule{allow, func(flow *Flow, peer *Endpoint) match {
		toPort := anyOrEmpty(ports, func(port networkingv1.NetworkPolicyPort) match {
			switch {
			case ptr.Deref(port.Protocol, corev1.ProtocolTCP) != flow.Protocol:
				return no
			case port.Port == nil:
				return yes
			}
			return flow.usesPort(*port.Port, ptr.Deref(port.EndPort, 0))
		})
		return min(toPort, anyOrEmpty(tests, func(test func(*Endpoint) match) match { return test(peer) }))
	}}
}

func (e *Evaluator) kubernetesPeer(namespace string, written networkingv1.NetworkPolicyPeer) func(*Endpoint) match {
	if block := written.IPBlock; block != nil {
		return func(peer *Endpoint) match {
			return min(e.plugin.appliesBlocksTo(peer), peer.inBlock(block.CIDR, block.Except))
		}
	}
	pods, namespaces := selectorOf(written.PodSelector), selectorOf(written.NamespaceSelector)
	return func(peer *Endpoint) match {
		if peer.Place != Pod && e.plugin.Name == OpenShift && namespaces != nil {
			return min(maybe, namespaces(hostNetworkLabels))
		}
		inNamespace := is(peer.Namespace == namespace)
		if namespaces != nil {
			inNamespace = namespaces(peer.NamespaceLabels)
		}
		return min(is(peer.Place == Pod), inNamespace, pods.matches(peer.Labels))
	}
}

// hostNetworkLabels are those of the namespace that OpenShift takes traffic from the nodes to come from.
var hostNetworkLabels = map[string]string{
	corev1.LabelMetadataName: "openshift-host-network", "network.openshift.io/policy-group": "ingress",
	"policy-group.network.openshift.io/host-network": "", "policy-group.network.openshift.io/ingress": "",
}
