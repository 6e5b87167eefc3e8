package connect

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var gatewayNotServed = finding.Define(finding.Entry{
	Code:    "gateway-not-served",
	Summary: "No controller takes a Gateway, or one of its listeners.",
	Explanation: `A Gateway needs a GatewayClass whose controller runs and has accepted it. Listeners that share a port need ` +
		`protocols that go together, and different host names. Otherwise the controller opens none of them.`,
	Advice: "Set spec.gatewayClassName to a class whose controller runs.",
})

func init() {
	Rules.Add(rule{
		Code: gatewayNotServed, Stage: finding.Connect, For: kinds(gatewayKind), Reads: append(routeReads(), programReads()...),
		Check: func(v *rules.View, s *Subject) {
			if g := gatewayOf(v, s.Object); g != nil {
				checkGatewayClass(v, s, g)
				checkListeners(v, g)
			}
		},
	})
}

// gatewayControllers have the images of some controllers, by their name in a GatewayClass.
var gatewayControllers = map[string]*regexp.Regexp{
	"gateway.envoyproxy.io/gatewayclass-controller": regexp.MustCompile(`envoyproxy[/-]gateway|envoy-gateway`),
	"gateway.nginx.org/nginx-gateway-controller":    regexp.MustCompile(`nginx-gateway-fabric`),
	"istio.io/gateway-controller":                   istiodImage,
	"traefik.io/gateway-controller":                 traefikImage,
	"io.cilium/gateway-controller":                  ciliumImage,
}

var istiodImage = regexp.MustCompile(`(^|[/-])(pilot|istiod)(-|$)`)

// selfMadeClasses are made by their controllers when those start.
var selfMadeClasses = map[string]*regexp.Regexp{
	"istio": istiodImage, "istio-waypoint": istiodImage, "istio-remote": istiodImage,
	"kgateway": regexp.MustCompile(`kgateway`), "agentgateway": regexp.MustCompile(`kgateway|agentgateway`),
}

type gatewayClass struct {
	Spec   struct{ ControllerName string }
	Status struct {
		Conditions []struct{ Type, Status string }
		// SupportedFeatures are names, or in later releases objects with a name.
		SupportedFeatures json.RawMessage
	}
}

func gatewayClassNamed(v *rules.View, name string) *gatewayClass {
	return rules.Memo(v, name, func() *gatewayClass {
		if class := new(gatewayClass); readCustom(v.Get(gatewayClassKind, "", name), class) {
			return class
		}
		return nil
	})
}

func checkGatewayClass(v *rules.View, s *Subject, g *gateway) {
	id, at := cluster.ID{GroupKind: gatewayClassKind, Name: g.Spec.GatewayClassName}, []any{"spec", "gatewayClassName"}
	programs := s.programs(v)
	if class := gatewayClassNamed(v, id.Name); class != nil {
		image := gatewayControllers[class.Spec.ControllerName]
		isAccepted := func(status string) bool {
			return slices.Contains(class.Status.Conditions, struct{ Type, Status string }{"Accepted", status})
		}
		found := finding.Finding{Severity: finding.Warning, Field: fieldName(at)}
		switch {
		case isAccepted("False") && s.Brought[id] == nil:
			found.Message = fmt.Sprintf("%s was refused by its controller, %s", id, class.Spec.ControllerName)
		case !isAccepted("True") && image != nil && programs.complete && programs.seesOthers && len(programs.running(image)) == 0:
			found.Message = fmt.Sprintf("%s belongs to %s, and no pod runs that controller", id, class.Spec.ControllerName)
		default:
			return
		}
		v.Add(found)
		return
	}
	maker := selfMadeClasses[id.Name]
	if !s.isMissing(v, id) || maker != nil && len(programs.running(maker)) > 0 {
		return
	}
	found := v.Missing(id)
	found.Field = fieldName(at)
	classes, _ := v.List(gatewayClassKind, "")
	var names []string
	for _, class := range classes {
		names = append(names, class.GetName())
	}
	if len(names) == 0 {
		found.Severity, found.Message = finding.Warning, found.Message+"; the cluster has no GatewayClass at all"
	} else {
		found.Message += "; the cluster has " + prose.Few(names, 4)
	}
	count := len(names)
	if names = slices.DeleteFunc(names, func(name string) bool { return count > 1 && !prose.IsSlip(id.Name, name) }); len(names) == 1 {
		found.Facts = setField("use GatewayClass "+names[0], at, names[0])
	}
	v.Add(found)
}

// protocolFamilies are the protocols that can share a port. UDP has ports of its own.
var protocolFamilies = map[string]string{"HTTP": "HTTP", "HTTPS": "TLS", "TLS": "TLS", "TCP": "TCP"}

func checkListeners(v *rules.View, g *gateway) {
	for i, l := range g.Spec.Listeners {
		for _, earlier := range g.Spec.Listeners[:i] {
			own, other := protocolFamilies[l.Protocol], protocolFamilies[earlier.Protocol]
			if l.Port != earlier.Port || own == "" || other == "" || own == other && l.Hostname != earlier.Hostname {
				continue
			}
			v.Add(finding.Finding{
				Severity: finding.Error, Field: fmt.Sprintf("spec.listeners[%d].port", i),
				Message: fmt.Sprintf("listeners %s (%s) and %s (%s) conflict on port %d",
					earlier.Name, earlier.Protocol, l.Name, l.Protocol, l.Port),
				Advice: "Give one of them another port. Listeners of one protocol may share a port if their host names differ.",
			})
			break
		}
	}
}
