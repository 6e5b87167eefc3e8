package connect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var networkPolicyUndecided = finding.Define(finding.Entry{
	Code:    "network-policy-undecided",
	IsGap:   true,
	Summary: "Whether a network policy lets a connection through depends on something that is not known.",
	Explanation: `The policy names addresses or domains, and the address of the other end is not known. Or it is of a kind whose ` +
		`rules are not evaluated, such as Antrea's.`,
	Advice: "Check against a live cluster or a whole snapshot, which has the API server's address. Otherwise read the policy.",
})

var (
	apiServerSlice = rules.Read{Kind: cluster.KindFor[discoveryv1.EndpointSlice](), IfUnread: rules.NoGap}
	//nolint:staticcheck // Dumps of older clusters have Endpoints.
	apiServerEndpoints = rules.Read{Kind: cluster.KindFor[corev1.Endpoints](), Object: "default/kubernetes", IfUnread: rules.NoGap}
	ciliumSettings     = rules.Read{
		Kind: cluster.KindFor[corev1.ConfigMap](), Object: "*/cilium-config", IfUnread: rules.NoGap,
		Fields: []string{"ConfigMap.data[{enable-policy,policy-cidr-match-mode}]"},
	}
)

// networkReads are what a rule about connections reads.
func networkReads() []rules.Read {
	reads := append(programReads(), serviceRead, namespaceRead, nodesRead, apiServerSlice, apiServerEndpoints, ciliumSettings)
	for _, kind := range netpol.Kinds() {
		reads = append(reads, rules.Read{Kind: kind.GroupKind, Fields: kind.Fields(), As: redact.Names, IfUnread: rules.NoGap})
	}
	return reads
}

func policyLister(v *rules.View) netpol.Lister {
	return func(kind schema.GroupKind, namespace string) []kube.Object {
		objects, _ := v.List(kind, namespace)
		return objects
	}
}

// policiesMet returns the policies that a subject's connections meet. A hook runs before the later steps, and with the policies
// that are hooks themselves and are deleted afterwards.
func (s *Subject) policiesMet(v *rules.View) (*netpol.Evaluator, netpol.Lister) {
	n := s.network(v)
	if s.Sent == nil || !s.Sent.IsHook || !rules.Finishes(s.ID) {
		return n.Evaluator, policyLister(v)
	}
	evaluator := rules.Memo(v, s.Sent.Step, func() *netpol.Evaluator { return netpol.New(n.plugin) })
	return evaluator, func(kind schema.GroupKind, namespace string) (met []kube.Object) {
		byID := map[cluster.ID]kube.Object{}
		for _, object := range policyLister(v)(kind, namespace) {
			id := cluster.IDOf(object)
			if byID[id] = object; s.Brought[id] != nil && s.Brought[id].Application == s.Sent.Application {
				byID[id] = s.previous(object)
			}
		}
		for _, sent := range s.siblings(v) {
			if sent.ID.GroupKind != kind || namespace != "" && sent.ID.Namespace != namespace || s.isInLaterStep(s.Sent, sent) {
				continue
			}
			// Admission has reported one that cannot be decoded.
			if object, err := cluster.Decode(sent.Written); err == nil {
				object.SetNamespace(sent.ID.Namespace)
				byID[sent.ID] = object
			}
		}
		for _, object := range byID {
			if object != nil {
				met = append(met, object)
			}
		}
		return met
	}
}

// hasPolicies reports whether policies may act on the pods of some namespaces. It reads little else, since most clusters have none.
func hasPolicies(v *rules.View, namespaces ...string) bool {
	anyPlugin := rules.Memo(v, "any plugin", func() *netpol.Evaluator { return netpol.New(netpol.Plugin{}) })
	return slices.ContainsFunc(namespaces, func(namespace string) bool { return anyPlugin.HasPolicies(policyLister(v), namespace) })
}

// network is what is known of a cluster's network.
type network struct {
	*netpol.Evaluator
	plugin netpol.Plugin
	nodes  []*corev1.Node
	// pods are the ranges from which pods get addresses, or a few that they have. nodeAddresses are the nodes'.
	pods, nodeAddresses []netip.Prefix
	apiServer           []netpol.Endpoint
	apiPorts            []int32
}

func (in *Install) network(v *rules.View) *network {
	return rules.Memo(v, "network", func() *network {
		n, programs := &network{}, in.programs(v)
		n.nodes, _ = rules.List[corev1.Node](v, "")
		n.plugin = pluginOf(v, programs, n.nodes)
		n.Evaluator = netpol.New(n.plugin)
		// Calico and the clouds' plugins do not take addresses from a node's podCIDRs.
		n.pods = netpol.Ranges(programs.addresses...)
		for _, node := range n.nodes {
			if len(programs.addresses) == 0 && node.Spec.PodCIDR != "" && len(n.pods) < 64 {
				n.pods = append(n.pods, netpol.Ranges(node.Spec.PodCIDR)...)
			}
			for _, address := range node.Status.Addresses {
				if address.Type == corev1.NodeInternalIP {
					n.nodeAddresses = append(n.nodeAddresses, netpol.Ranges(address.Address)...)
				}
			}
		}
		n.findAPIServer(v)
		return n
	})
}

// findAPIServer looks behind Service default/kubernetes, since policies see a connection after its address was replaced.
func (n *network) findAPIServer(v *rules.View) {
	var addresses []string
	all, _ := rules.List[discoveryv1.EndpointSlice](v, metav1.NamespaceDefault)
	all = slices.DeleteFunc(all, func(slice *discoveryv1.EndpointSlice) bool {
		return cmp.Or(slice.Labels[discoveryv1.LabelServiceName], slice.Name) != "kubernetes" || len(slice.Ports) == 0
	})
	if len(all) > 0 {
		for _, endpoint := range all[0].Endpoints {
			addresses = append(addresses, endpoint.Addresses...)
		}
		n.apiPorts = []int32{ptr.Deref(all[0].Ports[0].Port, 443)}
	} else if old := cluster.Get[corev1.Endpoints](v, metav1.NamespaceDefault, "kubernetes"); //nolint:staticcheck // As above.
	old != nil && len(old.Subsets) > 0 && len(old.Subsets[0].Ports) > 0 {
		for _, address := range old.Subsets[0].Addresses {
			addresses = append(addresses, address.IP)
		}
		n.apiPorts = []int32{old.Subsets[0].Ports[0].Port}
	} else if service := cluster.Get[corev1.Service](v, metav1.NamespaceDefault, "kubernetes"); service != nil &&
		len(service.Spec.Ports) > 0 && service.Spec.Ports[0].TargetPort.IntVal != 0 {
		n.apiPorts = []int32{service.Spec.Ports[0].TargetPort.IntVal}
	} else {
		n.apiPorts = []int32{443, 6443}
	}
	for _, address := range netpol.Ranges(addresses...) {
		server := netpol.Endpoint{Place: netpol.NodeOrOutside, IsAPIServer: true, Addresses: []netip.Prefix{address}}
		if slices.Contains(n.nodeAddresses, address) {
			server.Place = netpol.Node
		} else if len(n.nodeAddresses) > 0 {
			server.Place = netpol.Outside
		}
		n.apiServer = append(n.apiServer, server)
	}
	if len(n.apiServer) == 0 {
		n.apiServer = []netpol.Endpoint{{Place: netpol.NodeOrOutside, IsAPIServer: true}}
	}
}

// party is one end of a connection. Its workload is nil if it is no pod, or one of which little is known.
type party struct {
	netpol.Endpoint
	workload *Workload
}

// someHost is a node or a machine outside the cluster, whose address is not known.
var someHost = party{Endpoint: netpol.Endpoint{Place: netpol.NodeOrOutside}}

func (n *network) partyOf(v *rules.View, w *Workload) party {
	if w.Pod.Spec.HostNetwork {
		return party{Endpoint: netpol.Endpoint{Place: netpol.Node, Addresses: n.nodeAddresses, Ports: portsOf(w.Pod)}}
	}
	return party{workload: w, Endpoint: netpol.Endpoint{
		Namespace: w.ID.Namespace, Labels: labels.Merge(w.Pod.Labels, nil), NamespaceLabels: namespaceLabels(v, w.ID.Namespace),
		ServiceAccount: w.Account(), Ports: portsOf(w.Pod), Addresses: n.pods,
	}}
}

// attempt is one way in which a connection may be made.
type attempt struct {
	from, to party
	port     int32
	protocol corev1.Protocol
	service  types.NamespacedName
}

func (a attempt) flow() *netpol.Flow {
	return &netpol.Flow{From: a.from.Endpoint, To: a.to.Endpoint, Port: a.port, Protocol: a.protocol, Service: a.service}
}

// toService returns the attempts to reach the pods behind a port of a Service. With the zero port, any of its ports will do.
func (in *Install) toService(v *rules.View, from []party, service *corev1.Service, wanted intstr.IntOrString) (attempts []attempt) {
	n, name := in.network(v), types.NamespacedName{Namespace: service.Namespace, Name: service.Name}
	only := servicePort(service, wanted)
	for _, backend := range in.backends(v, service) {
		to := n.partyOf(v, backend)
		for _, port := range service.Spec.Ports {
			number := targetPort(port, backend.Pod)
			if number == 0 || wanted != (intstr.IntOrString{}) && (only == nil || only.Port != port.Port) {
				continue
			}
			for _, source := range from {
				attempts = append(attempts, attempt{source, to, number, port.Protocol, name})
			}
		}
	}
	return attempts
}

// connection is one that an object implies. It works if any of its attempts does.
type connection struct {
	// from and to are nouns, and because a clause that says why it is needed, or "".
	from, to, because string
	field             string
	// isNeeded means that the object cannot work without it.
	isNeeded bool
	attempts []attempt
	// alsoTCP is for DNS, which falls back to it.
	alsoTCP bool
	// isVague means that the input does not say who connects. An answer that is not sure is then no gap, and there is no remedy.
	isVague bool
}

// refusal is why a connection fails.
type refusal struct {
	connection
	// attempt is the one that the fewest directions deny, and verdicts has its verdict in each.
	attempt
	verdicts [2]netpol.Verdict
}

func (r *refusal) policies() (ids []cluster.ID) {
	for _, verdict := range r.verdicts {
		if verdict.Outcome == netpol.Denied {
			ids = append(ids, verdict.Policies...)
		}
	}
	return ids
}

// refusalOf returns nil for a connection that may work. If that is not sure, it adds a gap.
func (s *Subject) refusalOf(v *rules.View, c connection) (nearest *refusal) {
	var doubted []cluster.ID
	evaluator, list := s.policiesMet(v)
	for _, a := range c.attempts {
		flow := a.flow()
		egress, ingress := evaluator.Check(list, flow, netpol.Egress), evaluator.Check(list, flow, netpol.Ingress)
		switch min(egress.Outcome, ingress.Outcome) {
		case netpol.Allowed:
			return nil
		case netpol.Unsure:
			doubted = slices.Concat(egress.Policies, ingress.Policies)
		case netpol.Denied:
			if nearest == nil || egress.Outcome+ingress.Outcome > nearest.verdicts[0].Outcome+nearest.verdicts[1].Outcome {
				nearest = &refusal{c, a, [2]netpol.Verdict{netpol.Egress: egress, netpol.Ingress: ingress}}
			}
		}
	}
	if len(doubted) > 0 && c.isVague {
		return nil
	} else if len(doubted) > 0 {
		v.AddGap(finding.Gap{
			Code: networkPolicyUndecided, Subject: s.ID.Object(), What: fmt.Sprintf("whether %s can reach %s", c.from, c.to),
			Why: "it is not known what " + policyNames(doubted) + " makes of that connection",
		})
		return nil
	}
	return nearest
}

func policyNames(ids []cluster.ID) string {
	var names []string
	for _, id := range ids {
		if name := id.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return prose.And(prose.Abridged(names, 4))
}

// reportBlocked makes the Check of a rule from the connections that a subject implies.
func reportBlocked(connections func(*rules.View, *Subject) []connection) func(*rules.View, *Subject) {
	return func(v *rules.View, s *Subject) {
		for _, c := range connections(v, s) {
			if r := s.refusalOf(v, c); r != nil {
				v.Add(s.blocked(v, r))
			}
		}
	}
}

func (s *Subject) blocked(v *rules.View, r *refusal) finding.Finding {
	n := s.network(v)
	found := finding.Finding{Severity: finding.Warning, Field: r.field, Facts: s.opening(v, r)}
	var causes []string
	for direction, verdict := range r.verdicts {
		if verdict.Outcome == netpol.Denied {
			causes = append(causes, fmt.Sprintf("that %s is not allowed by %s", netpol.Direction(direction), policyNames(verdict.Policies)))
		}
	}
	found.Message = fmt.Sprintf("%s cannot reach %s on %s port %s%s: %s",
		r.connection.from, r.connection.to, r.protocol, strings.Join(r.ports(), " or "), r.because, strings.Join(causes, ", and "))
	hasNode := r.attempt.from.Place == netpol.Node || r.attempt.to.Place == netpol.Node
	if hasNode && n.plugin.Name == netpol.Cilium && !n.plugin.BlocksMatchNodes {
		found.Advice = "Allow it with a rule that names only the port, or with a CiliumNetworkPolicy that names an entity. " +
			"Cilium applies no ipBlock to a node."
	}
	switch {
	case n.plugin.Enforcement != netpol.Enforced:
		found.Message += "; this holds if the network plugin, which is not recognised, enforces policies"
	case !n.sawPolicies(v, r):
		found.Message += "; a policy that was not read may allow it"
	case r.isNeeded:
		found.Severity = finding.Error
	}
	return found
}

// ports are those of the attempts between the same two ends.
func (r *refusal) ports() (ports []string) {
	for _, a := range r.attempts {
		port := strconv.Itoa(int(a.port))
		if a.to.workload == r.attempt.to.workload && a.protocol == r.protocol && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

func (n *network) sawPolicies(v *rules.View, r *refusal) bool {
	for direction, verdict := range r.verdicts {
		subject, _ := r.flow().Ends(netpol.Direction(direction))
		for _, kind := range n.plugin.Kinds() {
			namespace := ""
			if kind.Namespaced {
				namespace = subject.Namespace
			}
			// A dump cannot show that a kind has no objects, so only the kinds that most clusters use count.
			isUsual := kube.IsBuiltInGroup(kind.Group) || v.Serves(kind.Group)
			if verdict.Outcome == netpol.Denied && isUsual && v.MayExist(cluster.ID{GroupKind: kind.GroupKind, Namespace: namespace}) {
				return false
			}
		}
	}
	return true
}

// runsToday reports whether pods of the subject are ready, and so seem to do without what they cannot reach.
func (s *Subject) runsToday(v *rules.View, w *Workload) bool {
	selector := stableLabels(w)
	return len(selector) > 0 && s.readyBefore(v, w.ID.Namespace, selector)
}

// sendingWorkload returns the subject if it makes pods that network policies act on, or nil.
func (s *Subject) sendingWorkload(v *rules.View) *Workload {
	w := s.Workload(v)
	if w == nil || w.Pod.Spec.HostNetwork || s.Sent != nil && gjson.GetBytes(s.Sent.Written.JSON, "spec.replicas").Raw == "0" {
		return nil
	}
	return w
}
