package connect

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/rules"
)

var webhookBlocked = finding.Define(finding.Entry{
	Code:    "webhook-blocked",
	Summary: "A network policy keeps the API server from a webhook or an APIService.",
	Explanation: `The API server is no pod, so no selector matches it. Each call times out. A webhook that fails closed then refuses ` +
		`everything that it matches, and an APIService is not available.`,
	Advice: "Allow ingress to the port of the webhook's pods, with no `from` or with the control plane's addresses.",
})

func init() {
	Rules.Add(rule{
		Code: webhookBlocked, Stage: finding.Connect, For: append(kinds(apiServiceKind), webhookKinds...),
		Check: reportBlocked(fromAPIServer), Reads: networkReads(),
	})
}

// tunnelImage matches the pods through which a managed control plane calls into its cluster.
var tunnelImage = regexp.MustCompile(`network-proxy.*agent|proxy-agent(-amd64)?$|konnectivity|tunnel-?front|vpn-(shoot|client)|kube-agent`)

func fromAPIServer(v *rules.View, s *Subject) (connections []connection) {
	for _, c := range callsOf(s.Object) {
		if !hasPolicies(v, c.namespace) {
			continue
		}
		n, service := s.network(v), cluster.Get[corev1.Service](v, c.namespace, c.name)
		// A pod always gets what its own node sends.
		if service == nil || len(n.nodes) == 1 && isControlPlane(n.nodes[0]) {
			continue
		}
		var from []party
		for _, server := range n.apiServer {
			from = append(from, party{Endpoint: server})
		}
		// On its way through an overlay, the call takes an address from the pods' range.
		if n.apiServer[0].Place != netpol.Outside && len(n.pods) > 0 {
			from = append(from, party{Endpoint: netpol.Endpoint{Place: netpol.Node, IsAPIServer: true, Addresses: n.pods}})
		}
		var tunnels []party
		for _, p := range s.programs(v).running(tunnelImage) {
			tunnels = append(tunnels, n.partyOf(v, p.Workload))
		}
		connections = append(connections, connection{
			from: "the API server", to: fmt.Sprintf("%s (%s)", c.title, cluster.IDOf(service)), field: fieldName(c.namePath),
			isNeeded: c.failsClosed && !mayShareNode(s.backends(v, service)),
			attempts: s.toService(v, append(tunnels, from...), service, c.port),
		})
	}
	return connections
}

func isControlPlane(node *corev1.Node) bool {
	_, isMarked := node.Labels["node-role.kubernetes.io/control-plane"]
	return isMarked
}

// mayShareNode reports whether pods ask for the control plane's nodes.
func mayShareNode(workloads []*Workload) bool {
	return slices.ContainsFunc(workloads, func(w *Workload) bool {
		_, asks := w.Pod.Spec.NodeSelector["node-role.kubernetes.io/control-plane"]
		return asks
	})
}
