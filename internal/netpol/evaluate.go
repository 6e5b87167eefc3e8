package netpol

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// policy is what all kinds are turned into.
type policy struct {
	id      cluster.ID
	tier    tier
	order   float64
	selects func(*Endpoint) match
	// rules and isolates are by direction. A pod that is isolated is refused what no rule of the tier decides.
	rules    [2][]rule
	isolates [2]bool
}

type rule struct {
	action  action
	matches func(flow *Flow, peer *Endpoint) match
}

type action int

const (
	allow action = iota
	deny
	// pass leaves the flow to the next tier.
	pass
)

// tier is a group of policies. The first rule that matches decides, in the order of the tiers and then of their policies.
type tier struct {
	order float64
	name  string
}

// The orders are Calico's, which has a place for each of these.
var (
	adminTier    = tier{1e3, "admin"}
	defaultTier  = tier{1e6, "default"}
	baselineTier = tier{1e7, "baseline"}
)

// kubernetesOrder is where Calico puts a NetworkPolicy among its own. One of its own with no order comes last.
const (
	kubernetesOrder = 1000
	noOrder         = math.MaxFloat64
)

// Outcome is what becomes of a flow.
type Outcome int

// The outcomes, the worst first.
const (
	Denied Outcome = iota
	Unsure
	Allowed
)

// Verdict is the outcome of one direction of a flow.
type Verdict struct {
	Outcome Outcome
	// Policies are those that deny it, or that leave it unsure.
	Policies []cluster.ID
	// Final means that one more NetworkPolicy is no remedy: a rule denies the flow in so many words, or another tier does.
	Final bool
}

// Lister returns the objects of a kind in a namespace, or with "" all of them.
type Lister func(kind schema.GroupKind, namespace string) []kube.Object

// Evaluator reads a namespace's policies when it is first asked about one of its pods.
type Evaluator struct {
	plugin Plugin
	// policies are by namespace, in order, each time with those of the whole cluster.
	policies map[string][]*policy
	calico   *calicoSettings
}

// New returns an evaluator for a cluster with that network plugin.
func New(plugin Plugin) *Evaluator {
	return &Evaluator{plugin: plugin, policies: map[string][]*policy{}}
}

// Check judges one direction of a flow. The flow gets through if both allow it.
func (e *Evaluator) Check(list Lister, flow *Flow, direction Direction) Verdict {
	subject, _ := flow.Ends(direction)
	if e.plugin.Enforcement == NotEnforced || subject.Place != Pod {
		return Verdict{Outcome: Allowed}
	}
	w := walk{flow: flow, direction: direction}
	w.follow(e.policiesIn(list, subject.Namespace))
	switch {
	case !w.mayDeny:
		return Verdict{Outcome: Allowed}
	case w.mayAllow:
		return Verdict{Outcome: Unsure, Policies: w.doubted}
	}
	return Verdict{Outcome: Denied, Policies: w.denying, Final: w.final}
}

// HasPolicies reports whether any policy could act on a namespace's pods.
func (e *Evaluator) HasPolicies(list Lister, namespace string) bool {
	return e.plugin.Enforcement != NotEnforced && len(e.policiesIn(list, namespace)) > 0
}

func (e *Evaluator) policiesIn(list Lister, namespace string) []*policy {
	policies, known := e.policies[namespace]
	if known {
		return policies
	}
	if namespace != "" {
		policies = slices.Clone(e.policiesIn(list, ""))
	}
	for _, kind := range e.plugin.Kinds() {
		if kind.compile != nil && kind.Namespaced == (namespace != "") {
			for _, object := range list(kind.GroupKind, namespace) {
				policies = append(policies, kind.compile(e, list, object)...)
			}
		}
	}
	policies = withoutStoredCopies(policies)
	slices.SortStableFunc(policies, func(a, b *policy) int {
		return cmp.Or(cmp.Compare(a.tier.order, b.tier.order), cmp.Compare(a.tier.name, b.tier.name),
			cmp.Compare(a.order, b.order), cmp.Compare(a.id.Name, b.id.Name))
	})
	e.policies[namespace] = policies
	return policies
}

// walk collects the outcomes that are possible. A rule that may match adds its own, and the walk goes on.
type walk struct {
	flow              *Flow
	direction         Direction
	mayAllow, mayDeny bool
	denying, doubted  []cluster.ID
	final             bool
}

func (w *walk) follow(policies []*policy) {
	for len(policies) > 0 {
		end := slices.IndexFunc(policies, func(p *policy) bool { return p.tier != policies[0].tier })
		if end < 0 {
			end = len(policies)
		}
		if !w.mayLeave(policies[:end]) {
			return
		}
		policies = policies[end:]
	}
	w.mayAllow = true
}

// mayLeave goes through one tier, and reports whether the flow may reach the next.
func (w *walk) mayLeave(policies []*policy) (mayPass bool) {
	subject, peer := w.flow.Ends(w.direction)
	isolated := no
	var isolating []cluster.ID
	for _, p := range policies {
		selected := p.selects(subject)
		if selected == no {
			continue
		}
		if p.isolates[w.direction] {
			isolated, isolating = max(isolated, selected), appendNew(isolating, p.id)
			w.doubt(p, selected)
		}
		for _, r := range p.rules[w.direction] {
			matched := min(selected, r.matches(w.flow, peer))
			if matched == no {
				continue
			}
			w.doubt(p, matched)
			w.mayAllow, mayPass = w.mayAllow || r.action == allow, mayPass || r.action == pass
			if r.action == deny {
				w.mayDeny, w.denying, w.final = true, appendNew(w.denying, p.id), true
			}
			if matched == yes {
				return mayPass
			}
		}
	}
	if isolated != no {
		w.mayDeny, w.denying = true, append(w.denying, isolating...)
		w.final = w.final || policies[0].tier != defaultTier
	}
	return mayPass || isolated != yes
}

func (w *walk) doubt(p *policy, m match) {
	if m == maybe {
		w.doubted = appendNew(w.doubted, p.id)
	}
}

func appendNew(ids []cluster.ID, id cluster.ID) []cluster.ID {
	if len(ids) > 0 && ids[len(ids)-1] == id {
		return ids
	}
	return append(ids, id)
}

// decode reads a custom resource into a struct. It fails if a snapshot has not kept what is read.
func decode(object kube.Object, into any) bool {
	text, err := json.Marshal(object)
	if err != nil || json.Unmarshal(text, into) != nil {
		return false
	}
	text, err = json.Marshal(into)
	return err == nil && !redact.Is(string(text))
}

// opaque stands for a policy whose rules are not known: it may allow or deny anything of the pods that it selects.
func opaque(object kube.Object, selects func(*Endpoint) match) []*policy {
	unknown := func(*Flow, *Endpoint) match { return maybe }
	rules := []rule{{allow, unknown}, {deny, unknown}}
	return []*policy{{id: cluster.IDOf(object), tier: tier{name: "unknown"}, selects: selects, rules: [2][]rule{rules, rules}}}
}

func everyPod(*Endpoint) match { return yes }

// Kind is one that the evaluator reads.
type Kind struct {
	schema.GroupKind
	Namespaced bool
	// plugin is the only one that acts on it, or "".
	plugin string
	// compile is nil for what is no policy.
	compile func(*Evaluator, Lister, kube.Object) []*policy
}

// Fields are the text that is read of the kind's objects, as in a redact.Read. Rules about HTTP may hold credentials, and are not.
func (k Kind) Fields() []string {
	switch {
	case k.plugin == Cilium:
		const rules = ".spec{,s}.{ingress,egress}{,Deny}."
		return []string{
			".spec{,s}.endpointSelector", rules + "{from,to}{Endpoints,Entities,CIDR,CIDRSet,Services}", rules + "toPorts.ports",
		}
	case k.plugin == Calico:
		return []string{
			".spec.{tier,order,selector,*Selector,types,defaultAction}",
			".spec.{ingress,egress}.{action,protocol,notProtocol,ipVersion,source,destination}",
		}
	case k.plugin == Antrea:
		return []string{".spec.appliedTo"}
	case k.Group == adminGroup:
		return []string{".spec"}
	}
	return nil
}

// Plugin returns the only one that acts on the kind, or "".
func (k Kind) Plugin() string { return k.plugin }

// Kinds are those of every plugin.
func Kinds() []Kind {
	kind := func(group, name string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: name} }
	kinds := []Kind{
		{cluster.KindFor[networkingv1.NetworkPolicy](), true, "", kubernetesPolicy},
		{kind(adminGroup, "AdminNetworkPolicy"), false, "", adminPolicy},
		{kind(adminGroup, "BaselineAdminNetworkPolicy"), false, "", adminPolicy},
		{kind(adminGroup, "ClusterNetworkPolicy"), false, "", adminPolicy},
		{kind("cilium.io", "CiliumNetworkPolicy"), true, Cilium, ciliumPolicy},
		{kind("cilium.io", "CiliumClusterwideNetworkPolicy"), false, Cilium, ciliumPolicy},
		{kind("crd.antrea.io", "NetworkPolicy"), true, Antrea, antreaPolicy},
		{kind("crd.antrea.io", "ClusterNetworkPolicy"), false, Antrea, antreaPolicy},
	}
	for _, group := range []string{calicoStored, calicoServed} {
		kinds = append(kinds, Kind{kind(group, "NetworkPolicy"), true, Calico, calicoPolicy},
			Kind{kind(group, "GlobalNetworkPolicy"), false, Calico, calicoPolicy}, Kind{kind(group, "Tier"), false, Calico, nil})
		for _, set := range calicoSets {
			kinds = append(kinds, Kind{kind(group, set), set == "NetworkSet", Calico, nil})
		}
	}
	return kinds
}
