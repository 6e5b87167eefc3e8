package netpol

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

type ciliumSpec struct {
	EndpointSelector                         *metav1.LabelSelector
	Ingress, IngressDeny, Egress, EgressDeny []ciliumRule
	EnableDefaultDeny                        struct{ Ingress, Egress *bool }
}

type ciliumRule struct {
	FromEndpoints, ToEndpoints []metav1.LabelSelector
	FromEntities, ToEntities   []string
	FromCIDR, ToCIDR           []string
	FromCIDRSet, ToCIDRSet     []ciliumBlock
	FromNodes, ToNodes         []struct{}
	FromGroups, ToGroups       []struct{}
	ToFQDNs, ICMPs             []struct{}
	FromRequires, ToRequires   []struct{}
	ToServices                 []ciliumService
	ToPorts                    []ciliumPorts
}

type ciliumBlock struct {
	CIDR   string
	Except []string
}

type ciliumService struct {
	K8sService *struct{ ServiceName, Namespace string }
}

type ciliumPorts struct{ Ports []ciliumPort }

type ciliumPort struct {
	Port     intstr.IntOrString
	EndPort  int32
	Protocol string
}

// The labels that Cilium gives a pod besides its own.
const (
	ciliumNamespace       = "io.kubernetes.pod.namespace"
	ciliumNamespaceLabels = "io.cilium.k8s.namespace.labels."
	ciliumServiceAccount  = "io.cilium.k8s.policy.serviceaccount"
	ciliumCluster         = "io.cilium.k8s.policy.cluster"
)

// ciliumPolicy gives two policies for each spec, since a deny rule wins over every policy's allow rules.
func ciliumPolicy(e *Evaluator, _ Lister, object kube.Object) (policies []*policy) {
	var written struct {
		Spec  ciliumSpec
		Specs []ciliumSpec
	}
	if !decode(object, &written) {
		return opaque(object, everyPod)
	}
	id := cluster.IDOf(object)
	for _, spec := range append(written.Specs, written.Spec) {
		if spec.EndpointSelector == nil {
			continue // It is for nodes.
		}
		selects := ciliumSelector(*spec.EndpointSelector, id.Namespace)
		allows := &policy{id: id, tier: defaultTier, order: kubernetesOrder, selects: selects}
		denies := &policy{id: id, tier: defaultTier, selects: selects}
		add := func(d Direction, allowed, denied []ciliumRule, defaultDeny *bool) {
			allows.isolates[d] = len(allowed)+len(denied) > 0 && ptr.Deref(defaultDeny, true)
			for _, r := range allowed {
				allows.rules[d] = append(allows.rules[d], rule{allow, e.ciliumRule(r, id.Namespace)})
			}
			for _, r := range denied {
				denies.rules[d] = append(denies.rules[d], rule{deny, e.ciliumRule(r, id.Namespace)})
			}
		}
		add(Ingress, spec.Ingress, spec.IngressDeny, spec.EnableDefaultDeny.Ingress)
		add(Egress, spec.Egress, spec.EgressDeny, spec.EnableDefaultDeny.Egress)
		policies = append(policies, denies, allows)
	}
	return policies
}

func (e *Evaluator) ciliumRule(r ciliumRule, namespace string) func(*Flow, *Endpoint) match {
	var peers []func(*Flow, *Endpoint) match
	add := func(test func(*Endpoint) match) {
		peers = append(peers, func(_ *Flow, peer *Endpoint) match { return test(peer) })
	}
	for _, written := range slices.Concat(r.FromEndpoints, r.ToEndpoints) {
		add(ciliumSelector(written, namespace))
	}
	for _, entity := range slices.Concat(r.FromEntities, r.ToEntities) {
		add(func(peer *Endpoint) match { return peer.isEntity(entity) })
	}
	blocks := slices.Concat(r.FromCIDRSet, r.ToCIDRSet)
	for _, cidr := range slices.Concat(r.FromCIDR, r.ToCIDR) {
		blocks = append(blocks, ciliumBlock{CIDR: cidr})
	}
	for _, block := range blocks {
		add(func(peer *Endpoint) match {
			return min(e.plugin.appliesBlocksTo(peer), peer.inBlock(block.CIDR, block.Except))
		})
	}
	if len(r.FromNodes)+len(r.ToNodes) > 0 {
		add(func(peer *Endpoint) match { return min(maybe, peer.isNode()) })
	}
	if len(r.FromGroups)+len(r.ToGroups)+len(r.ToFQDNs) > 0 {
		add(func(peer *Endpoint) match { return min(maybe, e.plugin.appliesBlocksTo(peer)) })
	}
	for _, service := range r.ToServices {
		peers = append(peers, func(flow *Flow, _ *Endpoint) match { return service.isCalledBy(flow) })
	}
	// A list of peers that is there and empty selects nothing, and so does a rule that is empty.
	hasEmptyList := r.FromEndpoints != nil || r.ToEndpoints != nil || r.FromEntities != nil || r.ToEntities != nil
	anyPeer, atMost := is(len(peers) == 0 && len(r.ToPorts) > 0 && !hasEmptyList), is(len(r.ICMPs) == 0)
	if len(r.FromRequires)+len(r.ToRequires) > 0 {
		atMost = min(atMost, maybe)
	}
	return func(flow *Flow, peer *Endpoint) match {
		toPeer := anyOf(peers, func(test func(*Flow, *Endpoint) match) match { return test(flow, peer) })
		toPort := anyOrEmpty(r.ToPorts, func(list ciliumPorts) match { return anyOrEmpty(list.Ports, flow.usesCiliumPort) })
		return min(atMost, max(anyPeer, toPeer), toPort)
	}
}

func (s ciliumService) isCalledBy(flow *Flow) match {
	if s.K8sService == nil {
		return maybe
	}
	named := s.K8sService
	return is(named.ServiceName == flow.Service.Name && (named.Namespace == "" || named.Namespace == flow.Service.Namespace))
}

func (f *Flow) usesCiliumPort(written ciliumPort) match {
	if !slices.Contains([]string{"", "ANY", string(f.Protocol)}, strings.ToUpper(written.Protocol)) {
		return no
	}
	port := intstr.Parse(written.Port.String())
	return max(is(port.String() == "0" && written.EndPort == 0), f.usesPort(port, written.EndPort))
}

func (e *Endpoint) isEntity(entity string) match {
	switch entity {
	case "all":
		return yes
	case "kube-apiserver":
		return is(e.IsAPIServer)
	case "cluster":
		return is(e.Place == Pod || e.Place == Node || e.IsAPIServer)
	case "remote-node":
		return e.isNode()
	case "host":
		return min(maybe, e.isNode())
	case "world":
		return min(is(e.Place != Pod), not(e.isNode()))
	case "world-ipv4", "world-ipv6":
		return min(maybe, is(e.Place != Pod), not(e.isNode()))
	case "init", "health", "unmanaged", "ingress", "none":
		return no
	}
	return maybe
}

// ciliumSelector keeps a selector to the policy's namespace, unless it speaks of namespaces itself.
func ciliumSelector(written metav1.LabelSelector, namespace string) func(*Endpoint) match {
	requirements := slices.Clone(written.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(written.MatchLabels)) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{written.MatchLabels[key]},
		})
	}
	var tests []func(*Endpoint) match
	for _, requirement := range requirements {
		key := strings.TrimPrefix(strings.TrimPrefix(requirement.Key, "k8s:"), "any:")
		if key == ciliumNamespace || strings.HasPrefix(key, ciliumNamespaceLabels) || strings.Contains(key, ":") {
			namespace = ""
		}
		tests = append(tests, ciliumRequirement(key, requirement))
	}
	return func(e *Endpoint) match {
		result := is(namespace == "" || e.Place == Pod && e.Namespace == namespace)
		if len(tests) == 0 {
			return min(result, is(e.Place == Pod))
		}
		for _, test := range tests {
			result = min(result, test(e))
		}
		return result
	}
}

func ciliumRequirement(key string, requirement metav1.LabelSelectorRequirement) func(*Endpoint) match {
	// Cilium's keys can be longer than Kubernetes allows.
	requirement.Key = "key"
	holds := selectorOf(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}})
	in := func(set labels.Set, key string) match {
		if value, has := set[key]; has {
			return holds(labels.Set{"key": value})
		} else if set == nil {
			return maybe
		}
		return holds(labels.Set{})
	}
	return func(e *Endpoint) match {
		own, ofNamespace := strings.CutPrefix(key, ciliumNamespaceLabels)
		switch {
		case strings.Contains(key, ":"):
			return min(maybe, is(e.Place != Pod)) // Such as reserved:host.
		case e.Place != Pod:
			return no
		case ofNamespace:
			return in(e.NamespaceLabels, own)
		case key == ciliumCluster || key == ciliumServiceAccount && e.ServiceAccount == "":
			return maybe
		case key == ciliumNamespace || key == ciliumServiceAccount:
			return in(labels.Set{ciliumNamespace: e.Namespace, ciliumServiceAccount: e.ServiceAccount}, key)
		}
		return in(e.Labels, key)
	}
}
