package connect

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var dnsBlocked = finding.Define(finding.Entry{
	Code:    "dns-blocked",
	Summary: "A network policy keeps pods from the cluster's DNS.",
	Explanation: `Once a policy limits a pod's egress, the pod can look up names only if a rule allows UDP port 53 to the DNS pods. ` +
		`Every lookup then times out. It is an error if the pod's arguments or environment name a Service.`,
	Advice: "Allow egress to the DNS pods, on port 53 of UDP and TCP.",
})

func init() {
	Rules.Add(rule{Code: dnsBlocked, Stage: finding.Connect, For: workloadKinds, Check: reportBlocked(toDNS), Reads: networkReads()})
}

// dnsServices are those of kubeadm and most clouds, RKE2, Kubespray and OpenShift.
var dnsServices = [][2]string{
	{"kube-system", "kube-dns"}, {"kube-system", "rke2-coredns-rke2-coredns"}, {"kube-system", "coredns"}, {"openshift-dns", "dns-default"},
}

var nodeLocalDNS = regexp.MustCompile(`dns-node-cache`)

func toDNS(v *rules.View, s *Subject) []connection {
	w := s.sendingWorkload(v)
	if w == nil || w.Pod.Spec.DNSPolicy == corev1.DNSDefault || w.Pod.Spec.DNSPolicy == corev1.DNSNone ||
		!hasPolicies(v, s.ID.Namespace, metav1.NamespaceSystem) {
		return nil
	}
	n := s.network(v)
	from := n.partyOf(v, w)
	c := connection{from: ownPods, to: "the cluster's DNS", alsoTCP: true}
	for _, name := range dnsServices {
		if service := cluster.Get[corev1.Service](v, name[0], name[1]); service != nil {
			if slices.ContainsFunc(s.backends(v, service), func(backend *Workload) bool { return backend.ID == s.ID }) {
				return nil
			}
			c.attempts = slices.DeleteFunc(s.toService(v, []party{from}, service, intstr.FromInt32(53)), func(a attempt) bool {
				return a.protocol != corev1.ProtocolUDP
			})
			break
		}
	}
	isKnown := len(c.attempts) > 0
	if !isKnown {
		usual := &Workload{ID: cluster.ID{Namespace: metav1.NamespaceSystem, Name: "kube-dns"}, Pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"k8s-app": "kube-dns"}},
		}}
		to := n.partyOf(v, usual)
		to.ServiceAccount, to.Ports = "", []corev1.ContainerPort{{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP}}
		c.attempts = []attempt{{from, to, 53, corev1.ProtocolUDP, types.NamespacedName{Namespace: to.Namespace, Name: "kube-dns"}}}
	}
	// A cache on each node answers at an address that only the kubelet's settings have.
	if len(s.programs(v).running(nodeLocalDNS)) > 0 {
		c.attempts = append(c.attempts, attempt{from: from, to: someHost, port: 53, protocol: corev1.ProtocolUDP})
	}
	for _, named := range s.namedServices(w.Pod) {
		if v.Get(named.id.GroupKind, named.id.Namespace, named.id.Name) != nil {
			c.because, c.isNeeded = ", which they need to find "+named.id.String(), isKnown && !s.runsToday(v, w)
			break
		}
	}
	return []connection{c}
}
