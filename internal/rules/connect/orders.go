package connect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var passiveKinds = []string{
	"ServiceMonitor", "PodMonitor", "Probe", "PrometheusRule", "AlertmanagerConfig", "ScrapeConfig", "ScaledObject",
	"TriggerAuthentication", "Application", "ApplicationSet", "AppProject", "Instrumentation", "GrafanaDashboard", "VMServiceScrape",
}

type ordersByNamespace map[string][]*rules.Sent

// ordersIn returns the input's custom resources from which an operator may make pods or Services in a namespace.
func (s *Subject) ordersIn(v *rules.View, namespace string) []*rules.Sent {
	all := rules.Memo(v, "orders", func() ordersByNamespace {
		all, input := ordersByNamespace{}, v.Input().Objects()
		for i, sent := range input {
			id := sent.ID
			if !kube.IsBuiltInGroup(id.Group) && !passiveGroups.MatchString(id.Group) && !slices.Contains(passiveKinds, id.Kind) {
				all[id.Namespace] = append(all[id.Namespace], &input[i])
			}
		}
		return all
	})
	global := slices.DeleteFunc(slices.Clone(all[""]), func(order *rules.Sent) bool { return order.Application != s.Sent.Application })
	return append(global, all[namespace]...)
}

// isNamedAfter goes by the operators' habit of naming what they make after the custom resource, its kind or its group.
func isNamedAfter(text string, order *rules.Sent) bool {
	group, _, _ := strings.Cut(order.ID.Group, ".")
	return slices.ContainsFunc([]string{order.ID.Name, strings.ToLower(order.ID.Kind), group}, func(word string) bool {
		return word != "" && strings.Contains(text, word)
	})
}

// isForGateway reports whether a Service has the name that Istio and NGINX give the one of a Gateway of the input.
func (in *Install) isForGateway(service cluster.ID) bool {
	for i, letter := range service.Name {
		if letter == '-' {
			sent := in.Brought[cluster.ID{GroupKind: gatewayKind, Namespace: service.Namespace, Name: service.Name[:i]}]
			if sent != nil && gjson.GetBytes(sent.Written.JSON, "spec.gatewayClassName").Str == service.Name[i+1:] {
				return true
			}
		}
	}
	return false
}
