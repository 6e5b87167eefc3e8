package surroundings

import (
	"k8s.io/apimachinery/pkg/labels"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/finding"
)

// Settings are what the user knows of a cluster and no object shows. The zero value says nothing.
type Settings struct {
	// TrustsWebhook reports whether a webhook is known to admit the input. It may be nil.
	TrustsWebhook func(name string) bool
	// RequiredNodes selects the nodes that a DaemonSet must reach: those of any of its selectors. It may be nil.
	RequiredNodes func(daemonSet finding.Object) []labels.Selector
	// PodSecurity is the configuration of the API server's plugin, or nil.
	PodSecurity *PodSecuritySettings
	// Plugins holds the admission plugins that are switched on or off.
	Plugins map[string]bool
	// FirstNodePort and LastNodePort are --service-node-port-range, or 0.
	FirstNodePort, LastNodePort int32
	// NodeTemplates are the pools that the user has declared.
	NodeTemplates []NodeTemplate
}

// PodSecuritySettings are those of a PodSecurityConfiguration.
type PodSecuritySettings struct {
	Defaults                               psa.Policy
	ExemptNamespaces, ExemptRuntimeClasses []string
}

// Trusts reports whether the user trusts a webhook.
func (s Settings) Trusts(webhook string) bool {
	return s.TrustsWebhook != nil && s.TrustsWebhook(webhook)
}

// MustReach returns the selectors of the nodes that a workload must reach, if it is a DaemonSet that must.
func (s Settings) MustReach(workload finding.Object) []labels.Selector {
	if s.RequiredNodes == nil || workload.Kind != "DaemonSet" {
		return nil
	}
	return s.RequiredNodes(workload)
}
