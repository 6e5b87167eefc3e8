package netpol

import "slices"

// Enforcement says whether a network plugin acts on policies.
type Enforcement int

// The zero value is for a plugin that was not recognised.
const (
	MayBeEnforced Enforcement = iota
	Enforced
	NotEnforced
)

// The plugins that have kinds or habits of their own.
const (
	Antrea    = "Antrea"
	Calico    = "Calico"
	Cilium    = "Cilium"
	OpenShift = "OpenShift"
)

// Plugin is what is known of a cluster's network plugin.
type Plugin struct {
	Name        string
	Enforcement Enforcement
	// BlocksMatchNodes and BlocksMatchPods are Cilium's policy-cidr-match-mode. By default an IP block matches neither.
	BlocksMatchNodes, BlocksMatchPods bool
}

// Kinds returns those that may have an effect under the plugin.
func (p Plugin) Kinds() []Kind {
	return slices.DeleteFunc(Kinds(), func(kind Kind) bool { return kind.plugin != "" && p.Name != "" && kind.plugin != p.Name })
}

func (p Plugin) appliesBlocksTo(e *Endpoint) match {
	switch {
	case p.Name != Cilium:
		return yes
	case e.Place == Pod:
		return is(p.BlocksMatchPods)
	}
	return max(is(p.BlocksMatchNodes), not(e.isNode()))
}
