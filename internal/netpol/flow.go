// Package netpol says whether network policies let a connection through. It evaluates Kubernetes' NetworkPolicy, the admin
// policies, and Cilium's and Calico's own kinds. Where the answer depends on something that is not known, it says so.
package netpol

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Place says where an end of a connection is.
type Place int

const (
	// Pod has an address of its own. Only there are policies enforced.
	Pod Place = iota
	// Node is a node itself, or a pod on its network.
	Node
	// Outside is not part of the cluster.
	Outside
	// NodeOrOutside is for an API server that may be either.
	NodeOrOutside
)

// Endpoint is one end of a connection.
type Endpoint struct {
	Place       Place
	IsAPIServer bool
	// Namespace and what follows it are a pod's. Labels that are nil are not known.
	Namespace               string
	Labels, NamespaceLabels labels.Set
	ServiceAccount          string
	Ports                   []corev1.ContainerPort
	// Addresses are the ranges in which its address lies. There are none if that is not known.
	Addresses []netip.Prefix
}

// Flow is a connection as the network plugin sees it: after a Service's address and port were replaced with a pod's.
type Flow struct {
	From, To Endpoint
	Port     int32
	Protocol corev1.Protocol
	// Service is the one that is called, if any.
	Service types.NamespacedName
}

// Direction is the side of a flow on which a policy acts.
type Direction int

// The directions, in the order in which a packet meets them.
const (
	Egress Direction = iota
	Ingress
)

func (d Direction) String() string { return [...]string{"egress", "ingress"}[d] }

// Ends returns the end whose policies judge a direction, and its peer.
func (f *Flow) Ends(d Direction) (subject, peer *Endpoint) {
	if d == Egress {
		return &f.From, &f.To
	}
	return &f.To, &f.From
}

// match is a truth value that may be unknown. The builtins min and max are its "and" and "or".
type match int

const (
	no match = iota
	maybe
	yes
)

func is(condition bool) match {
	if condition {
		return yes
	}
	return no
}

func not(m match) match { return yes - m }

func anyOf[T any](items []T, test func(T) match) (best match) {
	for _, item := range items {
		if best = max(best, test(item)); best == yes {
			break
		}
	}
	return best
}

// anyOrEmpty is for the lists that do not restrict a rule when they are empty.
func anyOrEmpty[T any](items []T, test func(T) match) match {
	return max(is(len(items) == 0), anyOf(items, test))
}

// selector is a label selector, ready for use. One that is nil selects everything.
type selector func(labels.Set) match

func selectorOf(written *metav1.LabelSelector) selector {
	if written == nil {
		return nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(written)
	return func(set labels.Set) match {
		if err != nil || set == nil && !parsed.Empty() {
			return maybe
		}
		return is(parsed.Matches(set))
	}
}

func (s selector) matches(set labels.Set) match {
	if s == nil {
		return yes
	}
	return s(set)
}

// inBlock reports whether an endpoint's address is in a range, and in none of its exceptions.
// An endpoint with both IP families needs only one of them.
func (e *Endpoint) inBlock(cidr string, except []string) match {
	block, ok := parseRange(cidr)
	if !ok {
		return maybe
	}
	ranges := e.Addresses
	if len(ranges) == 0 {
		ranges = []netip.Prefix{netip.PrefixFrom(block.Addr(), 0).Masked()}
	}
	least, most := yes, no
	for _, addresses := range ranges {
		if addresses.Addr().Is4() != block.Addr().Is4() {
			continue
		}
		inside := min(within(addresses, block), not(anyOf(except, func(text string) match {
			if excepted, ok := parseRange(text); ok {
				return within(addresses, excepted)
			}
			return maybe
		})))
		least, most = min(least, inside), max(most, inside)
	}
	if most == yes && least != yes {
		return maybe
	}
	return most
}

func within(addresses, block netip.Prefix) match {
	switch {
	case !block.Overlaps(addresses):
		return no
	case block.Bits() <= addresses.Bits():
		return yes
	}
	return maybe
}

// parseRange also takes a single address.
func parseRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil
}

// Ranges parses addresses and CIDRs, and leaves out what is neither.
func Ranges(texts ...string) (ranges []netip.Prefix) {
	for _, text := range texts {
		if parsed, ok := parseRange(text); ok {
			ranges = append(ranges, parsed)
		}
	}
	return ranges
}

// usesPort reports whether a flow goes to a port, or to a range that ends at last. A name is one of the receiving pod's.
func (f *Flow) usesPort(port intstr.IntOrString, last int32) match {
	if port.Type == intstr.Int {
		return is(port.IntVal <= f.Port && f.Port <= max(port.IntVal, last))
	}
	return is(slices.ContainsFunc(f.To.Ports, func(own corev1.ContainerPort) bool {
		return own.Name == port.StrVal && own.ContainerPort == f.Port && own.Protocol == f.Protocol
	}))
}
