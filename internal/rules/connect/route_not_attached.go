package connect

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var routeNotAttached = finding.Define(finding.Entry{
	Code:    "route-not-attached",
	Summary: "No listener of a Gateway takes a route.",
	Explanation: `The Gateway must exist and have the listener that the route names. That listener must allow the route's namespace ` +
		`and kind, and share a host name with it. By default a listener allows only the Gateway's own namespace. A route that is not ` +
		`attached gets no traffic, and its status says Accepted=False.`,
	Advice: "Name a listener that takes the route, or widen the listener's allowedRoutes.",
})

func init() {
	Rules.Add(rule{
		Code: routeNotAttached, Stage: finding.Connect, For: routeKinds, Check: checkParents, Reads: append(routeReads(), namespaceRead),
	})
}

func checkParents(v *rules.View, s *Subject) {
	r := routeOf(v, s)
	if r == nil {
		return
	}
	for i, ref := range r.Spec.ParentRefs {
		id, at := r.parent(i), []any{"spec", "parentRefs", i}
		if g := gatewayNamed(v, id); g != nil {
			if found := g.refusalOf(v, r, ref, at); found != nil {
				v.Add(*found)
			}
		} else if id.GroupKind == gatewayKind && s.isMissing(v, id) {
			v.Add(missingGateway(v, id, at))
		}
	}
}

func missingGateway(v *rules.View, id cluster.ID, at []any) finding.Finding {
	found := v.Missing(id)
	found.Field, found.Advice = fieldName(at), "Name a Gateway that exists, with its namespace."
	all, _ := v.List(gatewayKind, "")
	if len(all) == 0 {
		found.Severity, found.Message = finding.Warning, found.Message+"; the cluster has no Gateway at all"
	}
	all = slices.DeleteFunc(all, func(other kube.Object) bool {
		return other.GetName() != id.Name && (other.GetNamespace() != id.Namespace || !prose.IsSlip(id.Name, other.GetName()))
	})
	if len(all) == 1 {
		meant := cluster.IDOf(all[0])
		found.Message += "; " + meant.String() + " does"
		if found.Facts = setField("attach it to "+meant.String(), below(at, "name"), meant.Name); meant.Name == id.Name {
			found.Facts = setField("attach it to "+meant.String(), below(at, "namespace"), meant.Namespace)
		}
	}
	return found
}

// refusalOf returns nil if a listener takes the route. Otherwise it speaks of the listeners that come nearest.
func (g *gateway) refusalOf(v *rules.View, r *route, ref gatewayRef, at []any) *finding.Finding {
	found := &finding.Finding{Severity: finding.Error, Field: fieldName(at)}
	left := g.Spec.Listeners
	keep := func(takes func(listener) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(left), func(l listener) bool { return !takes(l) })
		if len(kept) > 0 {
			left = kept
		}
		return len(kept) > 0
	}
	describe := func(part func(listener) string) string {
		var parts []string
		for _, l := range left {
			parts = append(parts, fmt.Sprintf("%s (%s)", l.Name, part(l)))
		}
		return prose.Few(parts, 4)
	}
	address := func(l listener) string { return fmt.Sprintf("%s on port %d", l.Protocol, l.Port) }
	switch {
	case !keep(func(l listener) bool { return ref.SectionName == "" || l.Name == ref.SectionName }):
		found.Message = fmt.Sprintf("%s has no listener %s; it has %s", g.id, ref.SectionName, describe(address))
		count := len(left)
		if keep(func(l listener) bool { return count == 1 || prose.IsSlip(ref.SectionName, l.Name) }) && len(left) == 1 &&
			(left[0].Protocol != "HTTP" || !strings.Contains(ref.SectionName, "s")) { // What was meant for HTTPS does not go to plain HTTP.
			found.Facts = setField("attach it to listener "+left[0].Name, below(at, "sectionName"), left[0].Name)
		}
	case !keep(func(l listener) bool { return ref.Port == 0 || l.Port == ref.Port }):
		found.Message = fmt.Sprintf("%s has no such listener on port %d; it has %s", g.id, ref.Port, describe(address))
	case !keep(func(l listener) bool { return l.takesKind(r.id.GroupKind) }):
		found.Message = fmt.Sprintf("%s takes no %s on %s", g.id, r.id.Kind, describe(address))
	case !keep(func(l listener) bool { return l.takesNamespace(v, g, r.id.Namespace) }):
		found.Message = fmt.Sprintf("%s takes no routes of namespace %s on %s", g.id, r.id.Namespace, describe(listener.allowedNamespaces))
		found.Advice = "Have the Gateway's owner allow the namespace in allowedRoutes.namespaces, or give it the labels that are selected."
	case !keep(func(l listener) bool { return l.sharesHost(r.Spec.Hostnames) }):
		found.Field, found.Advice = "spec.hostnames", "Give the route a host name that a listener serves."
		found.Message = fmt.Sprintf("%s does not serve %s; it has %s",
			g.id, prose.Few(r.Spec.Hostnames, 3), describe(func(l listener) string { return l.Hostname }))
	default:
		return nil
	}
	return found
}

// kindsByProtocol are what a listener takes unless it lists kinds. Some controllers take a TCPRoute where TLS ends.
var kindsByProtocol = map[string][]string{
	"HTTP": {"HTTPRoute", "GRPCRoute"}, "HTTPS": {"HTTPRoute", "GRPCRoute"},
	"TLS": {"TLSRoute", "TCPRoute"}, "TCP": {"TCPRoute"}, "UDP": {"UDPRoute"},
}

func (l listener) takesKind(kind schema.GroupKind) bool {
	if usual, known := kindsByProtocol[l.Protocol]; known && !slices.Contains(usual, kind.Kind) {
		return false
	}
	return len(l.AllowedRoutes.Kinds) == 0 ||
		slices.ContainsFunc(l.AllowedRoutes.Kinds, func(ref gatewayRef) bool { return ref.id(gatewayKind, "").GroupKind == kind })
}

func (l listener) takesNamespace(v *rules.View, g *gateway, namespace string) bool {
	switch l.AllowedRoutes.Namespaces.From {
	case "", "Same":
		return namespace == g.id.Namespace
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(l.AllowedRoutes.Namespaces.Selector)
		own := namespaceLabels(v, namespace)
		return err == nil && (own == nil || selector.Matches(own))
	}
	return l.AllowedRoutes.Namespaces.From != "None"
}

func (l listener) allowedNamespaces() string {
	if allowed := l.AllowedRoutes.Namespaces; allowed.From == "Selector" {
		return "only namespaces with " + metav1.FormatLabelSelector(allowed.Selector)
	} else if allowed.From == "None" {
		return "no namespace"
	}
	return "only its own namespace"
}

// sharesHost lets a wildcard stand for one label or more, on either side.
func (l listener) sharesHost(hosts []string) bool {
	covers := func(pattern, host string) bool {
		suffix, isWildcard := strings.CutPrefix(pattern, "*")
		return pattern == host || isWildcard && strings.HasSuffix(host, suffix)
	}
	return l.Hostname == "" || len(hosts) == 0 ||
		slices.ContainsFunc(hosts, func(host string) bool { return covers(l.Hostname, host) || covers(host, l.Hostname) })
}
