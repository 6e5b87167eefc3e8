package connect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var serviceBlocked = finding.Define(finding.Entry{
	Code:    "service-blocked",
	Summary: "A network policy keeps pods from a Service that their arguments or environment name.",
	Explanation: `The connection needs egress from the client's pods, and ingress to the Service's pods. A policy sees the port of ` +
		`those pods, and not that of the Service. It is a warning if the client's pods are ready today.`,
	Advice: "Allow the connection on the side that the finding names.",
})

func init() {
	Rules.Add(rule{
		Code: serviceBlocked, Stage: finding.Connect, For: workloadKinds, Check: reportBlocked(toServices), Reads: networkReads(),
	})
}

func toServices(v *rules.View, s *Subject) (connections []connection) {
	w := s.sendingWorkload(v)
	if w == nil {
		return nil
	}
	seen := map[cluster.ID]bool{}
	for _, named := range s.namedServices(w.Pod) {
		// A host such as db.internal only looks like a Service's.
		if named.id.Namespace != s.ID.Namespace && v.Get(namespaceRead.Kind, "", named.id.Namespace) == nil ||
			!hasPolicies(v, s.ID.Namespace, named.id.Namespace) {
			continue
		}
		service := cluster.Get[corev1.Service](v, named.id.Namespace, named.id.Name)
		// A server names its own Service to tell others where it is.
		if service == nil || seen[named.id] || slices.ContainsFunc(s.backends(v, service), func(b *Workload) bool { return b.ID == s.ID }) {
			continue
		}
		attempts := s.toService(v, []party{s.network(v).partyOf(v, w)}, service, intstr.FromInt32(named.port))
		seen[named.id] = len(attempts) > 0 && named.port == 0
		connections = append(connections, connection{
			from: ownPods, to: named.id.String(), because: ", which container " + named.container + " names",
			field: kube.InTemplate(s.ID.Kind, named.field), isNeeded: !s.runsToday(v, w), attempts: attempts,
		})
	}
	return connections
}
