package netpol

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Calico stores its policies in one group. Users write them in another, which its own API server may serve.
const (
	calicoStored = "crd.projectcalico.org"
	calicoServed = "projectcalico.org"
)

type calicoSpec struct {
	Tier                                                string
	Order                                               *float64
	Selector, NamespaceSelector, ServiceAccountSelector string
	Types                                               []string
	Ingress, Egress                                     []calicoRule
	DoNotTrack, PreDNAT                                 bool
}

type calicoRule struct {
	Action                string
	Protocol, NotProtocol *intstr.IntOrString
	IPVersion             int
	HTTP                  *struct{}
	Source, Destination   calicoEntity
}

type calicoEntity struct {
	Nets, NotNets, Domains                   []string
	Selector, NotSelector, NamespaceSelector string
	Ports, NotPorts                          []intstr.IntOrString
	Services                                 *struct{ Name, Namespace string }
	ServiceAccounts                          *struct {
		Names    []string
		Selector string
	}
}

type calicoTier struct {
	Order         *float64
	DefaultAction string
}

// calicoSettings are what Calico's policies refer to.
type calicoSettings struct {
	tiers map[string]calicoTier
	// sets are the labels of the network sets and host endpoints.
	sets []labels.Set
}

var calicoSets = []string{"NetworkSet", "GlobalNetworkSet", "HostEndpoint"}

func (e *Evaluator) calicoSettings(list Lister) *calicoSettings {
	if e.calico != nil {
		return e.calico
	}
	e.calico = &calicoSettings{tiers: map[string]calicoTier{}}
	for _, group := range []string{calicoStored, calicoServed} {
		for _, object := range list(schema.GroupKind{Group: group, Kind: "Tier"}, "") {
			var written struct{ Spec calicoTier }
			if decode(object, &written) {
				e.calico.tiers[object.GetName()] = written.Spec
			}
		}
		for _, kind := range calicoSets {
			for _, object := range list(schema.GroupKind{Group: group, Kind: kind}, "") {
				e.calico.sets = append(e.calico.sets, labels.Merge(object.GetLabels(), nil))
			}
		}
	}
	return e.calico
}

var calicoActions = map[string]action{"Allow": allow, "Deny": deny, "Pass": pass}

func calicoPolicy(e *Evaluator, list Lister, object kube.Object) []*policy {
	var written struct{ Spec calicoSpec }
	if !decode(object, &written) {
		return opaque(object, everyPod)
	}
	spec, id := written.Spec, cluster.IDOf(object)
	// The first two are for nodes, and the others are the served group's copies of Kubernetes' own policies.
	if spec.DoNotTrack || spec.PreDNAT || strings.HasPrefix(id.Name, "knp.") || strings.HasPrefix(id.Name, "kanp.") {
		return nil
	}
	pods, namespaces := calicoSelector(spec.Selector), calicoSelector(spec.NamespaceSelector)
	accounts := calicoSelector(spec.ServiceAccountSelector)
	p := &policy{id: id, tier: defaultTier, order: ptr.Deref(spec.Order, noOrder), selects: func(pod *Endpoint) match {
		return min(pod.hasCalicoLabels(pods), pod.hasCalicoNamespace(namespaces), accounts.matches(nil))
	}}
	isolates, settings := true, e.calicoSettings(list)
	if name := cmp.Or(spec.Tier, defaultTier.name); name != defaultTier.name {
		own, known := settings.tiers[name]
		if !known {
			return opaque(object, p.selects)
		}
		p.tier, isolates = tier{ptr.Deref(own.Order, noOrder), name}, own.DefaultAction != "Pass"
	}
	applies := [2]bool{Egress: slices.Contains(spec.Types, "Egress"), Ingress: slices.Contains(spec.Types, "Ingress")}
	if len(spec.Types) == 0 {
		applies = [2]bool{Egress: len(spec.Egress) > 0, Ingress: len(spec.Ingress) > 0 || len(spec.Egress) == 0}
	}
	for direction, rules := range [2][]calicoRule{Egress: spec.Egress, Ingress: spec.Ingress} {
		p.isolates[direction] = applies[direction] && isolates
		for _, r := range rules {
			if what, decides := calicoActions[r.Action]; decides && applies[direction] {
				p.rules[direction] = append(p.rules[direction], rule{what, r.compile(id.Namespace, settings.sets)})
			} else if !decides && r.Action != "Log" {
				return opaque(object, p.selects)
			}
		}
	}
	return []*policy{p}
}

// withoutStoredCopies drops each policy of Calico's stored group that the served group has too. The input may have changed that one.
func withoutStoredCopies(policies []*policy) []*policy {
	key := func(p *policy) [2]string {
		return [2]string{p.id.Namespace, strings.TrimPrefix(p.id.Name, p.tier.name+".")}
	}
	served := map[[2]string]bool{}
	for _, p := range policies {
		if p.id.Group == calicoServed {
			served[key(p)] = true
		}
	}
	return slices.DeleteFunc(policies, func(p *policy) bool { return p.id.Group == calicoStored && served[key(p)] })
}

func (r calicoRule) compile(namespace string, sets []labels.Set) func(*Flow, *Endpoint) match {
	source, destination := r.Source.compile(namespace, sets), r.Destination.compile(namespace, sets)
	return func(flow *Flow, _ *Endpoint) match {
		result := min(
			is(r.Protocol == nil || flow.hasCalicoProtocol(*r.Protocol)),
			is(r.NotProtocol == nil || !flow.hasCalicoProtocol(*r.NotProtocol)),
			source(&flow.From), destination(&flow.To),
			anyOrEmpty(r.Destination.Ports, flow.usesCalicoPort), not(anyOf(r.Destination.NotPorts, flow.usesCalicoPort)))
		if service := r.Destination.Services; service != nil {
			result = min(result, is(service.Name == flow.Service.Name && cmp.Or(service.Namespace, namespace) == flow.Service.Namespace))
		}
		if r.IPVersion != 0 || r.HTTP != nil || r.Source.Services != nil || len(r.Source.Ports)+len(r.Source.NotPorts) > 0 {
			result = min(result, maybe)
		}
		return result
	}
}

func (c calicoEntity) compile(namespace string, sets []labels.Set) func(*Endpoint) match {
	pods, notPods, namespaces := calicoSelector(c.Selector), calicoSelector(c.NotSelector), calicoSelector(c.NamespaceSelector)
	var accounts selector
	if c.ServiceAccounts != nil {
		accounts = calicoSelector(c.ServiceAccounts.Selector)
	}
	return func(e *Endpoint) match {
		inNet := func(cidr string) match { return e.inBlock(cidr, nil) }
		result := min(anyOrEmpty(c.Nets, inNet), not(anyOf(c.NotNets, inNet)))
		if len(c.Domains) > 0 {
			result = min(result, maybe, is(e.Place != Pod))
		}
		if pods == nil && notPods == nil && namespaces == nil && c.ServiceAccounts == nil {
			return result
		} else if e.Place != Pod {
			// A selector also picks host endpoints and network sets, whose addresses are not read.
			return min(result, maybe, is(c.ServiceAccounts == nil), max(is(pods == nil && notPods != nil), anyOf(sets, pods.matches)))
		}
		if namespaces != nil {
			result = min(result, e.hasCalicoNamespace(namespaces))
		} else if pods != nil || c.ServiceAccounts != nil {
			result = min(result, is(namespace == "" || namespace == e.Namespace))
		}
		if notPods != nil {
			result = min(result, not(e.hasCalicoLabels(notPods)))
		}
		if c.ServiceAccounts != nil {
			result = min(result, accounts.matches(nil), anyOrEmpty(c.ServiceAccounts.Names, e.runsAs))
		}
		return min(result, e.hasCalicoLabels(pods))
	}
}

func (e *Endpoint) runsAs(account string) match {
	if e.ServiceAccount == "" {
		return maybe
	}
	return is(e.ServiceAccount == account)
}

func (e *Endpoint) hasCalicoLabels(s selector) match {
	if s == nil || e.Labels == nil {
		return s.matches(nil)
	}
	return s(labels.Merge(e.Labels, labels.Set{
		"projectcalico.org/namespace": e.Namespace, "projectcalico.org/orchestrator": "k8s",
		"projectcalico.org/serviceaccount": e.ServiceAccount,
	}))
}

func (e *Endpoint) hasCalicoNamespace(s selector) match {
	if s == nil || e.NamespaceLabels == nil {
		return s.matches(nil)
	}
	return s(labels.Merge(e.NamespaceLabels, labels.Set{"projectcalico.org/name": e.Namespace}))
}

var protocolNumbers = map[corev1.Protocol]int32{corev1.ProtocolTCP: 6, corev1.ProtocolUDP: 17, corev1.ProtocolSCTP: 132}

func (f *Flow) hasCalicoProtocol(protocol intstr.IntOrString) bool {
	protocol = intstr.Parse(protocol.String())
	return strings.EqualFold(protocol.StrVal, string(f.Protocol)) || protocol.IntVal == protocolNumbers[f.Protocol]
}

// usesCalicoPort takes a number, a name, or a range such as 8080:8090.
func (f *Flow) usesCalicoPort(port intstr.IntOrString) match {
	first, last, _ := strings.Cut(port.String(), ":")
	end, _ := strconv.ParseInt(last, 10, 32) // Without a range it is 0.
	return f.usesPort(intstr.Parse(first), int32(end))
}
