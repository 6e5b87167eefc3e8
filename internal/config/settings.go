package config

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
)

// SettingsFor returns what the configuration says of the cluster with a name.
func (c *Config) SettingsFor(name string) surroundings.Settings {
	settings := surroundings.Settings{
		TrustsWebhook: func(webhook string) bool {
			return slices.ContainsFunc(c.TrustedWebhooks, func(t TrustedWebhook) bool { return t.Covers(name) && Matches(t.Name, webhook) })
		},
		RequiredNodes: func(daemonSet finding.Object) (selectors []labels.Selector) {
			for _, required := range c.EveryNode {
				if selector, err := labels.Parse(required.Nodes); err == nil && required.Covers(name) && required.Matches(daemonSet) {
					selectors = append(selectors, selector)
				}
			}
			return selectors
		},
		Plugins: map[string]bool{},
	}
	for _, server := range c.APIServer {
		if server.Covers(name) {
			server.layOver(&settings)
		}
	}
	for _, pool := range c.NodePools {
		if pool.Covers(name) {
			sameName := func(earlier surroundings.NodeTemplate) bool { return earlier.Name == pool.Name }
			settings.NodeTemplates = append(slices.DeleteFunc(settings.NodeTemplates, sameName), pool.template())
		}
	}
	return settings
}

func (s APIServer) layOver(settings *surroundings.Settings) {
	for _, plugin := range s.EnableAdmissionPlugins {
		settings.Plugins[plugin] = true
	}
	for _, plugin := range s.DisableAdmissionPlugins {
		settings.Plugins[plugin] = false
	}
	if first, last, stated := s.portRange(); stated {
		settings.FirstNodePort, settings.LastNodePort = first, last
	}
	if stated := s.PodSecurity; stated != nil {
		defaults, _ := stated.Defaults.policy() // The file has been validated.
		settings.PodSecurity = &surroundings.PodSecuritySettings{
			Defaults: defaults, ExemptNamespaces: stated.Exemptions.Namespaces, ExemptRuntimeClasses: stated.Exemptions.RuntimeClasses,
		}
	}
}

func (s APIServer) portRange() (first, last int32, valid bool) {
	ports, err := utilnet.ParsePortRange(s.ServiceNodePortRange)
	if err != nil || ports.Size == 0 {
		return 0, 0, false
	}
	last = int32(ports.Base + ports.Size - 1)
	return int32(ports.Base), last, last > 0
}

// policy reads the defaults as a namespace's labels, which have the same names.
func (d PodSecurityDefaults) policy() (psa.Policy, error) {
	stated := map[string]string{}
	for label, value := range map[string]string{
		psa.EnforceLevelLabel: d.Enforce, psa.EnforceVersionLabel: d.EnforceVersion,
		psa.WarnLevelLabel: d.Warn, psa.WarnVersionLabel: d.WarnVersion,
		psa.AuditLevelLabel: d.Audit, psa.AuditVersionLabel: d.AuditVersion,
	} {
		if value != "" {
			stated[label] = value
		}
	}
	if d.Warn == "" {
		// A namespace's warn level follows its enforce level, and a default's does not.
		stated[psa.WarnLevelLabel] = string(psa.LevelPrivileged)
	}
	open := psa.LevelVersion{Level: psa.LevelPrivileged, Version: psa.LatestVersion()}
	policy, invalid := psa.PolicyToEvaluate(stated, psa.Policy{Enforce: open, Audit: open, Warn: open})
	return policy, invalid.ToAggregate()
}

func (p NodePool) template() surroundings.NodeTemplate {
	template := surroundings.NodeTemplate{
		Name: p.Name, Labels: p.Labels, Allocatable: corev1.ResourceList(p.Allocatable).DeepCopy(), MaxNodes: p.MaxNodes,
	}
	for _, r := range p.Requirements {
		template.Requirements = append(template.Requirements, corev1.NodeSelectorRequirement{
			Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values,
		})
	}
	for _, taint := range p.Taints {
		template.Taints = append(template.Taints, corev1.Taint{
			Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect),
		})
	}
	return template
}
