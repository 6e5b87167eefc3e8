package connect

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var routeFilterUnusable = finding.Define(finding.Entry{
	Code:    "route-filter-unusable",
	Summary: "A route has a filter that its Gateway cannot apply.",
	Explanation: `A controller may not skip a filter. If the object that an ExtensionRef names is missing, or belongs to another ` +
		`controller, requests are answered with 500. Other filters are optional features, which a GatewayClass lists in its status.`,
	Advice: "Create the filter's object in the route's namespace, or use a filter that this controller has.",
})

// extensionFilters are the kinds that an ExtensionRef often names, with the only controller that takes each.
var extensionFilters = map[schema.GroupKind]string{
	{Group: "traefik.io", Kind: "Middleware"}:                 "traefik.io/gateway-controller",
	{Group: "gateway.envoyproxy.io", Kind: "HTTPRouteFilter"}: "gateway.envoyproxy.io/gatewayclass-controller",
	{Group: "gateway.nginx.org", Kind: "SnippetsFilter"}:      "gateway.nginx.org/nginx-gateway-controller",
}

// filterFeatures are the optional filters of an HTTPRoute, with a word that the name of their feature has.
var filterFeatures = map[string]string{
	"URLRewrite": "Rewrite", "RequestMirror": "Mirror", "ResponseHeaderModifier": "ResponseHeader", "CORS": "CORS",
}

func init() {
	reads := routeReads()
	for kind := range extensionFilters {
		reads = append(reads, rules.Read{Kind: kind, IfUnread: rules.PlainGap})
	}
	Rules.Add(rule{Code: routeFilterUnusable, Stage: finding.Connect, For: routeKinds, Check: checkFilters, Reads: reads})
}

func checkFilters(v *rules.View, s *Subject) {
	r := routeOf(v, s)
	if r == nil {
		return
	}
	for _, filter := range r.filters() {
		if found := filterFault(v, s, r, filter.routeFilter); found.Message != "" {
			found.Field = fieldName(filter.at)
			v.Add(found)
		}
	}
}

func filterFault(v *rules.View, s *Subject, r *route, filter routeFilter) finding.Finding {
	id := ptr.Deref(filter.ExtensionRef, gatewayRef{}).id(schema.GroupKind{}, r.id.Namespace)
	owner, feature := extensionFilters[id.GroupKind], filterFeatures[filter.Type]
	for i := range r.Spec.ParentRefs {
		g := gatewayNamed(v, r.parent(i))
		if g == nil || owner == "" && feature == "" {
			continue
		}
		class := gatewayClassNamed(v, g.Spec.GatewayClassName)
		if class == nil {
			continue
		}
		controller, features := class.Spec.ControllerName, string(class.Status.SupportedFeatures)
		if owner != "" && owner != controller && gatewayControllers[controller] != nil {
			return finding.Finding{
				Severity: finding.Error,
				Message:  fmt.Sprintf("%s is run by %s, which does not take a %s as a filter", g.id, controller, id.Kind),
			}
		}
		if r.id.Kind == "HTTPRoute" && strings.Contains(features, r.id.Kind) && !strings.Contains(features, feature) {
			return finding.Finding{
				Severity: finding.Warning,
				Message: fmt.Sprintf("GatewayClass %s does not list the filter %s among its features",
					g.Spec.GatewayClassName, filter.Type),
			}
		}
	}
	if owner != "" && s.isMissing(v, id) {
		return v.Missing(id)
	}
	return finding.Finding{}
}
