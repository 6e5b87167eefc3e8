package connect

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var backendMissing = finding.Define(finding.Entry{
	Code:    "backend-missing",
	Summary: "An Ingress, a route, a webhook or an APIService names a Service or a port that does not exist.",
	Explanation: `The API server does not check such a reference. Requests for that backend of an Ingress or a route are answered ` +
		`with 500 or 503. A webhook that fails closed refuses everything that it matches.`,
	Advice: "Name a Service that exists, and one of its ports.",
})

func init() {
	Rules.Add(rule{
		Code: backendMissing, Stage: finding.Connect, Check: checkBackends, Reads: append(backendReads(), routeReads()...),
		For: slices.Concat(kinds(ingressRead.Kind, apiServiceKind), routeKinds, webhookKinds),
	})
}

func checkBackends(v *rules.View, s *Subject) {
	var refs []backendRef
	if ingress, ok := s.Object.(*networkingv1.Ingress); ok {
		refs = ingressBackends(ingress)
	} else if r := routeOf(v, s); r != nil {
		refs = r.backends()
	}
	for _, ref := range refs {
		if found := s.checkBackend(v, ref); found != nil {
			v.Add(*found)
		}
	}
	if s.Sent == nil {
		return // What a dead webhook refuses has a finding of its own.
	}
	for _, call := range callsOf(s.Object) {
		if found := s.checkBackend(v, call.backendRef); found != nil {
			if found.Message = call.title + " has no backend: " + found.Message; !call.failsClosed {
				found.Severity = finding.Warning
			}
			v.Add(*found)
		}
	}
}
