package netpol_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var seeds = flag.Uint64("seeds", 1000, "how many sets of policies to compare with the reference")

const flowsPerSeed = 40

// generator draws from few names, so that selectors often match.
type generator struct{ *rand.Rand }

func pick[T any](g generator, items ...T) T { return items[g.IntN(len(items))] }

func some[T any](g generator, most int, draw func() T) (items []T) {
	for range g.IntN(most + 1) {
		items = append(items, draw())
	}
	return items
}

func (g generator) namespace() string { return pick(g, "x", "y", "z") }

// labels always has the key app. The reference takes NotIn to need its key, which Kubernetes does not, so only app gets NotIn.
func (g generator) labels() map[string]string {
	set := map[string]string{"app": pick(g, "a", "b", "c")}
	if g.IntN(2) == 0 {
		set["tier"] = pick(g, "a", "b")
	}
	return set
}

func (g generator) selector() *metav1.LabelSelector {
	values := []string{pick(g, "a", "b", "c"), pick(g, "a", "b")}
	selector := &metav1.LabelSelector{MatchExpressions: some(g, 1, func() metav1.LabelSelectorRequirement {
		return pick(g, []metav1.LabelSelectorRequirement{
			{Key: pick(g, "app", "tier"), Operator: metav1.LabelSelectorOpIn, Values: values},
			{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: values},
			{Key: "tier", Operator: metav1.LabelSelectorOpExists}, {Key: "tier", Operator: metav1.LabelSelectorOpDoesNotExist},
		}...)
	})}
	if g.IntN(3) == 0 {
		selector.MatchLabels = map[string]string{pick(g, "app", "tier"): values[0]}
	}
	return selector
}

func (g generator) peers() []networkingv1.NetworkPolicyPeer {
	return some(g, 2, func() networkingv1.NetworkPolicyPeer {
		block := pick(g, []networkingv1.IPBlock{
			{CIDR: "0.0.0.0/0"}, {CIDR: "0.0.0.0/0", Except: []string{"10.0.0.0/8"}}, {CIDR: "10.1.0.0/16"}, {CIDR: "192.0.2.1/32"},
			{CIDR: "10.0.0.0/8", Except: []string{"10.1.1.0/24", "10.2.0.0/16"}},
			{CIDR: "::/0"}, {CIDR: "fd00::/8", Except: []string{"fd00:1::/32"}},
		}...)
		return pick(g, []networkingv1.NetworkPolicyPeer{
			{IPBlock: &block}, {PodSelector: g.selector()}, {NamespaceSelector: g.selector()},
			{PodSelector: g.selector(), NamespaceSelector: g.selector()},
		}...)
	})
}

func (g generator) protocol() corev1.Protocol {
	return pick(g, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

func (g generator) port() int32 { return 80 + g.Int32N(4) }

func (g generator) ports() []networkingv1.NetworkPolicyPort {
	return some(g, 2, func() networkingv1.NetworkPolicyPort {
		number := g.port()
		port := pick(g, []networkingv1.NetworkPolicyPort{
			{}, {Port: new(intstr.FromInt32(number))}, {Port: new(intstr.FromString(pick(g, "web", "metrics")))},
			{Port: new(intstr.FromInt32(number)), EndPort: new(number + g.Int32N(3))},
		}...)
		port.Protocol = pick(g, nil, new(g.protocol()))
		return port
	})
}

func (g generator) policy() *networkingv1.NetworkPolicy {
	ingress, egress := networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: g.namespace(), Name: fmt.Sprint("p", g.Uint32())},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *g.selector(),
			PolicyTypes: pick(g, [][]networkingv1.PolicyType{{ingress}, {egress}, {ingress, egress}}...),
			Ingress: some(g, 2, func() networkingv1.NetworkPolicyIngressRule {
				return networkingv1.NetworkPolicyIngressRule{From: g.peers(), Ports: g.ports()}
			}),
			Egress: some(g, 2, func() networkingv1.NetworkPolicyEgressRule {
				return networkingv1.NetworkPolicyEgressRule{To: g.peers(), Ports: g.ports()}
			}),
		},
	}
}

// endpoint gives one end in both forms.
func (g generator) endpoint(namespaces map[string]map[string]string) (netpol.Endpoint, map[string]any) {
	ip := pick(g, "10.1.1.5", "10.1.2.5", "10.2.0.5", "10.3.0.5", "192.0.2.1", "192.0.2.2", "fd00:1::5", "fd00:2::5")
	if g.IntN(5) == 0 {
		return netpol.Endpoint{Place: netpol.Outside, Addresses: netpol.Ranges(ip)}, map[string]any{"IP": ip}
	}
	pod := netpol.Endpoint{Namespace: g.namespace(), Labels: g.labels(), Addresses: netpol.Ranges(ip)}
	pod.NamespaceLabels = namespaces[pod.Namespace]
	return pod, map[string]any{
		"IP": ip, "Internal": map[string]any{"Namespace": pod.Namespace, "PodLabels": pod.Labels, "NamespaceLabels": pod.NamespaceLabels},
	}
}

type scenario struct {
	Policies []kube.Object
	Traffic  []map[string]any
	flows    []*netpol.Flow
}

func newScenario(seed uint64) (s scenario) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	namespaces := map[string]map[string]string{"x": g.labels(), "y": g.labels(), "z": g.labels()}
	s.Policies = some(g, 12, func() kube.Object { return g.policy() })
	for range flowsPerSeed {
		flow, traffic := &netpol.Flow{Port: g.port(), Protocol: g.protocol()}, map[string]any{}
		flow.From, traffic["Source"] = g.endpoint(namespaces)
		flow.To, traffic["Destination"] = g.endpoint(namespaces)
		traffic["ResolvedPort"], traffic["Protocol"] = flow.Port, flow.Protocol
		if name := pick(g, "", "web", "metrics"); name != "" && flow.To.Place == netpol.Pod {
			traffic["ResolvedPortName"] = name
			flow.To.Ports = []corev1.ContainerPort{
				{Name: name, ContainerPort: flow.Port, Protocol: flow.Protocol},
				{Name: map[string]string{"web": "metrics", "metrics": "web"}[name], ContainerPort: flow.Port + 1, Protocol: flow.Protocol},
			}
		}
		s.flows, s.Traffic = append(s.flows, flow), append(s.Traffic, traffic)
	}
	return s
}

func TestNetworkPolicyAgreesWithTheReference(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the reference from `make tools`")
	}
	reference, err := controlplane.Tool("netpol-reference")
	if err != nil {
		t.Fatal(err)
	}
	var scenarios []scenario
	for seed := range *seeds {
		scenarios = append(scenarios, newScenario(seed))
	}
	questions, err := json.Marshal(scenarios)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), reference)
	command.Stdin, command.Stderr = bytes.NewReader(questions), t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers [][]struct{ Egress, Ingress bool }
	if err := json.Unmarshal(output, &answers); err != nil {
		t.Fatal(err)
	}
	counts := map[netpol.Outcome]int{}
	for seed, s := range scenarios {
		evaluator := netpol.New(netpol.Plugin{})
		for i, flow := range s.flows {
			want := answers[seed][i]
			for direction, allowed := range map[netpol.Direction]bool{netpol.Egress: want.Egress, netpol.Ingress: want.Ingress} {
				got := evaluator.Check(listerOf(s.Policies), flow, direction)
				if counts[got.Outcome]++; got.Outcome == netpol.Unsure || allowed != (got.Outcome == netpol.Allowed) {
					t.Fatalf("seed %d: %s of %v is %+v, and the reference says allowed=%t", seed, direction, s.Traffic[i], got, allowed)
				}
			}
		}
	}
	t.Logf("all verdicts agree: %d allow and %d deny", counts[netpol.Allowed], counts[netpol.Denied])
	if counts[netpol.Denied] < counts[netpol.Allowed]/10 {
		t.Error("too few flows are denied for the comparison to show much")
	}
}
