package connect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

// changingLabel matches the keys of the labels that differ between a workload's releases or pods.
var changingLabel = regexp.MustCompile(`(?i)version|chart|hash|revision|checksum|uid$|generation$|pod-name$|index$`)

func stableLabels(w *Workload) map[string]string {
	stable := maps.Clone(w.Pod.Labels)
	maps.DeleteFunc(stable, func(key, _ string) bool { return changingLabel.MatchString(key) })
	return stable
}

// opening is the remedy for a connection: a NetworkPolicy on each side that refuses it, for these pods and this port alone.
// There is none where a rule denies the connection in so many words, or where the pods cannot be told from others.
func (s *Subject) opening(v *rules.View, r *refusal) finding.Facts {
	edit := &finding.Edit{}
	from, to := r.attempt.from, r.attempt.to
	for direction, verdict := range r.verdicts {
		own, peer, ownName, key := from, to, "egress", "to"
		if netpol.Direction(direction) == netpol.Ingress {
			own, peer, ownName, key = to, from, "ingress", "from"
		}
		if verdict.Outcome != netpol.Denied {
			continue
		} else if verdict.Final || r.isVague || own.workload == nil || !s.isSelectable(v, own.workload) {
			return finding.Facts{}
		}
		entry := map[string]any{"ports": r.openedPorts()}
		if peers := s.network(v).peersFor(peer, key); len(peers) > 0 {
			entry[key] = peers
		} else if peer.Place == netpol.Pod {
			return finding.Facts{}
		} else {
			edit.Cost = "The policy opens the port " + key + " every address, since a NetworkPolicy cannot name " + r.nameOf(key) + " here."
		}
		edit.Create = append(edit.Create, map[string]any{
			"apiVersion": networkingv1.SchemeGroupVersion.String(), "kind": "NetworkPolicy",
			"metadata": map[string]any{
				"namespace": own.Namespace, "name": objectName(own.workload.ID.Name, key, peerName(peer), r.ports()[0]),
			},
			"spec": map[string]any{
				"podSelector": matchLabels(stableLabels(own.workload)),
				"policyTypes": []any{prose.Capitalized(ownName)}, ownName: []any{entry},
			},
		})
	}
	edit.Allows = fmt.Sprintf("%s to reach %s on port %s", r.nameOf("from"), r.nameOf("to"), prose.And(r.ports()))
	edit.Summary = "allow " + edit.Allows
	return finding.Facts{Edit: edit}
}

// nameOf names an end for a reader who does not have the finding's object at hand.
func (r *refusal) nameOf(end string) string {
	if w := r.attempt.from.workload; end == "from" && r.connection.from == ownPods && w != nil {
		return "the pods of " + w.ID.String()
	} else if end == "from" {
		return r.connection.from
	} else if w := r.attempt.to.workload; r.connection.to == ownPods && w != nil {
		return "the pods of " + w.ID.String()
	}
	return r.connection.to
}

const ownPods = "its pods"

// isSelectable is false if a selector of a workload's labels would also take other pods, which a new policy might cut off.
func (s *Subject) isSelectable(v *rules.View, w *Workload) bool {
	own := stableLabels(w)
	selected := s.labelled(v, w.ID.Namespace, own)
	return len(own) > 0 && !slices.ContainsFunc(selected, func(other *Workload) bool { return !maps.Equal(stableLabels(other), own) })
}

func (r *refusal) openedPorts() (ports []any) {
	for _, port := range r.ports() {
		number, _ := strconv.ParseFloat(port, 64) // It was written from a number.
		ports = append(ports, map[string]any{"protocol": string(r.protocol), "port": number})
		if r.alsoTCP {
			ports = append(ports, map[string]any{"protocol": string(corev1.ProtocolTCP), "port": number})
		}
	}
	return ports
}

// peersFor is empty for an end that no peer of a NetworkPolicy is sure to match. What the API server sends may come through a tunnel.
func (n *network) peersFor(peer party, key string) (peers []any) {
	if peer.Place == netpol.Pod && peer.workload != nil && len(stableLabels(peer.workload)) > 0 {
		return []any{map[string]any{
			"namespaceSelector": matchLabels(map[string]string{corev1.LabelMetadataName: peer.Namespace}),
			"podSelector":       matchLabels(stableLabels(peer.workload)),
		}}
	}
	// A managed API server's addresses change.
	if peer.IsAPIServer && peer.Place == netpol.Node && key == "to" && n.plugin.Name != netpol.Cilium {
		for _, server := range n.apiServer {
			peers = append(peers, map[string]any{"ipBlock": map[string]any{"cidr": server.Addresses[0].String()}})
		}
	}
	return peers
}

func peerName(peer party) string {
	switch {
	case peer.IsAPIServer:
		return "api-server"
	case peer.workload == nil:
		return "anywhere"
	}
	for _, key := range nameLabels {
		if name := peer.Labels[key]; name != "" {
			return name
		}
	}
	return peer.workload.ID.Name
}

func matchLabels(set map[string]string) map[string]any {
	plain := map[string]any{}
	for key, value := range set {
		plain[key] = value
	}
	return map[string]any{"matchLabels": plain}
}
